package incident

import (
	"maps"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// Builds are some runs, each with what it says about the subject's failure. Every list is oldest first.
type Builds struct {
	Subject history.Run
	// Own are the builds of the subject's job, the subject among them.
	Own []history.Run
	// Others holds the builds of each other job.
	Others [][]history.Run
	// Trials are the runs of the bot's own presubmit.
	Trials []history.Run
}

// Judge gives each run its outcome for the subject's failure. runs may hold the subject too.
func Judge(subject history.Run, runs []history.Run) Builds {
	if subject.IsRed() {
		subject.Outcome = history.SameFailure
	}
	b := Builds{Subject: subject}
	jobs := map[string][]history.Run{subject.Job: {subject}}
	for _, r := range runs {
		if r.Is(subject) {
			continue
		}
		r.Outcome = outcomeOf(r, subject)
		if r.Trial != nil {
			b.Trials = append(b.Trials, r)
		} else {
			jobs[r.Job] = append(jobs[r.Job], r)
		}
	}
	slices.SortFunc(b.Trials, history.Compare)
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		job := jobs[name]
		slices.SortFunc(job, history.Compare)
		fillUnreadPasses(job)
		markControls(job)
		if name == subject.Job {
			b.Own = job
		} else {
			b.Others = append(b.Others, job)
		}
	}
	return b
}

func outcomeOf(r, subject history.Run) history.Outcome {
	// What people's unmerged code did says nothing about the branch.
	isUnmerged := r.Presubmit && r.Trial == nil && !subject.Presubmit
	switch {
	case !subject.IsRed():
		return ""
	case isUnmerged:
		return history.Inconclusive
	}
	return r.OutcomeFor(subject)
}

// fillUnreadPasses counts a job's green builds that were not read as passes, if
// the green builds that were read on both sides of them passed the test.
func fillUnreadPasses(job []history.Run) {
	isReadGreen := func(r history.Run) bool { return r.Read && r.IsGreen() }
	var previous *history.Run
	for i, r := range job {
		if isReadGreen(r) {
			previous = &job[i]
		}
		if r.Read || !r.IsGreen() {
			continue
		}
		neighbours := list.Where([]*history.Run{previous, list.Find(job[i:], isReadGreen)}, func(n *history.Run) bool { return n != nil })
		if len(neighbours) > 0 && list.All(neighbours, (*history.Run).Passed) {
			job[i].Outcome = history.PassedTest
		}
	}
}

// markControls finds a job's passes on an older commit than the one on which it began to fail.
func markControls(job []history.Run) {
	failingSince := 0 // a position, while the job is failing
	for i, r := range job {
		switch {
		case r.Presubmit:
		case r.FailedAlike() && failingSince == 0:
			failingSince = r.Position
		case r.Passed() && r.RecordedCommit() && r.Position < failingSince:
			job[i].Outcome = history.Control
		case r.Passed():
			failingSince = 0
		}
	}
}

// Jobs returns the builds of each job, the subject's first.
func (b Builds) Jobs() [][]history.Run { return append([][]history.Run{b.Own}, b.Others...) }

// OfJobsThatFailed returns the builds that ran to their end, of the jobs that have shown the failure, oldest first.
func (b Builds) OfJobsThatFailed() []history.BuildRef {
	var builds []history.BuildRef
	for _, job := range b.Jobs() {
		if !slices.ContainsFunc(job, history.Run.FailedAlike) {
			continue
		}
		for _, r := range job {
			if r.Result.Conclusive() {
				builds = append(builds, r.BuildRef)
			}
		}
	}
	slices.SortStableFunc(builds, func(a, b history.BuildRef) int { return a.Started.Compare(b.Started) })
	return builds
}

// Positions returns where on the branch the builds ran that say something about the failure, in order.
func (b Builds) Positions() []int {
	var positions []int
	for _, r := range slices.Concat(append(b.Jobs(), b.Trials)...) {
		if r.Position > 0 && r.Outcome != history.Inconclusive {
			positions = append(positions, r.Position)
		}
	}
	return list.SortedUnique(positions)
}
