package plan

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/report"
)

// The keys of the comments on a merged revert.
const (
	OutcomeKey = "outcome"
	putBackKey = "put back"
)

// A PutBack is a change that restored a bad version after its revert had merged, as an image updater does.
type PutBack struct {
	Change   gitops.Commit
	Pin      gitops.PinChange
	Position int
}

// reportAfterMerge tells once how the job did with a merged revert, and once if the revert was undone.
func reportAfterMerge(p *Pull) []Step {
	var steps []Step
	if text := outcomeOfMerge(p); text != nil && !p.HasComment(OutcomeKey) {
		steps = append(steps, p.step("report how the job did after", p.comment(commentMarker(OutcomeKey), report.Note(text))))
	}
	if back := p.PutBack; back != nil && !p.HasComment(putBackKey) {
		text := report.Note(
			report.Say("This revert has been undone: %s, by %s, put %s back in %s.",
				report.Reference(back.Change), report.Code(back.Change.Author), report.Code(back.Pin.After), report.Code(back.Pin.File)),
			report.Say("The bot treats that as a new change. If an updater made it, tell the updater to skip this version, or it will undo the next revert too."))
		steps = append(steps, p.step("say that "+back.Change.Name()+" has undone", p.comment(commentMarker(putBackKey), text)))
	}
	return steps
}

// outcomeOfMerge describes the first build that held the revert and passed or failed alike. It is nil if there is none.
func outcomeOfMerge(p *Pull) report.Line {
	if p.Analysis == nil || p.MergePosition == 0 {
		return nil
	}
	for _, b := range p.Analysis.History.Builds {
		undone := p.PutBack != nil && b.Position >= p.PutBack.Position
		if b.Position < p.MergePosition || undone {
			continue
		}
		switch b.Outcome {
		case history.PassedTest:
			return report.Say("The job has recovered: build %s, of %s, holds this revert and got through what was failing.", report.Link(b.ID, b.URL), b.Day())
		case history.SameFailure:
			if own := SuspectWith(p.Analysis, p.SuspectID()); own != nil && slices.Contains(own.LaterIDs(), p.MergeCommit) {
				return nil // the pin was bumped again before any build had tested the old version
			}
			doubt := "The change may have been innocent."
			if p.Marker.isOneComponent() {
				doubt = "The rest of the change is still in place."
			}
			return report.Say("This revert did not help: build %s, of %s, holds it and failed alike. %s", report.Link(b.ID, b.URL), b.Day(), doubt)
		}
	}
	return nil
}
