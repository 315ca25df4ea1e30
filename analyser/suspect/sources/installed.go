package sources

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// maxVersions bounds the versions that are suspects in one analysis. A new base image moves hundreds.
const maxVersions = 100

// addVersions adds a suspect for each thing that the two builds installed at different versions.
// A version that a commit in the window set is no second suspect: its links become that commit's.
func (s *search) addVersions() {
	var suspects []suspect.Suspect
	for _, moved := range versions.Compare(s.LastPass.Versions, s.FirstFailure.Versions) {
		install := suspect.Install{Difference: moved, FromPrivateLog: s.logsArePrivate()}
		if s.creditCommit(install) {
			continue
		}
		name := moved.After.Name
		advice := fmt.Sprintf("Pin the %s %s to %s, the version that passed.", moved.After.Kind, name, moved.Before.Version)
		suspects = append(suspects, suspect.Suspect{
			Kind:    suspect.VersionInput,
			Input:   name,
			Before:  moved.Before.Version,
			After:   moved.After.Version,
			Change:  suspect.Change{Components: []string{name}, Installs: []suspect.Install{install}},
			Remedy:  suspect.Remedy{Advice: install.FromPrivateLog.Say(advice, "Pin the version that passed.")},
			Private: install.FromPrivateLog,
		})
	}
	suspects = preferring(suspects, func(version suspect.Suspect) bool { return s.Matcher.IsLinked(version.Change) })
	if len(suspects) > maxVersions {
		s.notSeen(fmt.Sprintf("all but %d of the %d versions that differ since the last pass", maxVersions, len(suspects)), "", false)
		suspects = suspects[:maxVersions]
	}
	s.answer.Suspects = append(s.answer.Suspects, suspects...)
}

// creditCommit gives an install to the commit that made the same move, and reports whether there is one.
func (s *search) creditCommit(install suspect.Install) bool {
	for i, commit := range s.answer.Suspects {
		if made, found := asMadeBy(commit.Change, install); found {
			s.answer.Suspects[i].Installs = append(slices.Clip(commit.Installs), made)
			return true
		}
	}
	return false
}

// asMadeBy returns an install with the line of a change that takes it from one version to the other.
func asMadeBy(change suspect.Change, install suspect.Install) (made suspect.Install, found bool) {
	for _, pin := range change.Pins {
		before, after := pin.Versions()
		if isVersion(before, install.Before.Version) && isVersion(after, install.After.Version) {
			install.File = pin.File
			install.Edit = gitops.DiffLine{Line: pin.Line, Text: pin.After}
			install.IsPin = true
			return install, true
		}
	}
	for _, file := range change.Edited {
		added := list.Find(file.Lines(), func(l suspect.Line) bool { return !l.Removed && whole.Number.In(l.Code, install.After.Version) })
		removed := list.Find(file.Lines(), func(l suspect.Line) bool { return l.Removed && whole.Number.In(l.Code, install.Before.Version) })
		if added != nil && removed != nil {
			install.File = file.Path
			install.Edit = gitops.DiffLine{Line: added.Number, Text: file.Quote(*added)}
			return install, true
		}
	}
	return install, false
}

func isVersion(written, version string) bool { return strings.TrimPrefix(written, "v") == version }
