// Package analyser gathers the evidence about a build and asks for the verdict.
//
// Gathering is all the I/O of an analysis. It reads, in this order, the build, its
// job's history, the other jobs' histories, and whatever each source says changed
// between the last pass and the first failure. Package verdict then decides.
//
// A request gives the time as of which to look, so a backtest is a loop over the
// code that runs every night:
//
//	analysis, err := a.Analyse(ctx, Request{Target: "gs://bucket/logs/nightly", Now: time.Now()})
package analyser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// DefaultLookback is how many builds before a failure are read, at most.
const DefaultLookback = 50

// A Job is a Prow job that the team watches.
type Job struct {
	URL string `yaml:"url"`
	// Formerly holds its addresses from before it was renamed or moved.
	Formerly []string `yaml:"formerly"`
	// Paths are the globs of what it deploys; none means everything.
	Paths []string `yaml:"paths"`
	// Presubmit names the presubmit that can test a revert.
	Presubmit string `yaml:"presubmit"`
	// Standing says that it tests a long-lived environment, which need not run the job's commit.
	Standing bool `yaml:"standing"`
}

// Addresses returns the job's present address, and then its former ones.
func (j Job) Addresses() []string { return append([]string{j.URL}, j.Formerly...) }

// A Repository is the GitOps repository. Name and URL are empty if they are not known.
type Repository struct {
	*gitops.Repo
	Name string
	URL  string // of its web pages
}

// An Analyser analyses builds. It remembers what it has read, so make one for
// each run. It is safe for concurrent use, and must not be copied.
type Analyser struct {
	Prow      *prow.Client
	Scanner   *scan.Scanner
	Knowledge *conditions.Knowledge
	Jobs      []Job
	Lookback  int
	// PublishPrivate makes [Analysis.Public] keep everything.
	PublishPrivate bool

	// Repository opens the repository that the user named. It is nil if there is none.
	Repository func(context.Context) (*Repository, error)
	// Discover opens the one that a build names instead. It may be nil.
	Discover func(ctx context.Context, name, branch string) (*Repository, error)
	// Sources supplies the suspects that are no commits of that repository. It may be nil.
	Sources *sources.Finder
	// Progress is told of each lengthy step. It may be nil.
	Progress func(doing string)

	memo sync.Map
}

// A Request says what to analyse.
type Request struct {
	// Target is a build, or a job, whose newest build that ran to its end is meant.
	Target string
	// Evidence are local files, folders and archives with dumps of the build's clusters.
	Evidence []string
	// Trials are the runs of the bot's own presubmit that bear on the build's failure.
	Trials []Trial
	Now    time.Time

	// replay hides whatever had not finished or landed by Now.
	replay bool
	// alone leaves out the repository and the other jobs.
	alone bool
}

// A Trial is a run of the bot's own presubmit.
type Trial = verdict.Trial

// Analyse explains one build. What could be read only in part is in [Analysis.Problems].
func (a *Analyser) Analyse(ctx context.Context, r Request) (*Analysis, error) {
	g := &gathering{Analyser: a, Request: r}
	for _, step := range []func(context.Context) error{g.readSubject, g.readOwnJob, g.readOtherJobs, g.readTrials, g.readRepository, g.readSuspects} {
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return nil, err
		}
	}
	if g.failed() {
		g.subject.Record.Failure.LogFeatures()
	}
	g.evidence.Findings = append(g.Knowledge.Findings(g.subject.Timelines), g.evidence.Findings...)
	return g.analysis(verdict.Decide(g.evidence)), nil
}

// A gathering is one analysis under way.
type gathering struct {
	*Analyser
	Request

	job        series
	ownHistory history
	// subject and others are the gathering's own copies.
	subject run
	others  []run
	// dumps is what the subject's cluster dumps and the user's evidence hold.
	dumps scan.Contents

	repository *Repository
	evidence   verdict.Evidence
	problems   []string
}

func (g *gathering) failed() bool { return g.subject.Result == prow.Failure }

// note records what could not be read, without stopping the analysis.
func (g *gathering) note(err error) {
	if !slices.Contains(g.problems, err.Error()) {
		g.problems = append(g.problems, err.Error())
	}
}

// noteUnread records builds that could not be read. Unless that is for good, one of them may yet clear a change.
func (g *gathering) noteUnread(errs ...error) {
	for _, err := range errs {
		g.note(err)
		if !isLasting(err) {
			g.evidence.Unread++
		}
	}
}

// isLasting reports whether trying again would not help: the job has no builds, or its bucket is closed.
func isLasting(err error) bool {
	return errors.Is(err, prow.ErrNoBuilds) || errors.Is(err, prow.ErrAddress) || errors.Is(err, fs.ErrPermission)
}

func (a *Analyser) progress(format string, args ...any) {
	if a.Progress != nil {
		a.Progress(fmt.Sprintf(format, args...))
	}
}

func (a *Analyser) lookback() int { return cmp.Or(a.Lookback, DefaultLookback) }

// remember calls read once for each key. An interruption is not remembered.
func remember[T any](a *Analyser, key any, read func() (T, error)) (T, error) {
	once, _ := a.memo.LoadOrStore(key, sync.OnceValues(read))
	value, err := once.(func() (T, error))()
	if errors.Is(err, context.Canceled) {
		a.memo.Delete(key)
	}
	return value, err
}
