package verdict

import "testing"

func TestMentionsWantsAWholeName(t *testing.T) {
	for text, want := range map[string]bool{
		`deployment "ledger-api" exceeded its deadline`:    true,
		"pod/ledger-api-7d9f8b6c5d-xk2lp is crash-looping": true,
		"Ledger-API-0 is not ready.":                       true,
		"dial ledger-api.billing.svc.cluster.local:443":    true,
		"waiting for ledger-api.":                          true,
		"ledger-api-gateway is down":                       false,
		"old-ledger-api is down":                           false,
		"no kind in ledger-api.example.com/v1":             false,
		"/src/ledger-api/e2e/run_test.go:41: timed out":    false,
	} {
		if got := mentions(text, "ledger-api"); got != want {
			t.Errorf("mentions(%q) = %t", text, got)
		}
	}
	if mentions("the server could not find it", "server") {
		t.Error("an ordinary word counts as a component")
	}
}

func TestHoldsReferenceWantsTheWholeVersion(t *testing.T) {
	for _, tc := range []struct {
		text, reference string
		want            bool
	}{
		{`pulling "quay.io/x/app:1.2" failed`, "quay.io/x/app:1.2", true},
		{"pulling quay.io/x/app:1.2.1 failed", "quay.io/x/app:1.2", false},
		{"pulling mirror/app@sha256:0a1b failed", "quay.io/x/app:1@sha256:0a1b", true},
		{"pulling quay.io/x/app:build-20 failed", ":build-20", true},
		{"pulling quay.io/x/app:latest failed", ":latest", false},
		{"pulling quay.io/x/app:1 failed", "quay.io/x/app", false},
		{"anything", "", false},
	} {
		if got := holdsReference(tc.text, tc.reference); got != tc.want {
			t.Errorf("holdsReference(%q, %q) = %t", tc.text, tc.reference, got)
		}
	}
}

func TestChartOfSeesThroughScaffolding(t *testing.T) {
	for file, want := range map[string]string{
		"charts/ledger/templates/rbac/role.yaml":       "ledger",
		"apps/mailer/overlays/blue/kustomization.yaml": "mailer",
		"environments/prod/mailer/values.yaml":         "mailer",
		"terraform/mailer/main.tf":                     "",
		"apps/values.yaml":                             "",
	} {
		if got := chartOf(file, map[string]bool{"charts/ledger": true}); got != want {
			t.Errorf("chartOf(%q) = %q, want %q", file, got, want)
		}
	}
}
