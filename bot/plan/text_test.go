package plan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/report"
)

var wholeMarker = cmp.AllowUnexported(Marker{}, Probe{})

// The marker has every field of version 1. It must open in every later release.
func TestAVersion1MarkerOpensWhole(t *testing.T) {
	const stored = "Above.\r\n<!-- ci-analyser v1 eyJrZXkiOiJrIiwiY2l0ZWQiOlsiMSJdLCJjb21taXRzIjpbImFiYyJdLCJ3aG9sZSI6dHJ1ZSwiZHJhZnQiOnRydWUsInN0cm9uZyI6dHJ1ZSwic2tpcHBlZCI6MSwiam9iIjoiaiIsImJ1aWxkIjoiMSIsImFkZHJlc3MiOiJnczovL2IvbG9ncy9qLzEiLCJyZXF1ZXN0ZWRfYnkiOiJyIiwiY29tbWFuZCI6InJlcGx5IDEuMSIsImNvbWViYWNrIjp0cnVlLCJ3aXRoZHJhd24iOiJhZ2VkIiwiZGlzbWlzc2VkIjp7ImJ5IjoiZCIsInJlYXNvbiI6IndoeSJ9fQ== -->\r\nText.\r\n<!-- end of ci-analyser's text -->\r\nBelow."
	want := Marker{
		Kind: RevertDescription, Job: "j", Build: "1", Address: "gs://b/logs/j/1", Cited: []string{"1"}, Commits: []string{"abc"}, Strong: true, RequestedBy: "r",
		commentFields: commentFields{Key: "k"},
		revertFields:  revertFields{Scope: Scope{Whole: true}, Draft: true, Skipped: 1, Command: "reply 1.1", Comeback: true, Withdrawn: aged, Dismissed: &Dismissal{"d", "why"}},
	}
	d, ok := parseDescription(stored)
	if diff := cmp.Diff(want, d.marker, wholeMarker); !ok || diff != "" {
		t.Errorf("read %t:\n%s", ok, diff)
	}
	if _, ok := ReadMarker(strings.Replace(stored, "v1", "v3", 1)); ok {
		t.Error("a later release's marker is taken for understood")
	}
	d.setText(report.Note(report.Say("New.")))
	if body := d.String(); !strings.HasPrefix(body, "Above.") || !strings.HasSuffix(body, "Below.") || strings.Contains(body, "Text.") {
		t.Errorf("the new description is %q", body)
	}
}

func TestTheNoticeOfFixesComesAndGoesAboveTheText(t *testing.T) {
	d := description{text: "Text.", after: "\nBelow."}
	plain := d.String()
	d.marker.Fixes = []int{802}
	body := d.String()
	if notice := strings.Index(body, "#802"); notice < 0 || notice > strings.Index(body, "Text.") {
		t.Errorf("the description is %q", body)
	}
	d, _ = parseDescription(body)
	d.marker.Fixes = nil
	if d.String() != plain {
		t.Errorf("without the fix it is %q, want %q", d.String(), plain)
	}
}

func FuzzDescription(f *testing.F) {
	f.Add("<!-- ci-analyser v1 e30= -->\n"+noticeEnd+sectionEnd, "--> why")
	f.Fuzz(func(t *testing.T, body, reason string) {
		d, _ := parseDescription(body)
		d.marker = Marker{Kind: RevertDescription}
		d.marker.Dismissed = &Dismissal{Reason: strings.ToValidUTF8(reason, "")}
		d.text = inert.GitHub(reason)
		if got, ok := parseDescription(d.String()); !ok || !cmp.Equal(got.marker, d.marker, wholeMarker) {
			t.Errorf("read %+v, %t", got.marker, ok)
		}
	})
}

func TestRevertTitle(t *testing.T) {
	image := gitops.PinChange{Kind: gitops.KindImage, Component: "ledger"}
	chart := gitops.PinChange{Kind: gitops.KindChart, Component: "grafana"}
	for want, pins := range map[string][]gitops.PinChange{
		"Revert the ledger image of #5":              {image, image},
		"Revert the ledger and other images of #5":   {image, {Kind: gitops.KindImage, Component: "maestro"}},
		"Revert the grafana chart version of #5":     {chart},
		"Revert the vpc version of #5":               {{Kind: gitops.KindModule, Component: "vpc"}},
		"Revert the ledger and other versions of #5": {image, chart},
	} {
		if got := revertTitle(gitops.Commit{PullRequest: 5}, gitops.Revert{Restored: pins}, false, nil); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRetitleKeepsAPersonsPrefix(t *testing.T) {
	for current, want := range map[string]string{
		"Revert the images of #5":                   "NO-JIRA: Revert #5",
		"FLEET-12: Revert the images of #5":         "FLEET-12: Revert #5",
		"[urgent] NO-JIRA: Revert the images of #5": "[urgent] NO-JIRA: Revert #5",
		"FLEET-12: Roll the operator back":          "FLEET-12: Roll the operator back",
	} {
		if got := retitle(current, "Revert #5", "NO-JIRA: "); got != want {
			t.Errorf("%q becomes %q, want %q", current, got, want)
		}
	}
}

func TestAReleasedCommentOnACulpritStillRestsOnDumps(t *testing.T) {
	for kind, fromDumps := range map[TextKind]bool{CulpritComment: true, RevertDescription: false} {
		m, _ := ReadMarker(Marker{Kind: kind, Strong: true}.String())
		if m.FromDumps != fromDumps || m.Strong == fromDumps {
			t.Errorf("a strong %s opens as %+v", kind, m)
		}
	}
}

func TestAnEditKeepsWhatAnotherRunHasRecorded(t *testing.T) {
	p := &Pull{Marker: Marker{Kind: RevertDescription}}
	edit := p.editMarker(func(m *Marker) { m.Fixes = []int{802} })
	stored := p.Marker
	stored.Prefixed = true
	if got, ok := stored.merged(edit.from, edit.to); !ok || !got.Prefixed || len(got.Fixes) != 1 {
		t.Errorf("beside another field the edit gives %+v, %t", got, ok)
	}
	stored.Fixes = []int{803}
	if got, ok := stored.merged(edit.from, edit.to); ok {
		t.Errorf("the edit overwrites a newer value: %+v", got)
	}
}
