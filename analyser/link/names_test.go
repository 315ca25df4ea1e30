package link

import (
	"slices"
	"testing"
)

func TestMentionWantsAWholeNameThatIsUsedAsOne(t *testing.T) {
	ledger, search, gateway, key := name{"ledger-api", true}, name{"search", true}, name{"gateway", true}, name{text: "billing"}
	for _, tc := range []struct {
		name name
		text string
		want Strength
	}{
		{ledger, "waiting for Ledger-API.", Strong},
		{ledger, "ledger-api-0 is not ready", Strong},
		{ledger, "ledger-api-gateway is down", None},
		{ledger, "ledger-api-https is down", None},
		{ledger, "old-ledger-api is down", None},
		{ledger, "no kind in ledger-api.example.com/v1", None},
		{ledger, "/src/ledger-api/e2e/run_test.go:41: timed out", None},
		{ledger, "mailer=Degraded ledger-api=Healthy", None},
		{search, "your search returned nothing", Weak},
		{search, "search deployment has 1 unavailable replica", Strong},
		{search, "GET https://example.com/search gave 404", None},
		{search, "search://db refused", None},
		{search, "operators console, dns, search, storage are not available", None},
		{ledger, "console, dns, ledger-api, storage are not available", Weak},
		{gateway, "502 Bad Gateway", None},
		{gateway, `deployment "gateway" exceeded its deadline`, Strong},
		{gateway, "the application gateway timed out", None},
		{gateway, "Application gateway: Degraded", Strong},
		{gateway, "upgrading to registry.example/ci-7/gateway@sha256:0a1b", None},
		{key, "running quay.io/shop/billing:2", Strong},
		{key, "reading /tmp/billing-2673693446", None},
		{key, "billing is not enabled", None},
		{key, "billing-7d9f8b6c5d-xk2lp is crash-looping", Strong},
		{key, "dial billing.shop.svc.cluster.local:443", Strong},
		{key, "deployment shop/billing is not ready", Strong},
		{key, "deployment billing/shop is not ready", None},
	} {
		c := newClue(Quote{}, tc.text, ownError)
		if got := c.speaksOf(tc.name); got != tc.want {
			t.Errorf("%q speaks of %s: %s, want %s", tc.text, tc.name.text, got, tc.want)
		}
	}
}

func TestImagesAreComparedAsReferences(t *testing.T) {
	for _, tc := range []struct {
		text, reference string
		want            bool
	}{
		{`pulling "quay.io/x/app:1.2" failed`, "quay.io/x/app:1.2", true},
		{"pulling quay.io/x/app:1.2.1 failed", "quay.io/x/app:1.2", false},
		{"pulling mirror/app@sha256:0a1b failed", "quay.io/x/app:1@sha256:0a1b", true},
		{"pulling quay.io/x/app:build-20 failed", ":build-20", true},
		{"pulling quay.io/x/app:latest failed", ":latest", true},
		{"pulling quay.io/x/other:build-20 failed", ":build-20", false},
		{"pulling quay.io/x/app:1 failed", "quay.io/x/app", false},
		{"pulling docker.io/library/redis:7.2.", "redis:7.2", true},
		{"pinging docker://localhost:5000/x/app:1: refused", "localhost:5000/x/app:1", true},
		{"pulling ghcr.io/other/redis:7.2", "redis:7.2", false},
		{"pulling ghcr.io/x/app:1", "quay.io/x/app:1", false},
		{"anything", "", false},
	} {
		isPin := func(ref reference) bool { return ref.isDeployedAs(parseReference(tc.reference), []name{{text: "app"}}) }
		if got := slices.ContainsFunc(referencesIn(tc.text), isPin); got != tc.want {
			t.Errorf("%q holds %q: %t", tc.text, tc.reference, got)
		}
	}
}

func TestChartOfSeesThroughScaffolding(t *testing.T) {
	matcher := NewMatcher(Symptoms{}, Deployment{Files: []string{"charts/ledger/Chart.yaml"}})
	for file, want := range map[string]string{
		"charts/ledger/templates/rbac/role.yaml":       "ledger",
		"apps/mailer/overlays/blue/kustomization.yaml": "mailer",
		"environments/prod/mailer/values.yaml":         "mailer",
		"terraform/mailer/main.tf":                     "",
		"apps/values.yaml":                             "",
	} {
		if got := matcher.chartOf(file).text; got != want {
			t.Errorf("chartOf(%q) = %q, want %q", file, got, want)
		}
	}
}

func TestWordsSplitsNamesIntoTheirParts(t *testing.T) {
	for text, want := range map[string][]string{
		"NATGateways":          {"nat", "gateway"},
		"aws_nat_gateway":      {"aws", "nat", "gateway"},
		"pkg/MetricsForwarder": {"pkg", "metric", "forwarder"},
		"of VPCs, a DNS zone":  {"of", "vpc", "dns", "zone"},
	} {
		if got := words(text); !slices.Equal(got, want) {
			t.Errorf("words(%q) = %q, want %q", text, got, want)
		}
	}
}
