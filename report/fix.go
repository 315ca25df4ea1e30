package report

import (
	"fmt"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// whatFixedIt says what landed between the last failure and the recovery, if that is known.
func whatFixedIt(a *analyser.Analysis, fix *analyser.Fix) Line {
	switch {
	case fix == nil:
		return nil
	case fix.Likely != nil:
		return Say("Probably fixed by %s, which %s.", titledChange(a.Repository, *fix.Likely), sentence(a, fix.Reason))
	case len(fix.Changes) == 0:
		return Say("Nothing that the job deploys changed in between.")
	case a.Kind == verdict.Infrastructure: // whatever landed, the outage may simply have ended
		return nil
	case len(fix.Changes) == 1:
		return Say("The only change in between is %s.", titledChange(a.Repository, fix.Changes[0]))
	}
	changes := compareLink(a.Repository, prose.Count(len(fix.Changes), "change"), fix.Changes[0].Parent, fix.Changes[len(fix.Changes)-1].ID)
	return Say("%s landed in between.", changes)
}

func titledChange(origin analyser.Origin, c gitops.Commit) Line {
	return Say("%s %s", searchableChangeLink(origin, c), quoted(c.Title, maxTitle/2))
}

// fixUnderWay names the open pull request that may fix the failure, if there is one.
func fixUnderWay(a *analyser.Analysis) Line {
	fix := a.FixUnderWay
	if fix == nil {
		return nil
	}
	link := Link(fmt.Sprint("#", fix.Number), fix.URL)
	link.live = link.URL != ""
	return Say("%s %s by %s is open, and may fix it: it %s.", link, quoted(fix.Title, maxTitle/2), quoted(fix.Author, maxTitle), sentence(a, fix.Reason))
}

// earlierFacts tell of what came before the incident and may bear on it: how the failure ended the last time, and a failed teardown.
func earlierFacts(a *analyser.Analysis) facts {
	var fs facts
	if spell := a.Earlier; spell != nil {
		fs.add("Before", Say("It also struck on %s, and then the job passed. %s", dayLink(spell.LastFailure), whatFixedIt(a, spell.Fix)))
	}
	if teardown := a.FailedTeardown; teardown != nil {
		fs.add("Cleanup", Say("The teardown of %s failed, and may have left resources behind: %s", dayLink(teardown.Build), overlookedError(*teardown)))
	}
	return fs
}

func overlookedError(e analyser.OverlookedError) Span {
	return quoted(e.Text, maxErrorInDigest).linkedTo(e.URL)
}
