package link_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

func failing(text string, tests ...string) failure.Failure {
	lines := list.Map(strings.Split(text, "\n"), func(line string) failure.Line { return failure.Line{Text: line} })
	return failure.Failure{Tests: tests, Lines: lines}
}

func outage(line string) failure.Failure {
	return failure.Failure{Infrastructure: true, Lines: []failure.Line{{Text: line, Kind: "network"}}}
}

func matcherOf(f failure.Failure) *link.Matcher {
	return link.NewMatcher(link.Symptoms{Failure: f}, link.Deployment{})
}

func bump(component, before, after string) suspect.Change {
	return suspect.Change{Pins: []gitops.PinChange{{Kind: gitops.KindImage, File: "values.yaml", Component: component, Before: before, After: after}}}
}

// adding returns a change that adds one line of a file, which it leaves with that content.
func adding(file, content string, line int) suspect.Change {
	added := gitops.DiffLine{Line: line, Text: strings.Split(content, "\n")[line-1]}
	diff := gitops.FileDiff{File: file, Added: []gitops.DiffLine{added}}
	return suspect.Change{Files: []string{file}, Edited: []suspect.EditedFile{suspect.NewEditedFile(diff, "", content)}}
}

const suite = `var _ = Describe("API", func() {
	timeout := 5
	It("lists the clusters", func() {
		Expect(list()).To(Succeed())
	})
	It("deletes a cluster", func() {
		Expect(remove()).To(Succeed())
	})
})`

func TestReasons(t *testing.T) {
	ledger := bump("ledger", "quay.io/x/ledger:1", "quay.io/x/ledger:2")
	chart := suspect.Change{Pins: []gitops.PinChange{{Kind: gitops.KindChart, File: "app.yaml", Component: "loki", Before: "6.1.0", After: "6.2.0"}}}
	const database = `Error: updating RDS DB Instance (ledger-db), on rds.tf line 9, in resource "aws_db_instance" "ledger":`
	const release = `Error: context deadline exceeded, on apps.tf line 9, in resource "helm_release" "loki":`
	container := suspect.Change{Pins: []gitops.PinChange{{Kind: gitops.KindImage, File: "ecs/main.tf", Component: "ledger", Before: "l:1", After: "l:2"}}}
	usualHost := adding("tools.sh", "curl https://get.example.com/x", 1)
	usualHost.Common = matcherOf(outage("Could not resolve host: get.example.com")).SharedTerms(usualHost).Names
	natGateway := adding("net/main.tf", "resource \"aws_nat_gateway\" \"a\" {\n  count = 6\n}", 2)
	for name, tc := range map[string]struct {
		failure failure.Failure
		change  suspect.Change
		// want is the first reason's rule and strength, or empty for none.
		want string
	}{
		"a failed pull":                    {failing(`Failed to pull image "quay.io/x/ledger:2": manifest unknown`), ledger, "refuses-image strong"},
		"a pull that fails for the node":   {failing(`Failed to pull image "quay.io/x/ledger:2": pull QPS exceeded`), ledger, "names-image strong"},
		"something else is not found":      {failing(`running quay.io/x/ledger:2: secret "db" not found`), ledger, "names-image strong"},
		"a certificate expires":            {failing(`deployment "ledger": certificate has expired`), ledger, "mentions-component weak"},
		"a line near the cited one":        {failing("ci/run.sh: line 3: aws: command not found"), adding("ci/run.sh", "PATH=/bin", 1), "names-file strong"},
		"a line far from the cited one":    {failing("ci/run.sh: line 62: aws: command not found"), adding("ci/run.sh", "echo Starting", 1), "mentions-file weak"},
		"a test's narration":               {failing("boom", "TestPool"), adding("pool_test.go", "func TestPool(t *testing.T) {\n\tt.Log(1)\n}", 2), ""},
		"a host that it starts to use":     {outage("Could not resolve host: get.exmaple.com"), adding("tools.sh", "curl https://get.exmaple.com/x", 1), "mentions-identifier weak"},
		"an image that is only named":      {failing(`rollout of quay.io/x/ledger:2 timed out`), ledger, "names-image strong"},
		"only the old image is named":      {failing(`Failed to pull image "quay.io/x/ledger:1"`), ledger, ""},
		"a chart's version is refused":     {failing(`chart "loki" version "6.2.0" not found`), chart, "refuses-image strong"},
		"the same number of another thing": {failing(`client 6.2.0 not found`), chart, ""},
		"the service's operator":           {failing(`deployment "ledger" is not ready`), bump("ledger-operator", "o:1", "o:2"), "names-counterpart weak"},
		"the operator's service":           {failing(`deployment "ledger-operator" is not ready`), ledger, "names-counterpart weak"},
		"the failing test's body":          {failing("boom", "API [It] lists the clusters [smoke]"), adding("e2e/api_test.go", suite, 4), "edits-test strong"},
		"another test's body":              {failing("boom", "API [It] lists the clusters"), adding("e2e/api_test.go", suite, 7), ""},
		"elsewhere in the test's file":     {failing("e2e/api_test.go:4: boom", "API [It] lists the clusters"), adding("e2e/api_test.go", suite, 2), ""},
		"one test of many that fail":       {failing("boom", "lists the clusters", "a", "b", "c", "d"), adding("e2e/api_test.go", suite, 4), ""},
		"a Go subtest":                     {failing("boom", "TestPool/arm64"), adding("pool_test.go", "func TestPool(t *testing.T) {\n\tsize := 2\n}", 2), "edits-test strong"},
		"a database of the same name":      {failing(database), ledger, ""},
		"an image that Terraform deploys":  {failing(database), container, "names-component strong"},
		"a chart that Terraform installs":  {failing(release), chart, "names-component strong"},
		"a chart's settings":               {failing("pod shop-api-0 crashed"), adding("shop-api/values.yaml", "pool: 3", 1), "names-component strong"},
		"a host that many files use":       {outage("Could not resolve host: get.example.com"), usualHost, ""},
		"an address that it sets":          {failing("bad answer from http://localhost:6501/api"), adding("shop/values.yaml", "url: http://localhost:6501", 1), "mentions-identifier weak"},
		"a key with a plain value":         {failing("app path does not exist"), adding("apps/shop.yaml", "path: '{{ .dir }}'", 1), ""},
		"a folder of the same name":        {failing("cannot render shop/staging/empty-base: no files"), adding("mail/empty-base/values.yaml", "pool: 3", 1), ""},
		"a description":                    {failing("no value for audit_sink_arn"), adding("audit/main.tf", `description = "See audit_sink_arn"`, 1), ""},
		"an example file":                  {failing("no value for audit_sink_arn"), adding("examples/main.tf", "audit_sink_arn = 1", 1), ""},
		"a quota on what it edits":         {outage("NatGatewayLimitExceeded"), natGateway, "names-resource weak"},
		"a quota on something else":        {outage("api error VpcLimitExceeded"), natGateway, ""},
		"a registry that is down":          {outage(`Failed to pull image "quay.io/x/ledger:2": 503`), ledger, ""},
		"a registry that it moved to":      {outage(`pulling qauy.io/x/ledger:1: no such host`), bump("ledger", "quay.io/x/ledger:1", "qauy.io/x/ledger:1"), "names-component strong"},
	} {
		got := ""
		if reasons := matcherOf(tc.failure).Reasons(tc.change); len(reasons) > 0 {
			got = reasons[0].Rule + " " + reasons[0].Link.String()
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAnotherProjectsNodePoolIsNoPartOfAHostedCluster(t *testing.T) {
	knowledge, err := conditions.NewKnowledge(conditions.Extension{})
	if err != nil {
		t.Fatal(err)
	}
	symptoms := link.Symptoms{Failure: failing("Failed to wait for NodePool ci/workers to be ready")}
	matcher := link.NewMatcher(symptoms, link.Deployment{System: knowledge.System()})
	for header, want := range map[string]link.Strength{
		"apiVersion: hypershift.openshift.io/v1beta1": link.Weak,
		"# with no group":             link.Weak,
		"apiVersion: karpenter.sh/v1": link.None,
	} {
		change := adding("templates/machines.yaml", header+"\nkind: NodePool\nsize: 3", 3)
		if got := link.Strongest(matcher.Reasons(change)); got != want {
			t.Errorf("under %q the link is %s, want %s", header, got, want)
		}
	}
}

func TestAChartsMaintainersAreNotItsSettings(t *testing.T) {
	const chart = "name: shop-api\nmaintainers:\n  - name: Team\nkubeVersion: '>=1.40'"
	symptoms := link.Symptoms{Failure: failing("pod shop-api-0 crashed")}
	matcher := link.NewMatcher(symptoms, link.Deployment{Files: []string{"shop-api/Chart.yaml"}})
	for line, want := range map[int]link.Strength{3: link.None, 4: link.Strong} {
		if got := link.Strongest(matcher.Reasons(adding("shop-api/Chart.yaml", chart, line))); got != want {
			t.Errorf("line %d has the link %s, want %s", line, got, want)
		}
	}
}

func TestAMessageLinksTheCommitThatRaisesIt(t *testing.T) {
	matcher := matcherOf(failing("GET /clusters answered 400: page 2: the paging cursor has expired"))
	raises := adding("page.go", `return fmt.Errorf("page %d: the paging cursor has expired", n)`, 1)
	raises.Unique = matcher.SharedTerms(raises).Added
	if got := link.Strongest(matcher.Reasons(raises)); got != link.Strong {
		t.Errorf("the commit that raises it has the link %s, by %q", got, raises.Unique)
	}
	checks := adding("retry.go", `if strings.Contains(text, "the paging cursor has expired") {`, 1)
	if added := matcher.SharedTerms(checks).Added; len(added) > 0 {
		t.Errorf("a commit that only looks for it shares %q", added)
	}
}

func TestScoresPreferRarePhrasesAndMatchNamesByTheirParts(t *testing.T) {
	f := failing("panic: the cluster is nil", "TestMetricsForwarder")
	f.Locations = []failure.Location{{File: "pkg/relay/batch.go", Function: "relay.flushBatch"}}
	changes := []suspect.Change{
		{Title: "Rename the cluster"},
		{Title: "Label the cluster"},
		{Title: "Tidy the cluster", Files: []string{"deploy/metrics-forwarder/values.yaml"}},
		{Title: "Resize the cluster", Files: []string{"pkg/relay/batch.go"}},
		{Title: "Update the cluster", Files: []string{"vendor/relay/batch.go"}},
	}
	scores := matcherOf(f).Scores(changes)
	unrelated := slices.Max([]float64{scores[0], scores[1], scores[4]})
	if scores[2] <= unrelated || scores[3] <= unrelated {
		t.Errorf("the scores are %.2f", scores)
	}
}

func TestAReasonMasksTheLineThatItQuotes(t *testing.T) {
	change := adding("ledger/secret.yaml", "kind: Secret\nstringData:\n  dsn: an invented word\n", 3)
	quote := matcherOf(failing("cannot parse ledger/secret.yaml")).Reasons(change)[0].Diff.Text
	if strings.Contains(quote, "invented") || !strings.Contains(quote, "dsn") {
		t.Errorf("the line is %q", quote)
	}
}
