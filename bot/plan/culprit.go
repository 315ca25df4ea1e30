package plan

import (
	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/report"
)

// What the comment on a culprit says. Its marker stores this.
const (
	saysCulprit   = "culprit"
	saysCleared   = "cleared"
	saysRecovered = "recovered"
	saysUnsure    = "unsure"
)

// A Culprit is a change that has, or is due, the bot's comment on its merged pull
// request: one that the verdict blames, but that reverting pins would not undo.
type Culprit struct {
	Pull     *Pull
	Change   gitops.Commit
	Analysis *analyser.Analysis
	Known    bool
	// FromDumps says that the user's dumps were part of the evidence against it.
	FromDumps bool
}

func culpritKey(commit string) string { return "culprit " + commit }

// commentOnCulprit writes the one comment on a culprit, and edits it when the verdict changes.
func (s State) commentOnCulprit(c *Culprit) []Step {
	says, text := c.verdictNow()
	m := Marker{Kind: CulpritComment, Commits: []string{c.Change.ID}, FromDumps: c.FromDumps}
	m.Key = culpritKey(c.Change.ID)
	m.Says = says
	m.setFailure(c.Analysis)
	if says == saysCulprit {
		m.Cited = incidentBuilds(c.Analysis)
	}
	earlier, commented := c.Pull.Comments[m.Key]
	switch {
	case says == "", commented && earlier.Covers(m):
		return nil
	case says == saysCulprit && c.Known:
		return nil
	case !commented && says != saysCulprit:
		return nil
	}
	action := "tell the author what broke after"
	if commented {
		action = "update the bot's verdict on"
	}
	return []Step{c.Pull.step(action, c.Pull.comment(m, text))}
}

// verdictNow returns what the comment should say, or "" if the evidence is too incomplete to change it.
func (c *Culprit) verdictNow() (says string, text report.Document) {
	a := c.Analysis
	job := report.Code(a.Build.ShortName(a.Build.Job))
	earlier := report.Say("This comment earlier blamed this pull request for a failure of %s.", job)
	if clearing := clearedBy(a, c.Change.ID); clearing != nil {
		return saysCleared, report.Note(report.Say("%s That was wrong. %s", earlier, clearing))
	}
	if b := a.History.Recovery; b != nil {
		return saysRecovered, report.Note(report.Say("%s The job has since recovered: build %s, of %s, got through what was failing. Nothing needs doing.", earlier, report.Link(b.ID, b.URL), b.Day()))
	}
	if a.Kind == verdict.Culprit && Accuses(a, c.Change.ID) && Blamed(a, c.Change).ID == c.Change.ID {
		return saysCulprit, report.CulpritComment(a, trialList(a))
	}
	if !isComplete(a) || c.FromDumps {
		return "", report.Document{}
	}
	return saysUnsure, report.Note(report.Say("%s The evidence no longer singles it out. %s", earlier, a.Summary))
}
