// Package analyser takes one build through the stages in its folders, and returns the [Analysis]:
//
//	read       a build's files to a record
//	history    a job to signed runs
//	incident   runs to one spell of a failure
//	suspect    its window to what changed
//	link       a change to what ties it to the failure
//	verdict    all of that to an answer
//
// A request gives the time as of which to look, so a backtest is a loop over the
// code that runs every night:
//
//	analysis, err := a.Analyse(ctx, Request{Target: "gs://bucket/logs/nightly", Now: time.Now()})
package analyser

import (
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/memo"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// An Analyser analyses builds. It remembers what it has read, so make one for
// each run. It is safe for concurrent use, and must not be copied.
type Analyser struct {
	history.Reader
	// Privacy says where private text may go. An analysis holds all of it, and leaves through [privacy.For].
	Privacy privacy.Policy

	// Repository opens the repository that the user named. It is nil if there is none.
	Repository func(context.Context) (*Repository, error)
	// Discover opens the one that a build names instead. It may be nil.
	Discover func(ctx context.Context, name, branch string) (*Repository, error)
	// Sources supplies the suspects that are no commits of that repository. It may be nil.
	Sources *sources.Finder

	dumps       memo.Map[string, scan.Contents]   // by a build's location
	deployments memo.Map[string, link.Deployment] // by commit
	reverts     memo.Map[string, gitops.Revert]   // by the tip and the commits
}

// A Request says what to analyse.
type Request struct {
	// Target is a build, or a job, whose newest build that ran to its end is meant.
	Target string
	// Test chooses one of the build's failed tests. By default the newest failure is meant.
	Test string
	// Evidence are local files, folders and archives with dumps of the build's clusters.
	Evidence []string
	// Trials are the runs of the bot's own presubmit that bear on the build's failure.
	Trials []history.Trial
	Now    time.Time
	// Replay hides whatever had not finished or landed by Now.
	Replay bool

	// alone leaves out the repository and the other jobs.
	alone bool
}

// asOf returns the time after which builds are hidden, or zero if none are.
func (r Request) asOf() time.Time {
	if r.Replay {
		return r.Now
	}
	return time.Time{}
}

// Analyse explains one build. What could be read only in part is in [Analysis.Problems].
func (a *Analyser) Analyse(ctx context.Context, r Request) (*Analysis, error) {
	s, err := a.readSituation(ctx, r)
	if err != nil {
		return nil, err
	}
	return a.analyse(ctx, r, s)
}

// A situation is the result of the stages up to the incident.
type situation struct {
	dumps     dumpSet
	builds    buildSet
	branch    branch
	incidents []incident.Incident
}

func (a *Analyser) readSituation(ctx context.Context, r Request) (s situation, err error) {
	subject, err := a.Find(ctx, r.Target, r.Now)
	if err != nil {
		return s, err
	}
	if s.dumps, err = a.readDumps(ctx, subject, r.Evidence); err != nil {
		return s, err
	}
	unplaced := a.readBuilds(ctx, r, subject, s.dumps.Timelines)
	if s.branch, err = a.readBranch(ctx, r, subject); err != nil {
		return s, err
	}
	s.builds = unplaced.placedOn(s.branch)
	s.incidents, err = a.findIncidents(ctx, s.branch, s.builds)
	return s, err
}

// analyse runs the stages after the incident.
func (a *Analyser) analyse(ctx context.Context, r Request, s situation) (*Analysis, error) {
	dumps, builds, branch, incidents := s.dumps, s.builds, s.branch, s.incidents
	deployment, err := a.readDeployment(ctx, branch, builds.subject)
	if err != nil {
		return nil, err
	}
	matcher := verdict.NewMatcher(incidents[0], dumps.Contents, deployment)
	changes, err := a.readChanges(ctx, r, question{incidents[0], builds, branch, deployment, matcher})
	if err != nil {
		return nil, err
	}
	if builds.subject.IsRed() {
		builds.subject.Record.Failure.LogFeatures()
	}

	evidence := verdict.Evidence{
		Incident:     incidents[0],
		AlsoFailing:  incidents[1:],
		Bounded:      builds.bounded,
		Problems:     unread.Join(builds.problems, dumps.Unread, unread.Of(branch.problem), changes.Unread),
		Findings:     slices.Concat(a.Knowledge.Findings(builds.subject.Timelines), dumps.findings),
		NoRepository: branch.whyUnread,
		Branch:       branch.commits,
		Deployment:   deployment,
		Matcher:      matcher,
		Changes:      changes,
		Presubmit:    builds.subject.Series.Presubmit,
	}
	analysis := a.newAnalysis(r, evidence, builds, branch, dumps)
	analysis.FailedTeardown = a.findFailedTeardown(ctx, builds)
	if analysis.Earlier, err = analysis.findEarlierSpell(ctx); err != nil {
		return nil, err
	}
	return analysis, ctx.Err()
}
