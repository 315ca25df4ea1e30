package investigate_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakemodel"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/model"
)

type object = map[string]any

const (
	provisionLog = "build/artifacts/nightly/provision/build-log.txt"
	errorText    = "Error: the handshake was answered with an empty frame by 10.0.3.7:443"
	usualText    = "error: the metrics endpoint is not answering yet"
	ownSecret    = "the-bots-own-secret"
)

var emptyFrame = fx.Outcome{State: "failure", Provision: errorText + " for " + ownSecret}

// A story has three changes in its window, none of which the error names.
type story struct {
	fleet                            *fx.Fleet
	old, operator, ledger, documents string
}

func tell(t *testing.T) story {
	s := story{fleet: rig.Fleet(t)}
	s.old = s.fleet.Land("Make control planes highly available", fx.HighAvailability)
	s.fleet.Nights(fx.Pass, fx.Pass, fx.Pass, fx.Pass, fx.Pass)
	s.operator = s.fleet.Land("Bump the operator", fx.BumpOperator)
	s.documents = s.fleet.Land("Describe the upgrade order", fx.Document)
	s.ledger = s.fleet.Land("Release ledger-api 1.15.0", fx.BumpLedger)
	s.fleet.Nights(emptyFrame, emptyFrame)
	return s
}

func (s story) analyse(t *testing.T, evidence ...string) *analyser.Analysis {
	return rig.Analyse(t, rig.Local(t, s.fleet), s.fleet, evidence...)
}

func quotes(pathsAndTexts ...string) (evidence []object) {
	for pair := range slices.Chunk(pathsAndTexts, 2) {
		evidence = append(evidence, object{"path": pair[0], "quote": pair[1]})
	}
	return evidence
}

// concludes blames the operator's bump, but for the given arguments.
func (s story) concludes(changes object) fakemodel.Reply {
	arguments := object{
		"cause": "change", "suspect": s.operator[:10], "confidence": "high", "summary": "The new operator hangs up.", "next": "Go back.",
		"evidence": quotes(provisionLog, "answered with an empty frame", tree.ChangePath(s.operator), "v0.1.61"),
	}
	maps.Copy(arguments, changes)
	return fakemodel.Reply{{Tool: "conclude", Arguments: arguments}}
}

func shows(path string) fakemodel.Reply {
	return fakemodel.Reply{{Tool: "show", Arguments: object{"path": path}}}
}

func investigator(server *fakemodel.Server) *investigate.Investigator {
	return &investigate.Investigator{
		Model:    model.New(model.Config{Name: "any"}, model.Endpoints{OpenAI: model.Endpoint{URL: server.URL}}),
		MaxSteps: 6,
		Limit:    3,
		Privacy:  privacy.Policy{Secrets: []string{ownSecret}},
		Progress: func(string) {},
	}
}

func lastRequest(server *fakemodel.Server) string {
	requests := server.Requests()
	return requests[len(requests)-1]
}

func TestACheckedDiagnosisLeadsToADraft(t *testing.T) {
	t.Parallel()
	s := tell(t)
	server := fakemodel.Start(t, shows(provisionLog), s.concludes(nil))
	before := s.analyse(t)
	in := investigator(server)
	shown, err := in.FirstRequest(before, investigate.Request{Hint: "it began at noon"})
	a := in.Diagnose(t.Context(), before, investigate.Request{Hint: "it began at noon"})

	d := a.Diagnosis
	if d == nil {
		t.Fatal(a.NoDiagnosis, lastRequest(server))
	}
	if before.Action != verdict.None || a.Action != verdict.Draft || a.Kind != verdict.Suspects || a.Suspects[0].ID != s.operator {
		t.Errorf("the action goes from %s to %s, the verdict is %s and the best suspect %s", before.Action, a.Action, a.Kind, a.Suspects[0].Title)
	}
	if d.Suspect != s.operator || d.Kind != "commit" || d.Steps != 2 || d.Tokens != 2000 || bool(d.Private) || !strings.HasSuffix(d.URL, s.operator) {
		t.Errorf("the diagnosis is %+v", d)
	}
	if q := d.Evidence[0]; q.Line != 4 || !strings.HasPrefix(q.Text, errorText) || q.URL == "" {
		t.Errorf("the quotation is %+v", q)
	}
	if first, _ := json.Marshal(shown); err != nil || string(first) != server.Requests()[0] || !strings.Contains(string(first), "it began at noon") {
		t.Errorf("FirstRequest shows %s and %v, but %s was sent", first, err, server.Requests()[0])
	}
	if all, _ := json.Marshal([]any{d, server.Requests()}); strings.Contains(string(all), ownSecret) {
		t.Errorf("a secret is in %s", all)
	}
}

func TestOnlyWhatTheEvidenceBearsOutIsAccepted(t *testing.T) {
	t.Parallel()
	s := tell(t)
	a := s.analyse(t)
	later := s.fleet.Land("Mend it", fx.BumpOperator.Undone())
	diff := tree.ChangePath(s.operator)
	for name, tc := range map[string]struct {
		arguments object
		refusal   string
	}{
		"a pull request's number":   {arguments: object{"suspect": "#502"}},
		"a commit that is unlisted": {arguments: object{"suspect": s.documents, "evidence": quotes(provisionLog, errorText, tree.ChangePath(s.documents), "One more line")}},
		"an old bug":                {arguments: object{"cause": "old-bug", "suspect": s.old, "evidence": quotes(provisionLog, errorText)}},
		"an address that was shown": {arguments: object{"summary": "The peer at 10.0.3.7:443 hangs up."}},
		"names that were shown":     {arguments: object{"summary": "Since #502 and `v0.1.61`, the peer's \"handshake was ... empty\".", "next": "Run `helm rollback`."}},

		"no summary":               {object{"summary": " "}, "Give a summary"},
		"an unknown cause":         {object{"cause": "gremlins"}, "Give a summary"},
		"arguments of other types": {object{"evidence": "the log"}, "do not fit"},
		"an invented quotation":    {object{"evidence": quotes(provisionLog, "out of memory", diff, "v0.1.61")}, "does not hold"},
		"a line that passes print": {object{"evidence": quotes(provisionLog, usualText, diff, "v0.1.61")}, "passing build also printed"},
		"only the diff":            {object{"evidence": quotes(diff, "v0.1.61")}, "must be from a file in build/"},
		"another commit's diff":    {object{"suspect": s.ledger}, "Quote the line of"},
		"no suspect":               {object{"suspect": ""}, "needs a suspect"},
		"an invented commit":       {object{"cause": "old-bug", "suspect": "deadbeef12"}, "is no commit"},
		"a commit from later":      {object{"cause": "old-bug", "suspect": later}, "suspect"},
		"a change that has passed": {object{"suspect": s.old, "evidence": quotes(provisionLog, errorText, tree.ChangePath(s.old), "HighlyAvailable")}, "the cause is old-bug"},
		"invented words":           {object{"summary": "It says `out of memory`."}, "Neither the brief"},
		"an invented version":      {object{"summary": "It needs v0.1.6."}, "Neither the brief"},
		"an invented number":       {object{"summary": "See #777."}, "Neither the brief"},
		"an address in the advice": {object{"next": "Log in at https://login.example.net/now."}, "Neither the brief"},
	} {
		server := fakemodel.Start(t, s.concludes(tc.arguments))
		got := investigator(server).Diagnose(t.Context(), a, investigate.Request{})
		_, answers, _ := strings.Cut(lastRequest(server), `"role":"assistant"`)
		switch {
		case tc.refusal == "" && got.Diagnosis == nil:
			t.Errorf("%s is refused: %s", name, answers)
		case tc.refusal == "":
		case got.Diagnosis != nil || got.NoDiagnosis == "" || len(server.Requests()) != 3 || !strings.Contains(answers, tc.refusal):
			t.Errorf("%s gives %+v after %d requests; want %q in %s", name, got.Diagnosis, len(server.Requests()), tc.refusal, answers)
		}
	}
}

func TestAnInvestigationIsBounded(t *testing.T) {
	t.Parallel()
	s := tell(t)
	a := s.analyse(t)
	wordy := slices.Repeat(fakemodel.Reply{{Tool: "ls", Arguments: object{"padding": strings.Repeat("x", 9000)}}}, 13)
	for want, tc := range map[string]struct {
		script   []fakemodel.Reply
		requests int
		told     string
	}{
		"no conclusion in 6 steps": {[]fakemodel.Reply{{{Tool: "rm"}}}, 6, "This is your last reply"},
		"no conclusion in 4 steps": {[]fakemodel.Reply{wordy}, 4, "the conversation is full"},
		"answered in prose":        {[]fakemodel.Reply{{}}, 2, "Only tool calls are read"},
		"answered 503":             {nil, 1, ""},
	} {
		server := fakemodel.Start(t, tc.script...)
		got := investigator(server).Diagnose(t.Context(), a, investigate.Request{})
		if !strings.Contains(got.NoDiagnosis, want) || len(server.Requests()) != tc.requests || !strings.Contains(lastRequest(server), tc.told) || got.Kind != a.Kind {
			t.Errorf("want %q, got %q after %d requests", want, got.NoDiagnosis, len(server.Requests()))
		}
	}

	in := investigator(fakemodel.Start(t, s.concludes(nil)))
	in.Limit = 1
	in.Diagnose(t.Context(), a, investigate.Request{})
	again := in.Diagnose(t.Context(), a, investigate.Request{Hint: "look again", Afresh: true})
	if !strings.Contains(again.NoDiagnosis, "investigations_per_run") || again.Diagnosis == nil {
		t.Errorf("past the limit it gives %q and %+v", again.NoDiagnosis, again.Diagnosis)
	}
	late := investigator(fakemodel.Start(t, s.concludes(nil)))
	late.Deadline = time.Now()
	if got := late.Diagnose(t.Context(), a, investigate.Request{}); !strings.Contains(got.NoDiagnosis, "time ran out") {
		t.Errorf("past the deadline it gives %q and %+v", got.NoDiagnosis, got.Diagnosis)
	}
}

func TestADiagnosisLastsUntilTheFailureOrItsSuspectsChange(t *testing.T) {
	t.Parallel()
	s := tell(t)
	server := fakemodel.Start(t, s.concludes(nil))
	cache := &scan.Cache{Dir: t.TempDir()}
	recall := func() *verdict.Diagnosis {
		in := investigator(server)
		in.Cache = cache
		return in.Recall(t.Context(), s.analyse(t)).Diagnosis
	}
	first := investigator(server)
	first.Cache = cache
	made := first.Diagnose(t.Context(), s.analyse(t), investigate.Request{}).Diagnosis

	s.fleet.Nights(emptyFrame)
	if got := recall(); got == nil || got.Summary != made.Summary {
		t.Errorf("a night later the cache gives %+v", got)
	}
	withMarker := investigator(server)
	withMarker.Learn(made)
	if withMarker.Diagnose(t.Context(), s.analyse(t), investigate.Request{}).Action != verdict.Draft || len(server.Requests()) != 1 {
		t.Errorf("with a marker's diagnosis the model was asked %d times", len(server.Requests()))
	}
	s.fleet.Nights(fx.LedgerCrash)
	if got := recall(); got != nil {
		t.Errorf("another failure gets %+v", got)
	}
}

func TestPrivateTextGoesOnlyWhereItMay(t *testing.T) {
	t.Parallel()
	const tenant = "amber-heron"
	s := tell(t)
	dump := filepath.Join(t.TempDir(), "gateway.log")
	if err := os.WriteFile(dump, []byte("the tenant "+tenant+" has moved\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	a := s.analyse(t, dump)
	for _, tc := range []struct {
		places  privacy.Places
		request investigate.Request
		reads   bool
	}{
		{privacy.Places{privacy.GitHub}, investigate.Request{}, false},
		{privacy.Places{privacy.Model}, investigate.Request{Public: true}, false},
		{privacy.Places{privacy.Model}, investigate.Request{}, true},
	} {
		server := fakemodel.Start(t, shows("dumps/gateway.log"), s.concludes(nil))
		in := investigator(server)
		in.Privacy.PublishTo = tc.places
		d := in.Diagnose(t.Context(), a, tc.request).Diagnosis
		if strings.Contains(lastRequest(server), tenant) != tc.reads || bool(d.Private) != tc.reads {
			t.Errorf("%+v gives %+v after %s", tc, d, lastRequest(server))
		}
		kept := d.ToKeep()
		if text, _ := json.Marshal(kept); strings.Contains(string(text), "hangs up") == tc.reads || kept.Suspect != s.operator || kept.Confidence != verdict.High {
			t.Errorf("%+v keeps %s", tc, text)
		}
	}

	withCredentials := rig.Local(t, s.fleet)
	withCredentials.Prow.Private = true
	server := fakemodel.Start(t, s.concludes(nil))
	got := investigator(server).Diagnose(t.Context(), rig.Analyse(t, withCredentials, s.fleet), investigate.Request{})
	if len(server.Requests()) > 0 || !strings.Contains(got.NoDiagnosis, "publish_private") {
		t.Errorf("a private build gives %q after %d requests", got.NoDiagnosis, len(server.Requests()))
	}
}
