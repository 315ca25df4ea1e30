package brief

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
)

// window lists what landed in the GitOps repository, newest first. The rules' best suspects are the last to be left out.
func window(a *analyser.Analysis) fit.Group {
	w := a.Window
	switch {
	case a.Build.Result != prow.Failure:
		return fit.Group{}
	case a.Build.Presubmit:
		return section("Window", []string{"`ls changes` lists the pull request's commits."})
	case w == nil:
		return section("Window", []string{"Not known: the last pass or the repository is lacking."})
	case len(w.Changes) == 0:
		return section("Window", []string{fmt.Sprintf("Empty: nothing landed in repo/ between the last pass (%s) and the first failure (%s).", gitops.Short(w.From), gitops.Short(w.To))})
	}
	g := fit.Group{Name: "the window", Heading: fmt.Sprintf("Window, %s that landed in repo/ between the last pass and the first failure, newest first:", prose.Count(len(w.Changes), "commit"))}
	commits := slices.Clone(w.Changes)
	slices.Reverse(commits)
	ranks := map[int]int{} // by position
	for position := 0; position < len(commits); {
		rest := commits[position:]
		run := slices.IndexFunc(append(slices.Clip(rest), gitops.Commit{}), func(c gitops.Commit) bool { return !isRoutine(a, c) })
		text := describe(a, rest[0])
		if run >= shortestRun {
			text = describeBumps(rest[:run])
		} else {
			run = 1
		}
		ranks[position] = rank(a, rest[0])
		g.Items = append(g.Items, fit.Item{Position: position, Text: "  " + text})
		position += run
	}
	slices.SortStableFunc(g.Items, func(x, y fit.Item) int { return ranks[x.Position] - ranks[y.Position] })
	return g
}

// shortestRun is how many dependency bumps in a row are folded into one line.
const shortestRun = 3

// dependencyBump matches the titles that Dependabot and Renovate write. Its group is what they bump.
var dependencyBump = regexp.MustCompile(`(?i)^(?:\w+\(deps[^)]*\): *(?:bump|update)?(?: module| dependency)?|update (?:module|dependency)) +(\S+)|^bump (\S+) from \S+ to |^update (\S+) (?:digest|docker (?:tag|digest)) to `)

// isRoutine reports whether a commit is a dependency bump that the failure does not point to, and that moves no image.
func isRoutine(a *analyser.Analysis, c gitops.Commit) bool {
	s := suspectOf(a, c)
	standsOut := s != nil && (s.Link != link.None || len(s.Ranges) > 0 || slices.ContainsFunc(s.Pins, gitops.PinChange.MovesImage))
	return dependencyBump.MatchString(c.Title) && !standsOut
}

func describeBumps(commits []gitops.Commit) string {
	names := list.Map(commits, func(c gitops.Commit) string {
		return short(strings.Join(dependencyBump.FindStringSubmatch(c.Title)[1:], ""))
	})
	return fmt.Sprintf("%d dependency bumps, from %s to %s: %s", len(commits), tree.ChangePath(commits[0].ID), tree.ChangePath(commits[len(commits)-1].ID), prose.List(names))
}

// rank returns a commit's place among the suspects. One that is no suspect comes after them all.
func rank(a *analyser.Analysis, c gitops.Commit) int {
	if i := slices.IndexFunc(a.Suspects, func(s verdict.Suspect) bool { return s.ID == c.ID || slices.Contains(s.Commits, c.ID) }); i >= 0 {
		return i
	}
	return len(a.Suspects)
}

func suspectOf(a *analyser.Analysis, c gitops.Commit) *verdict.Suspect {
	if i := rank(a, c); i < len(a.Suspects) {
		return &a.Suspects[i]
	}
	return nil
}

// describe gives a commit's title, what it edits, and how the rules see it.
func describe(a *analyser.Analysis, c gitops.Commit) string {
	text := titled(c.ID, c.PullRequest, c.Title)
	if cleared := list.Find(a.Cleared, func(other verdict.Cleared) bool { return other.ID == c.ID }); cleared != nil {
		return text + "\n    Cleared: " + short(cleared.Reason)
	}
	s := suspectOf(a, c)
	if s == nil {
		return text + " [edits nothing that this job is known to deploy]"
	}
	if s.ID != c.ID {
		return text
	}
	const shown = 2
	edits := list.Map(s.Pins, func(pin gitops.PinChange) string {
		_, after := pin.Versions()
		return move(pin.Before, after)
	})
	if len(edits) == 0 {
		edits = list.Map(s.Files, short)
	}
	edits = slices.Compact(edits)
	text += " [" + strings.Join(list.First(edits, shown), ", ")
	if len(s.Files) > 1 {
		text += "; " + prose.Count(len(s.Files), "file")
	}
	return text + "]" + linkOf(s.For)
}

func titled(id string, pullRequest int, title string) string {
	if pullRequest != 0 {
		title = fmt.Sprintf("#%d %s", pullRequest, title)
	}
	return tree.ChangePath(id) + " " + short(title)
}

func linkOf(reasons []link.Reason) string {
	if len(reasons) == 0 {
		return ""
	}
	return "\n    The rules link it: " + short(reasons[0].Text)
}

// otherInputs are the suspects that are no commits of the GitOps repository.
func otherInputs(a *analyser.Analysis) []string {
	others := list.Where(a.Suspects, func(s verdict.Suspect) bool { return s.Kind != suspect.CommitInput })
	return list.Map(others, func(s verdict.Suspect) string {
		return fmt.Sprintf("%s %s: %s%s", s.Kind, short(s.Name()), move(s.Before, s.After), linkOf(s.For))
	})
}

// longHash matches a commit's id or an image's digest. Its group is enough to tell it from others.
var longHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28,}\b`)

// move gives two versions of something, with their hashes abbreviated.
func move(before, after string) string {
	return short(longHash.ReplaceAllString(before+" → "+after, "$1"))
}

// inside lists the best commits that the suspects bring from other repositories.
func inside(a *analyser.Analysis) []string {
	const shown = 8
	var lines []string
	for _, s := range a.Suspects {
		for _, c := range list.Where(list.First(s.Inside, shown), func(c verdict.InnerCommit) bool { return c.ID != "" }) {
			lines = append(lines, fmt.Sprintf("%s (sources/%s, by %s)%s", titled(c.ID, c.PullRequest, c.Title), c.Repository, short(s.Name()), linkOf(c.For)))
		}
		if more := len(s.Inside) - shown; more > 0 {
			lines = append(lines, fmt.Sprintf("and more by %s, which `ls changes` lists", short(s.Name())))
		}
	}
	return lines
}
