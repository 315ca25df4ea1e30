package bot

import (
	"context"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/report"
)

// The keys of the comments on a merged revert.
const (
	outcomeKey = "outcome"
	putBackKey = "put back"
)

// A putBack is a change that restored a bad version after its revert had merged, as an image updater does.
type putBack struct {
	change   gitops.Commit
	pin      gitops.PinChange
	position int
}

// findPutBack returns the first change that undid a merged revert, or nil.
func (o *observer) findPutBack(ctx context.Context, p *pull) (*putBack, error) {
	first, merge := o.mainline.Position(p.marker.Commits[0]), o.mainline.Position(p.MergeCommit)
	if first == 0 || merge == 0 {
		return nil, nil
	}
	changes, err := o.repo.Changes(ctx, o.mainline.Commit(first).Parent, o.repo.Tip())
	if err != nil {
		return nil, err
	}
	var reverted []gitops.PinChange
	for _, change := range changes {
		if slices.Contains(p.marker.Commits, change.ID) {
			reverted = append(reverted, change.Pins...)
		}
		position := o.mainline.Position(change.ID)
		if position <= merge {
			continue
		}
		for _, pin := range change.Pins {
			sameAsReverted := func(bad gitops.PinChange) bool {
				return bad.Place == pin.Place && bad.File == pin.File && bad.After == pin.After
			}
			if slices.ContainsFunc(reverted, sameAsReverted) {
				return &putBack{change: change.Commit, pin: pin, position: position}, nil
			}
		}
	}
	return nil, nil
}

// reportAfterMerge tells once how the job did with a merged revert, and once if the revert was undone.
func reportAfterMerge(p *pull) []step {
	var steps []step
	if text := outcomeOfMerge(p); text != nil && !p.hasComment(outcomeKey) {
		steps = append(steps, p.step("report how the job did after", p.comment(commentMarker(outcomeKey), report.Note(text))))
	}
	if back := p.putBack; back != nil && !p.hasComment(putBackKey) {
		text := report.Note(
			report.Say("This revert has been undone: %s, by %s, put %s back in %s.",
				report.Reference(back.change), report.Code(back.change.Author), report.Code(back.pin.After), report.Code(back.pin.File)),
			report.Say("The bot treats that as a new change. If an updater made it, tell the updater to skip this version, or it will undo the next revert too."))
		steps = append(steps, p.step("say that "+back.change.Name()+" has undone", p.comment(commentMarker(putBackKey), text)))
	}
	return steps
}

// outcomeOfMerge describes the first build that held the revert and passed or failed alike. It is nil if there is none.
func outcomeOfMerge(p *pull) report.Line {
	if p.analysis == nil || p.mergePosition == 0 {
		return nil
	}
	for _, b := range p.analysis.History.Builds {
		undone := p.putBack != nil && b.Position >= p.putBack.position
		if b.Position < p.mergePosition || undone {
			continue
		}
		switch b.Outcome {
		case verdict.PassedTest:
			return report.Say("The job has recovered: build %s, of %s, holds this revert and got through what was failing.", report.Link(b.ID, b.URL), b.Day())
		case verdict.SameFailure:
			return report.Say("This revert did not help: build %s, of %s, holds it and failed alike. The change may have been innocent.", report.Link(b.ID, b.URL), b.Day())
		}
	}
	return nil
}
