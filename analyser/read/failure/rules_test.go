package failure_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

func TestInfrastructure(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for line, want := range map[string]string{
		`Failed to pull image "quay.io/shop/till:v3": toomanyrequests`:                     "registry",
		`error: Get "https://registry.example.com/v2/": net/http: TLS handshake timeout`:   "registry",
		`Failed to pull image "quay.io/shop/till:v3": manifest unknown`:                    "",
		`error: the till, at quay.io/shop/till:v3, answered 503 Service Unavailable`:       "",
		`Error: Quota 'CPUS' exceeded. Limit: 24.0 in region north1`:                       "quota",
		`error: deployment "quota-keeper" exceeded its progress deadline`:                  "",
		`error: pods "till" is forbidden: exceeded quota: small`:                           "",
		`Job has failed: BackoffLimitExceeded`:                                             "",
		`Error: InsufficientInstanceCapacity: no m9.large in this zone`:                    "capacity",
		`error: 0/3 nodes are available: 3 Insufficient cpu`:                               "",
		`error: failed to acquire lease kube-system/till-leader`:                           "",
		`fatal: unable to access 'https://github.com/shop/till/': returned error: 502`:     "service",
		`curl: (6) Could not resolve host: till`:                                           "",
		`error: Get "https://api.shop.example.com:6443": dial tcp 10.0.0.7: i/o timeout`:   "",
		`Error: googleapi: Error 503: The service is currently unavailable, backendError`:  "service",
		`error: could not get a project: Boskos failed to answer`:                          "lease",
		`error: project shop-boskos-7 failed to start`:                                     "",
		`error: RPC failed; HTTP 502 curl 22`:                                              "service",
		`error: Get "https://registry.example.com/v2/": context deadline exceeded`:         "registry",
		`error: Get "https://images.apps.shop.example.com/v2/": context deadline exceeded`: "",
		`error: ping: till: Temporary failure in name resolution`:                          "",
		`error: got 1 retry of ThrottlingException, want 3`:                                "",

		// A cloud API's refusal, in the form of each SDK and whatever its code.
		`Error: operation error RDS: ModifyDBInstance, https response error StatusCode: 400, api error Novel: no`: "cloud",
		`An error occurred (Novel) when calling the PutObject operation: no`:                                      "cloud",
		`error: Novel: no status code: 403, request id: 0abc`:                                                     "cloud",
		`Error: googleapi: Error 403: billing is disabled, forbidden`:                                             "cloud",
		`Error: compute.Client#Create: StatusCode=409 -- Original Error: Code="Novel"`:                            "cloud",
		`Error: operation error S3: PutObject, https response error StatusCode: 503, api error SlowDown`:          "service",

		// Another service's 5xx or 429, but not the product's.
		`error: POST https://events.example.com/v2/enqueue: status 429`:     "service",
		`error: uploading the report: the server answered with code 500`:    "service",
		`error: GET https://till.ci-x7k2p.example.com/live: status 503`:     "",
		`[FAILED] GET https://shop.example.com/cart returned 503, want 200`: "",
		`cart_test.go:9: upload failed with status 500`:                     "",
		`error: the upload failed with code 5012`:                           "",

		// Downloads and names.
		`error: failed to download https://get.example.org/weigh.tgz: bad checksum`: "network",
		`error: dial tcp: lookup charts.example.io on 10.0.0.2:53: no such host`:    "network",
		`error: dial tcp: lookup till.shop.svc on 10.0.0.2:53: no such host`:        "",
		`error: dial tcp: lookup api.ci-x7k2p.example.com: no such host`:            "",
		`Warning: could not resolve host: tools.example.com, retrying`:              "network",
	} {
		got := r.read(console(line)).Failure
		isOutage := want != ""
		isMarked := got.Infrastructure == isOutage && (got.Check != "") == isOutage
		if got.Kind != want || got.Lines[0].Kind != want || !isMarked {
			t.Errorf("%s: got kind %q, infrastructure %t, check %q; want kind %q", line, got.Kind, got.Infrastructure, got.Check, want)
		}
	}
}

func TestExtension(t *testing.T) {
	r := newReader(t, failure.Extension{
		Infrastructure: []failure.Outage{{Kind: "lab", Check: "Ring the lab.", Match: []string{"^Rack * has NO power$"}}},
		Noise:          []string{"thumbnail*"},
	})
	got := r.read(console("rack 7 has no power", "rack 8 has no power cable", filler(200), "error: thumbnails failed")).Failure
	if got.Lines[0].Text != "rack 7 has no power" || slices.Contains(texts(got), "error: thumbnails failed") || got.Check != "Ring the lab." {
		t.Errorf("got %+v", got)
	}
}

func TestBadExtension(t *testing.T) {
	for want, more := range map[string]failure.Extension{
		`"^*" would match every line`: {Noise: []string{"^*"}},
		"entry 1 needs a kind":        {Infrastructure: []failure.Outage{{Match: []string{"no power"}}}},
	} {
		if _, err := failure.NewRules(more); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPattern(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"Vault is sealed", "error: VAULT IS SEALED.", true},
		{"seal", "vault is sealed", false},
		{"seal*", "vault is sealed", true},
		{"^vault", "the vault", false},
		{"is * sealed$", "it is now sealed", true},
		{"is * sealed$", "it is now sealed again", false},
		{"till", "till-keeper, then till", true},
	} {
		pattern, err := failure.CompilePattern(c.pattern)
		if err != nil || pattern.Matches(c.text) != c.want {
			t.Errorf("%q in %q: want %t, got error %v", c.pattern, c.text, c.want, err)
		}
	}
}
