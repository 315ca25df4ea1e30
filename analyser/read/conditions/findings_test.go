package conditions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
)

func findings(t *testing.T, timelines ...[]conditions.Timeline) []conditions.Finding {
	k := knowledge(t)
	return k.Findings(k.Judge(conditions.Merge(slices.Concat(timelines...)), nil))
}

// check wants one finding whose id, summary and next step hold want, or none.
func check(t *testing.T, name string, got []conditions.Finding, want string) {
	t.Helper()
	var text string
	for _, f := range got {
		text = f.ID + ": " + f.Summary + " " + f.Next
		if strings.Contains(f.Summary+f.Next, "secret") || f.Next == "" || f.Line == 0 {
			t.Errorf("%s: unfit to publish: %+v", name, f)
		}
	}
	id, words, _ := strings.Cut(want, ": ")
	if len(got) != min(1, len(want)) || !strings.HasPrefix(text, id) || !strings.Contains(text, words) {
		t.Errorf("%s: got %q, want %q", name, text, want)
	}
}

// A dump is a HostedCluster. Each of its conditions is "Type Status Reason message".
type dump struct {
	release, controlPlane, desired, force string
	generation                            int
	conditions                            []string
}

func (d dump) read() []conditions.Timeline {
	var text strings.Builder
	fmt.Fprintf(&text, `kind: HostedCluster
metadata:
  annotations:
    hypershift.openshift.io/force-upgrade-to: %s
  generation: %d
  name: secret
spec:
  controlPlaneRelease:
    image: %s
  release:
    image: %s
status:
  conditions:
`, d.force, max(1, d.generation), d.controlPlane, d.release)
	for _, c := range d.conditions {
		parts := append(strings.SplitN(c, " ", 4), "AsExpected", "secret")
		fmt.Fprintf(&text, "  - message: %s\n    observedGeneration: 1\n    reason: %s\n    status: %q\n    type: %s\n", parts[3], parts[2], parts[1], parts[0])
	}
	if d.desired != "" {
		_, version, _ := strings.Cut(d.desired, ":")
		fmt.Fprintf(&text, "  version:\n    desired:\n      image: %s\n      version: %s\n", d.desired, version)
	}
	return read(text.String())
}

const (
	current = "example.com/secret:4.30.1-multi"
	patch   = "example.com/secret:4.30.2-multi"
	minor   = "example.com/secret:4.31.0-multi"
	digest  = "example.com/secret@sha256:0123"

	atRest      = "Progressing False"
	progressing = "Progressing True Progressing"
	refused     = "Progressing False Blocked cluster version is not upgradeable"
	closed      = "ClusterVersionUpgradeable False"
)

func TestProgressingRule(t *testing.T) {
	with := func(release, controlPlane, desired string, conditions ...string) dump {
		return dump{release: release, controlPlane: controlPlane, desired: desired, conditions: conditions}
	}
	const blocked = "Progressing False Blocked secret"
	for name, c := range map[string]struct {
		dump
		want string
	}{
		"1: no lookup":                  {with(current, "", current, blocked), "progressing-blocked: can be looked up"},
		"1: unsupported":                {with(current, "", current, blocked, "SupportedHostedCluster False"), "progressing-blocked: by SupportedHostedCluster"},
		"1: invalid":                    {with(current, "", current, blocked, "ValidConfiguration False"), "progressing-blocked: by ValidConfiguration"},
		"1: bad release":                {with(minor, "", current, blocked, closed, "ValidReleaseImage False"), "progressing-blocked: by ValidReleaseImage"},
		"1: paused":                     {with(current, "", current, blocked, "ReconciliationActive False"), "progressing-blocked: by ReconciliationActive"},
		"1: the gate":                   {with(minor, "", current, refused, closed), "upgrade-blocked"},
		"2: no version yet":             {with(current, minor, "", progressing), ""},
		"2: rolling out":                {with(patch, "", current, progressing), ""},
		"2: seeded from control plane":  {with(current, minor, minor, progressing), ""},
		"3: at rest":                    {with(current, minor, current, atRest), ""},
		"3: but compared wrongly":       {with(current, minor, current, progressing), "progressing-control-plane-release: Update the HyperShift operator"},
		"3: no control plane release":   {with(current, "", current, progressing), ""},
		"at rest, a tag and its digest": {with(current, "", digest, atRest), ""},
		"at rest, elsewhere":            {with(patch, "", current, atRest), "progressing-mismatch"},
		"at rest, not yet noticed":      {dump{release: patch, desired: current, generation: 2, conditions: []string{atRest}}, ""},
	} {
		check(t, name, findings(t, c.read()), c.want)
	}
}

func TestUpgradeGate(t *testing.T) {
	to := func(release string, conditions ...string) dump {
		return dump{release: release, desired: current, conditions: conditions}
	}
	naming := func(operators string) string {
		return closed + " Held Cluster " + operators + " should not be upgraded between minor versions: secret"
	}
	for name, c := range map[string]struct {
		dump
		want string
	}{
		"1: no version":            {dump{release: minor, conditions: []string{closed}}, ""},
		"1: nothing requested":     {to(current, closed), ""},
		"2: no condition":          {to(minor, "Available True"), ""},
		"2: upgradeable":           {to(minor, "ClusterVersionUpgradeable True"), ""},
		"2: Unknown is like False": {to(minor, "ClusterVersionUpgradeable Unknown"), "upgrade-blocked: names no operator"},
		"3: forced":                {dump{release: minor, desired: current, force: minor, conditions: []string{closed}}, ""},
		"3: forced elsewhere":      {dump{release: patch, desired: current, force: minor, conditions: []string{closed}}, "upgrade-blocked: annotation"},
		"4: control plane release": {dump{release: current, controlPlane: minor, desired: current, conditions: []string{closed}}, ""},
		"5: a patch":               {to(patch, closed), ""},
		"5: an unreadable version": {dump{release: patch, desired: "example.com/secret:latest", conditions: []string{closed}}, "upgrade-blocked"},
		"5: a digest":              {to(digest, closed), "upgrade-blocked: does not give the requested version"},
		"6: blocked":               {to(minor, closed, refused), "upgrade-blocked"},
		"6: with no spec":          {dump{conditions: []string{closed, refused}}, "upgrade-blocked"},

		"control plane False":            {to(minor, "ControlPlaneUpgradeable False", "ClusterVersionUpgradeable True"), "upgrade-blocked: Do not force"},
		"control plane False, not used":  {to(minor, "ControlPlaneUpgradeable False", progressing), ""},
		"control plane True, old gate":   {to(minor, "ControlPlaneUpgradeable True", closed, refused), "upgrade-blocked: : a data-plane"},
		"control plane True, new gate":   {to(minor, "ControlPlaneUpgradeable True", closed, progressing), ""},
		"control plane Unknown, counted": {to(minor, "ControlPlaneUpgradeable Unknown", naming("operators console and dns")), "upgrade-blocked: probably a control-plane"},
		"control plane missing, not":     {to(minor, naming("operator operator-lifecycle-manager")), "upgrade-blocked: probably a data-plane"},
		"neither False":                  {to(minor, "ControlPlaneUpgradeable Unknown", "ClusterVersionUpgradeable True"), ""},
	} {
		check(t, name, findings(t, c.read()), c.want)
	}
}

func TestStaleCondition(t *testing.T) {
	poll := func(at string, states ...string) string {
		var text strings.Builder
		fmt.Fprintf(&text, "Creating new HCP cluster: secret\n[2031-05-06T%s:00Z] GET /clusters/1/statuses (poll)\n", at)
		for _, state := range states {
			parts := strings.Fields(state)
			fmt.Fprintf(&text, `{"type":%q,"status":%q,"lastTransitionTime":"2031-05-06T%s:00Z"}`+"\n", parts[0], parts[1], parts[2])
		}
		return text.String()
	}
	const unwell = "Health False 07:00"
	private := func(condition string) []conditions.Timeline {
		timelines := dump{conditions: []string{condition}}.read()
		timelines[0].Private = true
		return timelines
	}
	for name, c := range map[string]struct {
		log      string
		evidence []conditions.Timeline
		want     string
	}{
		"ready since":            {log: poll("07:35", unwell, "Ready True 07:05"), want: "stale-condition: Ready=True at 07:05:00"},
		"only the symptom":       {log: poll("07:35", unwell)},
		"never ready":            {log: poll("07:35", unwell, "Ready False 07:00")},
		"degraded after ready":   {log: poll("07:35", "Health False 07:20", "Ready True 07:05")},
		"not looked at again":    {log: poll("07:01", unwell) + poll("07:35", "Ready True 07:05")},
		"recovered":              {log: poll("07:01", unwell) + poll("07:35", "Health True 07:06", "Ready True 07:05")},
		"the dump contradicts":   {log: poll("07:35", unwell), evidence: private("Degraded False"), want: "stale-condition: Degraded=False"},
		"the dump bears it out":  {log: poll("07:35", unwell, "Ready True 07:05"), evidence: private("Degraded True")},
		"another cluster's dump": {log: strings.ReplaceAll(poll("07:35", unwell), "secret", "other"), evidence: private("Degraded False")},
	} {
		got := findings(t, read(c.log), c.evidence)
		check(t, name, got, c.want)
		if len(got) == 1 && bool(got[0].Private) != (c.evidence != nil) {
			t.Errorf("%s: private is %v", name, got[0].Private)
		}
	}
}
