package sources

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// maxVersions bounds the versions that are suspects in one analysis. A new base image moves hundreds.
const maxVersions = 100

// addVersions adds a suspect for each thing that the two builds installed at different versions.
// A version that a commit in the window set is no second suspect: its links become that commit's.
func (s *search) addVersions() {
	var suspects []verdict.Suspect
	for _, moved := range versions.Compare(s.LastPass.Versions, s.FirstFailure.Versions) {
		reasons := versionReasons(moved, s.Failure, s.Matcher.Clues(), s.Private)
		if s.creditCommit(moved, reasons) {
			continue
		}
		name := moved.After.Name
		advice := fmt.Sprintf("Pin the %s %s to %s, the version that passed.", moved.After.Kind, name, moved.Before.Version)
		if s.logsArePrivate() {
			advice = "Pin the version that passed." // the verdict publishes advice
		}
		suspects = append(suspects, verdict.Suspect{
			Kind:    verdict.VersionInput,
			Input:   name,
			Before:  moved.Before.Version,
			After:   moved.After.Version,
			Change:  link.Change{Components: []string{name}},
			Remedy:  verdict.Remedy{Advice: advice},
			Private: s.logsArePrivate(),
			For:     reasons,
		})
	}
	suspects = preferring(suspects, func(suspect verdict.Suspect) bool { return len(suspect.For) > 0 })
	if len(suspects) > maxVersions {
		s.notSeen(fmt.Sprintf("all but %d of the %d versions that differ since the last pass", maxVersions, len(suspects)), "", false)
		suspects = suspects[:maxVersions]
	}
	s.answer.Suspects = append(s.answer.Suspects, suspects...)
}

// creditCommit gives a version's reasons to the commit that made the same move, and reports whether there is one.
func (s *search) creditCommit(moved versions.Difference, reasons []link.Reason) bool {
	for i := range s.answer.Suspects {
		suspect := &s.answer.Suspects[i]
		edit, pin, found := editThatMoves(suspect.Change, moved)
		if !found {
			continue
		}
		for _, reason := range reasons {
			if s.logsArePrivate() {
				reason.Text = "The failure points to a version that it changes."
			}
			reason.Diff = edit
			reason.Pin = pin
			suspect.For = slices.Concat(suspect.For, []link.Reason{reason})
		}
		return true
	}
	return false
}

// editThatMoves finds the line of a change that takes something from one version to
// the other. If that line is a pin, it also returns the pin's new value.
func editThatMoves(change link.Change, moved versions.Difference) (edit link.Quote, pin string, found bool) {
	for _, p := range change.Pins {
		before, after := p.Versions()
		if isVersion(before, moved.Before.Version) && isVersion(after, moved.After.Version) {
			return link.Quote{Text: p.After, Path: p.File, Line: p.Line}, p.After, true
		}
	}
	for _, diff := range change.Diff {
		added := slices.IndexFunc(diff.Added, statesVersion(moved.After.Version))
		if added >= 0 && slices.ContainsFunc(diff.Removed, statesVersion(moved.Before.Version)) {
			line := diff.Added[added]
			return link.Quote{Text: strings.TrimSpace(line.Text), Path: diff.File, Line: line.Line}, "", true
		}
	}
	return link.Quote{}, "", false
}

func isVersion(written, version string) bool { return strings.TrimPrefix(written, "v") == version }

func statesVersion(version string) func(gitops.DiffLine) bool {
	return func(line gitops.DiffLine) bool { return holdsVersion(line.Text, version) }
}
