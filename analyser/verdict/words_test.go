package verdict

import (
	"strings"
	"testing"
)

func TestMentionWantsAWholeNameThatIsUsedAsOne(t *testing.T) {
	ledger, search, gateway, key := name{"ledger-api", true}, name{"search", true}, name{"gateway", true}, name{text: "billing"}
	for _, tc := range []struct {
		name name
		text string
		want Link
	}{
		{ledger, "waiting for Ledger-API.", Strong},
		{ledger, "ledger-api-0 is not ready", Strong},
		{ledger, "ledger-api-gateway is down", Unlinked},
		{ledger, "ledger-api-https is down", Unlinked},
		{ledger, "old-ledger-api is down", Unlinked},
		{ledger, "no kind in ledger-api.example.com/v1", Unlinked},
		{ledger, "/src/ledger-api/e2e/run_test.go:41: timed out", Unlinked},
		{ledger, "mailer=Degraded ledger-api=Healthy", Unlinked},
		{search, "your search returned nothing", Weak},
		{search, "search deployment has 1 unavailable replica", Strong},
		{search, "GET https://example.com/search gave 404", Unlinked},
		{search, "search://db refused", Unlinked},
		{gateway, "502 Bad Gateway", Unlinked},
		{gateway, `deployment "gateway" exceeded its deadline`, Strong},
		{gateway, "the application gateway timed out", Unlinked},
		{gateway, "Application gateway: Degraded", Strong},
		{key, "billing is not enabled", Unlinked},
		{key, "billing-7d9f8b6c5d-xk2lp is crash-looping", Strong},
		{key, "dial billing.shop.svc.cluster.local:443", Strong},
		{key, "deployment shop/billing is not ready", Strong},
		{key, "deployment billing/shop is not ready", Unlinked},
	} {
		if got := tc.name.mention(beside.ReplaceAllString(tc.text, " $1")); got != tc.want {
			t.Errorf("%q speaks of %s: %s, want %s", tc.text, tc.name.text, got, tc.want)
		}
	}
}

func TestOutlineNamesWhatALineBelongsTo(t *testing.T) {
	const source = "metadata:\n  name: shop\nspec:\n  items:\n  - name: billing\n    port: 1\n  - port: 2\n---\nmailer:\n  port: 3\n"
	for line, want := range map[int]string{6: "shop spec items billing port", 7: "shop spec items port", 10: " mailer port"} {
		if got := strings.Join(outline(source)[line-1], " "); got != want {
			t.Errorf("line %d belongs to %q, want %q", line, got, want)
		}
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
		{"pulling quay.io/x/app:latest failed", ":latest", true},
		{"pulling quay.io/x/other:build-20 failed", ":build-20", false},
		{"pulling quay.io/x/app:1 failed", "quay.io/x/app", false},
		{"anything", "", false},
	} {
		if got := holdsReference(tc.text, tc.reference, []name{{text: "app"}}); got != tc.want {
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
		if got := (&weighing{charts: map[string]bool{"charts/ledger": true}}).chartOf(file).text; got != want {
			t.Errorf("chartOf(%q) = %q, want %q", file, got, want)
		}
	}
}
