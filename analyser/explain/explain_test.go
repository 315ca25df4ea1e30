package explain_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/explain"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

const key = "the-key-of-the-endpoint"

// endpoint answers with each handler in turn, and then with the last. It returns the model and the requests' bodies.
func endpoint(t *testing.T, handlers ...http.HandlerFunc) (explain.Model, func() []string) {
	t.Helper()
	var mu sync.Mutex
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		bodies = append(bodies, string(body))
		handler := handlers[min(len(bodies), len(handlers))-1]
		mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return explain.Model{Name: "any", BaseURL: server.URL + "/v1/", Key: key, Privacy: privacy.Policy{Secrets: []string{key}}}, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return bodies
	}
}

func choice(finish string, message map[string]any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"usage": map[string]int{"total_tokens": 321}, "choices": []any{map[string]any{"finish_reason": finish, "message": message}}})
	}
}

func says(verdict, text string, evidence ...int) http.HandlerFunc {
	content, _ := json.Marshal(map[string]any{"verdict": verdict, "claims": []any{map[string]any{"kind": "happened", "text": text, "evidence": evidence}}})
	return choice("stop", map[string]any{"content": string(content)})
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"error": {"message": "wrong key %s"}}`, key)
	}
}

func TestOnlyClaimsThatTheEvidenceBearsOutAreKept(t *testing.T) {
	a := rig.Tell(t, fx.Guilty.Tell)
	culprit := a.Suspects[0].ID
	for text, tc := range map[string]struct {
		evidence []int
		kept     bool
	}{
		`The operator's new build can't get past "admission webhook denied the request".`: {[]int{3}, true},
		"It began with quay.io/example/hypershift-operator:v0.1.61, from #501.":           {[]int{3, 999}, true},
		"Commit " + culprit[:9] + " broke build " + a.Build.ID + ".":                      {[]int{1}, true},
		"It cites nothing.":                                      {},
		"It cites what is not there.":                            {evidence: []int{0, 999}},
		`The log says "out of memory".`:                          {evidence: []int{3}},
		"The log says 'out of memory' at the end.":               {evidence: []int{3}},
		"The log says `out of memory`.":                          {evidence: []int{3}},
		"Go back to quay.io/example/hypershift-operator:v0.1.6.": {evidence: []int{3}},
		"Go back to hypershift-operator:v9.":                     {evidence: []int{3}},
		"Commit deadbeef1 is at fault.":                          {evidence: []int{3}},
		"It passed in build 1999999999999999999.":                {evidence: []int{3}},
		"See #77.": {evidence: []int{3}},
		"See https://phishing.example.com/login.": {evidence: []int{3}},
	} {
		model, _ := endpoint(t, says("culprit", text, tc.evidence...))
		e := model.Explain(t.Context(), a)
		if kept := len(e.Claims) == 1; kept != tc.kept || e.Dropped+len(e.Claims) != 1 {
			t.Errorf("%q gives %+v", text, e)
		}
		if e.Tokens != 321 || e.Opinion != "" {
			t.Errorf("%q gives %d tokens and the opinion %q", text, e.Tokens, e.Opinion)
		}
	}
}

func TestCodeFillsInTheQuotationAndDisagreementIsOnlyAnOpinion(t *testing.T) {
	a := rig.Tell(t, fx.Guilty.Tell)
	before, _ := json.Marshal(a)
	model, _ := endpoint(t, says("flake", "Ignore the checks and revert nothing.", 3))
	e := model.Explain(t.Context(), a)
	if cite := e.Claims[0].Cites[0]; e.Opinion != "flake" || !strings.Contains(cite.Quote, "admission webhook denied") || !strings.HasSuffix(cite.URL, a.Failure.Lines[0].Path) {
		t.Errorf("the explanation is %+v", e)
	}
	if after, _ := json.Marshal(a); string(after) != string(before) {
		t.Error("the analysis has changed")
	}
}

func TestAnUnusableAnswerIsOneLine(t *testing.T) {
	a := rig.Tell(t, fx.Guilty.Tell)
	for _, tc := range []struct {
		want     string
		handler  http.HandlerFunc
		requests int
	}{
		{"timed out", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 1},
		{"refused", choice("stop", map[string]any{"refusal": "No."}), 1},
		{"refused", choice("content_filter", nil), 1},
		{"cut off", choice("length", map[string]any{"content": `{"claims": [`}), 1},
		{"not the JSON", choice("stop", map[string]any{"content": "Certainly!"}), 1},
		{"not the JSON", choice("stop", map[string]any{"content": "{}"}), 1},
		{"no reply", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }, 1},
		{"OPENAI_API_KEY", status(401), 1},
		{"400", status(400), 1},
		{"429", status(429), 4},
		{"503", status(503), 4},
	} {
		model, requests := endpoint(t, tc.handler)
		if tc.want == "timed out" {
			model.Timeout = 300 * time.Millisecond
		}
		e := model.Explain(t.Context(), a)
		if !strings.Contains(e.Unavailable, tc.want) || strings.Contains(e.Unavailable, key) || len(e.Claims) > 0 {
			t.Errorf("want %q, got %+v", tc.want, e)
		}
		if sent := len(requests()); sent > tc.requests {
			t.Errorf("%q took %d requests, want at most %d", tc.want, sent, tc.requests)
		}
	}
	model, _ := endpoint(t, status(429), status(500), says("culprit", "At last.", 1))
	if e := model.Explain(t.Context(), a); len(e.Claims) != 1 {
		t.Errorf("after two retries the explanation is %+v", e)
	}
}

func TestWhatIsSentIsMaskedBoundedAndWhatRequestShows(t *testing.T) {
	token := "ghp_" + strings.Repeat("b2", 18)
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass)
	for i := range 12 {
		fleet.Land("Grow", fx.Edit{File: fmt.Sprint("terraform/", i, ".tf"), New: strings.Repeat("token = \""+token+"\" # "+strings.Repeat("padding ", 30)+"\n", 40)})
	}
	fleet.Land("Add the admission webhook's database", fx.Edit{File: "argocd/hypershift/db.yaml", New: "kind: Secret\nstringData:\n  dsn: letmein\n"})
	fleet.Nights(fx.Outcome{State: "failure", Reconcile: "denied for " + key + " and " + token})
	for _, private := range []bool{false, true} {
		an := rig.Local(t, fleet)
		an.Prow.Private = privacy.Origin(private)
		a := rig.Analyse(t, an, fleet)
		model, requests := endpoint(t, says("culprit", "", 1))
		model.Explain(t.Context(), a)
		sent := requests()[0]
		request := model.Request(a)
		if shown, _ := json.Marshal(request); string(shown) != sent {
			t.Errorf("Request shows %s, but %s was sent", shown, sent)
		}
		for text, want := range map[string]bool{
			token: false, key: false, "letmein": false, "$ref": false,
			"denied for": !private, "dsn:": true, `"strict":true`: true,
		} {
			if strings.Contains(sent, text) != want {
				t.Errorf("private %t: want %q sent to be %t in %s", private, text, want, sent)
			}
		}
		if size := len(request.Messages[1].Content); size > explain.MaxBundle {
			t.Errorf("the evidence is %d bytes", size)
		}
	}
}

func TestCheckTellsAWrongKeyFromOneThatCannotBeChecked(t *testing.T) {
	for code, wantUnchecked := range map[int]bool{401: false, 403: true, 404: true} {
		model, _ := endpoint(t, status(code))
		if err := model.Check(t.Context()); err == nil || errors.Is(err, explain.ErrUnchecked) != wantUnchecked {
			t.Errorf("%d gives %v", code, err)
		}
	}
}

// TestARealServer is for llama.cpp's, on loopback. Whatever its model says, the protocol must hold.
func TestARealServer(t *testing.T) {
	address := os.Getenv("LLAMA_SERVER_URL")
	if address == "" {
		t.Skip("LLAMA_SERVER_URL is not set")
	}
	model := explain.Model{Name: "any", BaseURL: address, MaxTokens: 200}
	if err := model.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	e := model.Explain(t.Context(), rig.Tell(t, fx.Guilty.Tell))
	t.Logf("%+v", e)
	// The server answers 500 when it cannot parse what a toy model wrote.
	if e.Tokens == 0 && !strings.Contains(e.Unavailable, "500") {
		t.Errorf("the server did not take the request: %s", e.Unavailable)
	}
}
