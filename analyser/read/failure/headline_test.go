package failure_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

func TestHeadline(t *testing.T) {
	for line, want := range map[string]string{
		"[FAILED] Timed out after 60.001s. the till should open Expected <bool>: false to be true": "Timed out after 60s. the till should open",
		"[FAILED] Expected <int>: 200 to equal <int>: 429":                                         "Expected 200 to equal 429",
		"[FAILED] want Open, got Shut Expected <string>: Shut to equal <string>: Open":             "want Open, got Shut",
		"[FAILED] it should be Open Expected <string>: Shut to equal <string>: Open":               "it should be Open Expected Shut to equal Open",
		"[FAILED] Expected <bool>: false to be true":                                               "Expected false to be true",
		"[FAILED] Expected <[]uint8>: <h1>503 Busy</h1> to contain substring <string>: ok":         "Expected 503 Busy to contain substring ok",
		"fail [shop/door.go:40]: Unexpected error: the door stayed shut":                           "the door stayed shut",
		"wait.go:10:  - wanted Open=True, got Open=False: NoStock(the shelf (left) is bare)":       "Open=False/NoStock: the shelf (left) is bare",
		"Error: creating NAT Gateway: operation error EC2: CreateNatGateway, https response error StatusCode: 400, RequestID: 0a-1b, " +
			`api error NatGatewayLimitExceeded: too many with aws_nat_gateway.main, on net.tf line 7, in resource "aws_nat_gateway" "main":`: "Error: creating NAT Gateway: NatGatewayLimitExceeded: too many with aws_nat_gateway.main",
		"error: the till is short": "error: the till is short",
	} {
		if got := (failure.Failure{Lines: []failure.Line{{Text: line}}}).Headline(); got != want {
			t.Errorf("%s:\n got %q\nwant %q", line, got, want)
		}
	}
}

func TestLongHeadlineKeepsTheRootOfAChain(t *testing.T) {
	line := failure.Line{Text: "error: " + strings.Repeat("failed to go deeper: ", 40) + "no till"}
	if got := (failure.Failure{Lines: []failure.Line{line}}).Headline(); len(got) > 300 || !strings.HasSuffix(got, "no till") {
		t.Errorf("got %q", got)
	}
}

func TestLongHeadlineLosesItsPathsAndDigestsFirst(t *testing.T) {
	path := "/srv/" + strings.Repeat("shelf/", 40) + "till.gz"
	line := failure.Line{Text: "the file " + path + " does not exist in image shop@sha256:" + strings.Repeat("ab", 32)}
	want := "the file /srv/…/till.gz does not exist in image shop@sha256:abababababab…"
	if got := (failure.Failure{Lines: []failure.Line{line}}).Headline(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAValueThatShouldDifferIsShownOnBothSides(t *testing.T) {
	log := "[FAILED] Expected\n    <int>: 429\nnot to equal\n    <int>: 429"
	if got := newReader(t, failure.Extension{}).read(console(log)).Failure.Headline(); got != "Expected 429 not to equal 429" {
		t.Errorf("got %q", got)
	}
}

func TestGeneric(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for log, want := range map[string]bool{
		"Pipeline 'ci-7-east' failed: Pipeline 'ci-7-east' finished with status: Failed":  true,
		"Pipeline 'ci-7-east' failed: Pipeline 'ci-7-east' did not complete within 3600s": true,
		"RuntimeError: 2 pipeline(s) failed during provisioning: ci-7-east, ci-7-west":    true,
		"error: timed out waiting for the condition":                                      true,
		"[FAILED] Timed out after 60.001s.\nExpected\n    <bool>: false\nto be true":      true,
		"nothing to see here": true,
		"[FAILED] Timed out after 60.001s.\nthe till should open":                          false,
		`error: deployment "till" exceeded its progress deadline`:                          false,
		"error: timed out waiting for deployment till":                                     false,
		"error: applying the chart: the webhook rejects every Vault object: exit status 1": false,
		"Pipeline 'ci-7-east' failed: access denied":                                       false,
	} {
		if got := r.read(console(log)).Failure; got.Generic != want {
			t.Errorf("%q: generic is %t for %q", log, got.Generic, texts(got))
		}
	}
}

func TestSilenceTellsHungFromSlow(t *testing.T) {
	const timeout = `{"component":"entrypoint","level":"error","msg":"Process did not finish before 2h0m0s timeout","time":"2031-03-04T03:00:00Z"}`
	r := newReader(t, failure.Extension{})
	for clock, want := range map[string]time.Duration{"01:10:00": 110 * time.Minute, "02:59:30": 30 * time.Second} {
		got := r.read(console("[2031-03-04 "+clock+"] copying shelf 7", timeout)).Failure
		if got.LastProgress == nil || got.LastProgress.Text != "copying shelf 7" || got.SilentFor != want {
			t.Errorf("at %s: got %+v after %s", clock, got.LastProgress, got.SilentFor)
		}
	}
}
