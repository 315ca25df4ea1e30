package report

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

const (
	// maxListed is how many suspects, other inputs or cleared changes a report lists. The JSON has all.
	maxListed = 10
	// detailedSuspects is how many may come with their evidence. The rest get a line each.
	detailedSuspects = 4
	// maxReasons is how many of a suspect's links are quoted.
	maxReasons = 3
)

var linkNames = map[link.Strength]string{link.Strong: "strong link", link.Weak: "weak link", link.None: "nothing points to it"}

// isBystander reports whether a suspect is an input outside the repository that moved, with nothing pointing to it.
func isBystander(s verdict.Suspect) bool {
	return s.Kind != suspect.CommitInput && s.Link == link.None && s.Diagnosed == ""
}

// standing says in a few words what points to a suspect.
func standing(s verdict.Suspect) string {
	switch {
	case s.Diagnosed == "":
		return linkNames[s.Link]
	case s.Link == link.None:
		return "the model blames it"
	}
	return linkNames[s.Link] + ", and the model blames it"
}

// suspects lists all but the bystanders. The first comes with its evidence, and so do a few that are as strongly linked.
func suspects(a *analyser.Analysis, all []verdict.Suspect) []block {
	listed := list.Where(all, func(s verdict.Suspect) bool { return !isBystander(s) })
	var items bullets
	shown := map[link.Quote]bool{}
	for i, s := range list.First(listed, maxListed) {
		entry := item{Line: Say("%s (%s)", suspectLine(a, s), standing(s))}
		isRival := i < detailedSuspects && isLinked(s) && s.Link == listed[0].Link
		if i == 0 || isRival {
			entry.Below = slices.Concat(contents(a, s), evidence(a, s, shown))
		}
		items = append(items, entry)
	}
	return withRest(items, len(listed)).orNothing()
}

// bystanders gives a line to each input that moved, with nothing pointing to it.
func bystanders(a *analyser.Analysis) []block {
	moved := list.Where(a.Suspects, isBystander)
	var items bullets
	for _, s := range list.First(moved, maxListed) {
		line := suspectLine(a, s)
		if len(s.Ranges) > 0 {
			line = Say("%s, %s", line, Link(prose.Count(s.Ranges[0].Commits, "commit"), s.Ranges[0].URL))
		}
		items = append(items, item{Line: line})
	}
	return withRest(items, len(moved)).orNothing()
}

// suspectName names a suspect of any kind, as a link where there is one.
func suspectName(a *analyser.Analysis, s verdict.Suspect) Span {
	if s.Kind == suspect.CommitInput {
		return changeLink(a.Repository, s.Commit())
	}
	return Link(s.Name(), s.URL)
}

// suspectLine describes a commit as [changeLine] does, and any other input by its two versions.
func suspectLine(a *analyser.Analysis, s verdict.Suspect) Line {
	if s.Kind == suspect.CommitInput {
		return changeLine(a.Repository, s.Commit())
	}
	name := suspectName(a, s)
	name.Strong = true
	if s.Before == "" && s.After == "" {
		return Line{name}
	}
	return Say("%s %s → %s", name, inputVersion(s.Kind, s.Before), inputVersion(s.Kind, s.After))
}

func inputVersion(kind suspect.InputKind, version string) Span {
	if kind == suspect.RepositoryInput {
		return Code(gitops.Short(version))
	}
	return Code(prose.ShortDigests(version))
}

// changeLine names a landed change with its title, its author and when it landed.
func changeLine(origin analyser.Origin, c gitops.Commit) Line {
	name := changeLink(origin, c)
	name.Strong = true
	return Say("%s %s by %s, landed %s", name, quoted(c.Title, maxTitle), quoted(c.Author, maxTitle), Link(c.Landed.UTC().Format("2 Jan 15:04 UTC"), origin.CommitLink(c.ID)))
}

// contents tells what a suspect changed, and what it brings from other repositories.
func contents(a *analyser.Analysis, s verdict.Suspect) []block {
	var blocks []block
	if n := len(s.Commits); n > 1 {
		blocks = append(blocks, Say("It is the last of %s changes to the same version, from %s on.", n, commitLink(a.Repository, s.Commits[0])))
	}
	if len(s.Later) > 0 {
		bumps := list.Map(s.Later, func(c gitops.Commit) Line { return Line{changeLink(a.Repository, c)} })
		blocks = append(blocks, Say("It has been bumped again since, by %s, and the job failed alike.", join(bumps, ", ")))
	}
	blocks = append(blocks, pinMoves(s.Pins)...)
	if s.Kind == suspect.CommitInput && len(s.Pins) == 0 {
		blocks = append(blocks, Say("It changes no image or version. It edits %s.", Code(prose.List(s.Files))))
	}
	return append(blocks, broughtIn(a, s)...)
}

// evidence gives what speaks for a suspect and what speaks against it.
func evidence(a *analyser.Analysis, s verdict.Suspect, shown map[link.Quote]bool) []block {
	var items bullets
	for _, reason := range list.First(s.For, maxReasons) {
		items = append(items, item{
			Line:  Say("%s %s", strong("For:"), sentence(a, reason.Text)),
			Below: reasonQuotes(a, reason, editAddress(a, s, reason), shown),
		})
	}
	for _, against := range s.Against {
		items = append(items, item{Line: Say("%s %s", strong("Against:"), sentence(a, against))})
	}
	return items.orNothing()
}

// editAddress returns the page of the commit that holds the edit which a reason quotes.
func editAddress(a *analyser.Analysis, s verdict.Suspect, reason link.Reason) string {
	for _, inner := range s.Inside {
		if slices.ContainsFunc(inner.For, func(r link.Reason) bool { return r.Diff == reason.Diff }) {
			return inner.URL
		}
	}
	if s.Kind == suspect.CommitInput {
		return a.Repository.CommitLink(s.ID)
	}
	return s.URL
}

// reasonQuotes sets a reason's log line above its edit. It records the log line in
// shown, and only points to one that is there already.
func reasonQuotes(a *analyser.Analysis, reason link.Reason, editAddress string, shown map[link.Quote]bool) []block {
	var blocks []block
	if log := reason.Log; shown[log] {
		blocks = append(blocks, excerpt{Source: Say("%s, as above", fileLink(a, log.Path, log.Line))})
	} else if log.Text != "" {
		shown[log] = true
		blocks = append(blocks, excerpt{Source: fileLink(a, log.Path, log.Line), Text: log.Text})
	}
	if edit := reason.Diff; edit.Path != "" {
		blocks = append(blocks, excerpt{Source: Line{Link(position(edit.Path, edit.Line), editAddress)}, Text: prose.ShortDigests(edit.Text)})
	}
	return blocks
}

func clearedChanges(a *analyser.Analysis) []block {
	var items bullets
	for _, c := range list.First(a.Cleared, maxListed) {
		why := Say("%s (%s)", sentence(a, c.Reason), Link(c.By.ID, c.By.URL))
		items = append(items, item{Tone: good, Line: changeLine(a.Repository, c.Commit), Below: append(pinMoves(c.Pins), why)})
	}
	return withRest(items, len(a.Cleared)).orNothing()
}

// presubmitEvidence gives what the answer on a presubmit rests on: the pull request's edits, or other builds.
func presubmitEvidence(a *analyser.Analysis) []block {
	var items bullets
	shown := map[link.Quote]bool{}
	for _, reason := range list.First(a.Presubmit.For, maxReasons) {
		items = append(items, item{Line: sentence(a, reason.Text), Below: reasonQuotes(a, reason, a.Repository.CommitLink(a.Build.PullHead), shown)})
	}
	return append(items, failedBuilds(a, a.Presubmit.Builds)...).orNothing()
}
