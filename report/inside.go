package report

import (
	"path"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// maxInnerCommits is how many of the commits inside a suspect a report lists.
const maxInnerCommits = 3

// bestSuspect returns the first suspect, or the zero value if there is none.
func bestSuspect(a *analyser.Analysis) verdict.Suspect {
	if len(a.Suspects) == 0 {
		return verdict.Suspect{}
	}
	return a.Suspects[0]
}

func isLinked(s verdict.Suspect) bool { return s.Link == link.Strong || s.Link == link.Weak }

// likeliestInside returns a line on a suspect's commits from other repositories, if it is linked and has any:
//
//	#749 brings 47 commits of ledger; the likeliest is ledger#212 Reject stale cursors
func likeliestInside(a *analyser.Analysis, s verdict.Suspect) Line {
	if !isLinked(s) || len(s.Ranges) == 0 {
		return nil
	}
	ranges := list.Map(list.First(s.Ranges, maxInnerCommits), rangeLine)
	subject := Line{suspectName(a, s)}
	if s.Kind == suspect.RepositoryInput {
		subject = Say("The job's checkout")
	}
	line := Say("%s %s", subject, join(ranges, ", and "))
	switch {
	case len(s.Inside) == 0:
		return line
	case s.Inside[0].Link != link.None:
		return Say("%s; the likeliest is %s", line, innerCommitLine(s.Inside[0]))
	case s.Inside[0].Score > 0:
		return Say("%s; none is linked, and the closest in wording is %s", line, innerCommitLine(s.Inside[0]))
	}
	return Say("%s; the failure points to none of them", line)
}

// rangeLine returns "brings 47 commits of ledger", with a link to the page that compares the two ends.
func rangeLine(r suspect.Range) Line {
	repository := path.Base(r.Repository)
	if r.Repository == "" {
		repository = "a private repository"
	}
	commits := Link(prose.Count(r.Commits, "commit")+" of "+repository, r.URL)
	if r.Direction == gitops.Backward {
		return Say("takes out %s", commits)
	}
	return Say("brings %s", commits)
}

func innerCommitLine(c verdict.InnerCommit) Line {
	name := Link(c.Name(), c.URL)
	if c.Title == "" {
		return Line{name}
	}
	return Say("%s %s", name, quoted(c.Title, maxTitle))
}

// broughtIn lists a suspect's ranges of other repositories, the linked commits in them or else the best few, and the source's notes.
func broughtIn(a *analyser.Analysis, s verdict.Suspect) []block {
	var blocks []block
	for _, r := range s.Ranges {
		blocks = append(blocks, Say("It %s.", rangeLine(r)), bareAddress(webAddress(r.URL)))
	}
	var commits bullets
	for _, c := range list.First(s.Inside, maxInnerCommits) {
		if c.Link == link.None && s.Inside[0].Link != link.None {
			break
		}
		line := innerCommitLine(c)
		if c.Author != "" {
			line = Say("%s by %s", line, quoted(c.Author, maxTitle))
		}
		commits = append(commits, item{Line: Say("%s (%s)", line, linkNames[c.Link])})
	}
	blocks = append(blocks, commits.orNothing()...)
	for _, note := range s.Notes {
		blocks = append(blocks, sentence(a, note))
	}
	return blocks
}
