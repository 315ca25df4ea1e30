package privacy_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

type state string

type excerpt struct {
	Text    string `privacy:"quote"`
	Path    string `privacy:"path"`
	Reason  string `privacy:"word"`
	Context []string
	Private privacy.Origin
}

type unmarked struct{ Text string }

type document struct {
	unmarked
	Summary  string `privacy:"own"`
	Patch    string `privacy:"own,exact"`
	Caption  string `privacy:"like=First"`
	First    excerpt
	Others   []*excerpt `privacy:"own"`
	State    state
	Count    int
	Time     time.Time
	Nested   []unmarked
	ByName   map[string]int
	Anything any
	Bytes    []byte
}

func sample() *document {
	return &document{
		unmarked: unmarked{"tenant"},
		Summary:  "It failed.", Patch: "+password=Zq7Hunter2x9", Caption: "a caption",
		First: excerpt{Text: "public", Path: "go.mod", Reason: "two words", Context: []string{"around"}},
		Others: []*excerpt{
			{Text: "tenant", Path: "artifacts/e2e/build-log.txt", Reason: "Degraded", Context: []string{"tenant"}, Private: true},
			{Text: "tenant", Path: "s3://dumps/tenant.yaml", Reason: "tenant is down", Private: true},
			{Path: "pkg/tenant.go", Private: true},
		},
		State: "open", Count: 2, Time: time.Date(2026, 6, 7, 0, 0, 0, 0, time.UTC),
		Nested: []unmarked{{"tenant"}}, ByName: map[string]int{"tenant": 1}, Anything: unmarked{"tenant"}, Bytes: []byte("tenant"),
	}
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(document{})); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyWhatIsPublicOrMarkedLeaves(t *testing.T) {
	original := sample()
	got := privacy.For(privacy.Policy{}, privacy.GitHub, original)
	same(t, &document{
		Summary: original.Summary, Patch: original.Patch, Caption: original.Caption, First: original.First,
		Others: []*excerpt{
			{Text: privacy.Withheld, Path: "artifacts/e2e/build-log.txt", Reason: "Degraded", Private: true},
			{Text: privacy.Withheld, Path: "evidence:private", Private: true},
			{Private: true},
		},
		State: "open", Count: 2, Time: original.Time, Anything: unmarked{},
	}, got)
	same(t, sample(), original)
	same(t, got, privacy.For(privacy.Policy{}, privacy.GitHub, got))

	original.First.Private = true
	same(t, "", privacy.For(privacy.Policy{}, privacy.GitHub, original).Caption)
}

func TestPrivateTextGoesOnlyWhereThePolicySays(t *testing.T) {
	all := []privacy.Place{privacy.Terminal, privacy.Log, privacy.Model, privacy.Slack, privacy.Jira, privacy.GitHub}
	for setting, want := range map[string][]privacy.Place{
		"true":              all,
		"yes":               all,
		"false":             {privacy.Terminal},
		"[]":                {privacy.Terminal},
		"[model, ' Slack']": {privacy.Terminal, privacy.Model, privacy.Slack},
		"jira, GitHub":      {privacy.Terminal, privacy.Jira, privacy.GitHub},
	} {
		var policy privacy.Policy
		if err := yaml.Unmarshal([]byte(setting), &policy.PublishTo); err != nil {
			t.Fatalf("%s: %v", setting, err)
		}
		var got []privacy.Place
		for _, place := range all {
			if privacy.For(policy, place, sample()).Others[0].Text == "tenant" {
				got = append(got, place)
			}
		}
		same(t, want, got)
		same(t, false, policy.Strict().Allows(privacy.Private, privacy.GitHub))
	}
	for _, setting := range []string{"[email]", "[log]", "{model: true}", "2"} {
		if err := yaml.Unmarshal([]byte(setting), new(privacy.Places)); err == nil || !strings.Contains(err.Error(), "a list of model") {
			t.Errorf("%s: the error is %v", setting, err)
		}
	}
}

func TestSecretsAreMaskedEverywhereButInAPatch(t *testing.T) {
	const text = "password=Zq7Hunter2x9 and our-own-token"
	d := document{
		unmarked: unmarked{text}, Summary: text, Patch: "+token=Xy9Exact4Patch", Others: []*excerpt{{Context: []string{text}, Private: true}},
		ByName: map[string]int{text: 1}, Anything: &unmarked{text},
	}
	encoded, _ := json.Marshal(privacy.For(privacy.Policy{Secrets: []string{"our-own-token"}}, privacy.Terminal, d))
	got := string(encoded)
	if strings.Count(got, "password=[redacted] and [redacted]") != 5 || !strings.Contains(got, d.Patch) {
		t.Error(got)
	}
}
