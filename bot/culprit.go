package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/report"
)

// culpritFollowUp is how long after its last edit the comment on a culprit is kept
// up to date. Each further failure edits it, so this covers a weekly job.
const culpritFollowUp = 8 * day

// What the comment on a culprit says. Its marker stores this.
const (
	saysCulprit   = "culprit"
	saysCleared   = "cleared"
	saysRecovered = "recovered"
	saysUnsure    = "unsure"
)

// A culprit is a change that has, or is due, the bot's comment on its merged pull
// request: one that the verdict blames, but that reverting pins would not undo.
type culprit struct {
	pull     *pull
	change   gitops.Commit
	analysis *analyser.Analysis
	known    bool
	// fromDumps says that the user's dumps were part of the evidence against it.
	fromDumps bool
}

func culpritKey(commit string) string { return "culprit " + commit }

// blamesWithoutPin reports whether a's culprit is a commit whose fault is not in a pin.
func blamesWithoutPin(a *analyser.Analysis) bool {
	if a.Kind != verdict.Culprit || a.Suspects[0].Kind != verdict.CommitInput {
		return false
	}
	return a.History.Recovery == nil && (a.Failed(verdict.ChangesPin) || a.Failed(verdict.PinLinked))
}

// observeCulprits adds the incidents' culprits to the state, and then those that the bot has lately commented on.
func (o *observer) observeCulprits(ctx context.Context) {
	if !o.OpenReverts {
		return
	}
	for _, in := range o.state.incidents {
		if blamesWithoutPin(in.Analysis) && !in.known {
			if err := o.observeNewCulprit(ctx, in); err != nil {
				o.noteProblem(fmt.Errorf("reading the pull request of %s: %w", in.Suspects[0].Name(), err))
			}
		}
	}
	for _, c := range o.comments {
		m, own := o.markerOf(c)
		if !own || m.Kind != culpritComment || len(m.Commits) == 0 {
			continue
		}
		if o.task.Sweep || slices.ContainsFunc(o.task.Incidents, m.bearsOn) {
			if err := o.observeEarlierCulprit(ctx, c.Number, m); err != nil {
				o.noteProblem(fmt.Errorf("reading the builds behind the comment on pull request %d: %w", c.Number, err))
			}
		}
	}
}

func (o *observer) hasCulprit(commit string) bool {
	return slices.ContainsFunc(o.state.culprits, func(c *culprit) bool { return c.change.ID == commit })
}

func (o *observer) observeNewCulprit(ctx context.Context, in *incident) error {
	suspect := in.Suspects[0]
	if o.hasCulprit(suspect.ID) {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	revert, err := o.revertOf(ctx, suspect.Commits, true)
	if alreadyUndone := revert.Patch == "" && len(revert.Conflicts) == 0; err != nil || alreadyUndone {
		return err
	}
	merged, err := o.mergedPullOf(ctx, suspect.ID)
	if err != nil || merged.Number == 0 {
		return err
	}
	p := o.track(merged)
	if err := o.inspect(ctx, p); err != nil {
		return err
	}
	o.state.culprits = append(o.state.culprits, &culprit{pull: p, change: suspect.Commit(), analysis: in.Analysis, fromDumps: len(o.task.Evidence) > 0})
	return nil
}

func (o *observer) observeEarlierCulprit(ctx context.Context, number int, m marker) error {
	if o.hasCulprit(newest(m.Commits)) {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	p, err := o.lookUp(ctx, number)
	if err != nil || p == nil || !p.hasComment(m.Key) {
		return err
	}
	a, err := o.latestAnalysis(ctx, m, nil)
	if err != nil {
		return err
	}
	if _, err := o.findExperiment(ctx, a.full); err != nil { // its runs may be the evidence
		return err
	}
	if a, err = o.withTrials(ctx, a, nil); err != nil {
		return err
	}
	change, _ := o.changeOnBranch(newest(m.Commits))
	o.state.culprits = append(o.state.culprits, &culprit{pull: p, change: change, analysis: a.public, known: a.known, fromDumps: m.Strong})
	return nil
}

// commentOnCulprit writes the one comment on a culprit, and edits it when the verdict changes.
func (s state) commentOnCulprit(c *culprit) []step {
	says, text := c.verdictNow()
	m := marker{Kind: culpritComment, Commits: []string{c.change.ID}, Strong: c.fromDumps}
	m.Key = culpritKey(c.change.ID)
	m.Says = says
	m.setFailure(c.analysis)
	if says == saysCulprit {
		m.Cited = incidentBuilds(c.analysis)
	}
	earlier, commented := c.pull.comments[m.Key]
	switch {
	case says == "", commented && earlier.covers(m):
		return nil
	case says == saysCulprit && c.known:
		return nil
	case !commented && says != saysCulprit:
		return nil
	}
	action := "tell the author what broke after"
	if commented {
		action = "update the bot's verdict on"
	}
	st := c.pull.step(action, c.pull.comment(m, text))
	if says == saysCulprit {
		st.publishes = c.analysis
	}
	return []step{st}
}

// verdictNow returns what the comment should say, or "" if the evidence is too incomplete to change it.
func (c *culprit) verdictNow() (says string, text report.Document) {
	a := c.analysis
	job := report.Code(a.Build.ShortName(a.Build.Job))
	earlier := report.Say("This comment earlier blamed this pull request for a failure of %s.", job)
	if clearing := clearedBy(a, c.change.ID); clearing != nil {
		return saysCleared, report.Note(report.Say("%s That was wrong. %s", earlier, clearing))
	}
	if b := a.History.Recovery; b != nil {
		return saysRecovered, report.Note(report.Say("%s The job has since recovered: build %s, of %s, got through what was failing. Nothing needs doing.", earlier, report.Link(b.ID, b.URL), b.Day()))
	}
	if a.Kind == verdict.Culprit && accuses(a, c.change.ID) {
		return saysCulprit, report.CulpritComment(a, trialList(a))
	}
	if !isComplete(a) || c.fromDumps {
		return "", report.Document{}
	}
	return saysUnsure, report.Note(report.Say("%s The evidence no longer singles it out. %s", earlier, a.Summary))
}
