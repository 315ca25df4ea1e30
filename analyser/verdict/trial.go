package verdict

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// passingTrials returns the trials that passed with s, and nothing else, reverted.
func (d decision) passingTrials(s Suspect) []history.Run {
	return list.Where(d.Trials, func(r history.Run) bool {
		revertsOthers := slices.ContainsFunc(r.Trial.Reverts, func(commit string) bool { return !slices.Contains(s.Commits, commit) })
		return r.Passed() && s.isRevertedIn(r) && !revertsOthers
	})
}

// mayPassByChance reports whether the failure is known not to strike every build.
func (d decision) mayPassByChance(s Suspect) bool {
	return d.SeenEarlier || d.passInside(s) != nil
}

// proof returns a sentence on the trials that prove s, or "" if they do not.
//
// A pass proves something only beside a failure on a tree that differs by the revert
// alone. If it may be luck, it takes two passes, and a failure of the job since the first.
func (d decision) proof(s Suspect) string {
	passes := d.passingTrials(s)
	if len(passes) == 0 {
		return ""
	}
	pass := passes[0]
	failure := list.Find(slices.Concat(d.Failures, d.Trials), func(r history.Run) bool {
		onSameBase := pass.Position > 0 && r.Position >= pass.Position
		isBranch := r.Trial == nil || len(r.Trial.Reverts) == 0
		return r.FailedAlike() && onSameBase && isBranch
	})
	if failure == nil {
		return ""
	}
	without := fmt.Sprintf("Without the revert, build %s failed alike on %s.", failure.ID, gitops.Short(failure.Commit))
	if !d.mayPassByChance(s) {
		return fmt.Sprintf("With %s reverted, the presubmit's build %s got through what was failing. %s", s.Name(), pass.ID, without)
	}
	failedSince := slices.ContainsFunc(d.Failures, pass.Before)
	if len(passes) < 2 || !failedSince {
		return ""
	}
	return fmt.Sprintf("With %s reverted, the presubmit's builds %s and %s both got through what was failing. %s", s.Name(), pass.ID, passes[1].ID, without)
}

// refutation returns a sentence on a trial that failed alike with the pins of s reverted, or "".
func (d decision) refutation(s Suspect) string {
	trial := list.Find(d.Trials, func(r history.Run) bool { return r.FailedAlike() && s.isRevertedIn(r) })
	if trial == nil || d.proof(s) != "" {
		return ""
	}
	return fmt.Sprintf("The presubmit's build %s has the revert of %s, and failed alike.", trial.ID, s.Name())
}

// wantsTrial reports whether one more pass of the presubmit would count towards a proof of the best suspect.
func (d decision) wantsTrial() bool {
	needed := 1
	if d.mayPassByChance(d.best()) {
		needed = 2
	}
	return len(d.passingTrials(d.best())) < needed
}

// tied returns the commits of the suspects that only an experiment can tell apart,
// oldest first. There are none unless the failure strikes every build.
func (d decision) tied() []Suspect {
	isSteady := d.IsEstablished() && d.Counts.Since.Passed() == 0
	if d.kind != Suspects || !isSteady || d.window == nil {
		return nil
	}
	tied := list.Where(d.ranked, func(s Suspect) bool { return s.Kind == suspect.CommitInput })
	// A weak link is too little to leave the others out.
	if strong := list.Where(tied, func(s Suspect) bool { return s.Link == link.Strong }); len(strong) > 1 {
		tied = strong
	}
	if len(tied) < 2 {
		return nil
	}
	slices.SortFunc(tied, func(a, b Suspect) int { return d.Branch.Position(a.ID) - d.Branch.Position(b.ID) })
	return tied
}

// runsToSettle counts the presubmit runs that bisect n suspects: a baseline, a probe for each halving, and the proof.
func runsToSettle(n int) int {
	if n == 0 {
		return 0
	}
	return bits.Len(uint(n-1)) + 2
}
