package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// changeLink names a landed change, and leads to its pull request or else its commit.
func changeLink(origin analyser.Origin, c gitops.Commit) Span {
	span := Link(c.Name(), origin.CommitLink(c.ID))
	if c.PullRequest != 0 && span.URL != "" {
		span.markdownURL = span.URL
		span.URL = webAddress(fmt.Sprint(origin.URL, "/pull/", c.PullRequest))
	}
	return span
}

// searchableChangeLink is changeLink without the invisible character in "#501", which would keep a
// search from finding it. GitHub adds no note to a pull request for the text of a link.
func searchableChangeLink(origin analyser.Origin, c gitops.Commit) Span {
	span := changeLink(origin, c)
	span.live = span.URL != ""
	return span
}

func commitLink(origin analyser.Origin, commit string) Span {
	return Link(gitops.Short(commit), origin.CommitLink(commit))
}

// compareLink leads to what differs between two commits.
func compareLink(origin analyser.Origin, text, from, to string) Span {
	if origin.URL == "" {
		return Span{Text: text}
	}
	return Link(text, origin.URL+"/compare/"+from+"..."+to)
}

// addressLink returns a link that a terminal shows as its address, or nothing if there is no address.
func addressLink(text, url string) Line {
	link := Link(text, url)
	if link.URL == "" {
		return nil
	}
	link.printURL = true
	return Line{link}
}

// dayLink names a build by its day.
func dayLink(b history.BuildRef) Span { return Link(b.Day(), b.URL) }

// fileLink points to a line of one of the build's files.
func fileLink(a *analyser.Analysis, path string, line int) Line {
	return Line{Link(position(path, line), lineAddress(a, path, line))}
}

// lineAddress returns the web address of a line of one of the build's files. Prow's page
// can point to a line only in the console log, so a key line leads to its copy there, if it has one.
func lineAddress(a *analyser.Analysis, path string, line int) string {
	if a.Failure == nil || a.Build.URL == "" {
		return a.Link(path, line)
	}
	for _, key := range a.Failure.Lines {
		if key.Path == path && key.Line == line && key.ConsoleLine > 0 {
			return a.Link("build-log.txt", key.ConsoleLine)
		}
	}
	return a.Link(path, line)
}

// position returns "path:line", or the path alone if the line is not known.
func position(path string, line int) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, line)
}

// reference matches what a sentence may call a change, a commit, a build or a pull request:
// "#501", "ledger#212", "ledger@aa273a75", "aa273a75", a build's id, or "https://github.com/org/repo/pull/9".
var reference = regexp.MustCompile(`https?://\S+/pull/\d+\b|[\w./-]*#\d+\b|\b(?:[\w.-]+@)?[0-9a-f]{8,}\b`)

// sentence returns text that the verdict or the bot wrote, with a link for each change,
// commit and pull request of the analysis that it names. No other address becomes a link.
func sentence(a *analyser.Analysis, text string) Line {
	targets := linkTargets(a)
	var line Line
	for _, span := range splitAtBackticks(text) {
		if span.Code {
			line = append(line, span)
			continue
		}
		done := 0
		for _, at := range reference.FindAllStringIndex(span.Text, -1) {
			name := span.Text[at[0]:at[1]]
			if a.Repository.URL != "" && strings.HasPrefix(name, a.Repository.URL+"/pull/") {
				targets[name] = Link(name, name)
			}
			if link, known := targets[name]; known {
				line = append(line, Span{Text: span.Text[done:at[0]]}, link)
				done = at[1]
			}
		}
		line = append(line, Span{Text: span.Text[done:]})
	}
	return line
}

// linkTargets returns a link for each name that an analysis has for a change, a commit or a build.
func linkTargets(a *analyser.Analysis) map[string]Span {
	targets := map[string]Span{}
	addCommit := func(commit string) { targets[gitops.Short(commit)] = commitLink(a.Repository, commit) }
	addChange := func(c gitops.Commit) {
		addCommit(c.ID)
		targets[c.Name()] = changeLink(a.Repository, c)
	}
	for _, b := range a.History.Builds {
		addCommit(b.Commit)
	}
	for _, trial := range a.History.Trials {
		targets[trial.ID] = Link(trial.ID, trial.URL)
	}
	for _, b := range a.History.Failures {
		targets[b.ID] = Link(b.ID, b.URL)
	}
	if a.Window != nil {
		for _, c := range a.Window.Changes {
			addChange(c)
		}
	}
	for _, c := range a.Cleared {
		addChange(c.Commit)
	}
	for _, s := range a.Suspects {
		if s.Kind == suspect.CommitInput {
			addChange(s.Commit())
		}
		for _, inner := range s.Inside {
			targets[inner.Name()] = Link(inner.Name(), inner.URL)
		}
	}
	return targets
}

// dayLayout is how reports write a day.
const dayLayout = "Mon 2 Jan"
