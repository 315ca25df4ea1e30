// Package analyser gathers the evidence about a build and asks for the verdict.
//
// Gathering is all the I/O of an analysis: the build, its job's history, the other
// jobs' recent builds, and what landed meanwhile. It takes the time as of which to
// look, so that a backtest is a loop over the code that runs every night.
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

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/scan"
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
	Now      time.Time

	// replay hides whatever had not finished or landed by Now.
	replay bool
	// alone leaves out the repository and the other jobs.
	alone bool
}

// Analyse explains one build. What could be read only in part is in [Analysis.Problems].
func (a *Analyser) Analyse(ctx context.Context, r Request) (*Analysis, error) {
	g := &gathering{Analyser: a, Request: r}
	if err := g.findSubject(ctx); err != nil {
		return nil, err
	}
	if err := g.readHistory(ctx); err != nil {
		return nil, err
	}
	if g.subject.Result == prow.Failure && !g.subject.Presubmit && !r.alone {
		g.readOtherJobs(ctx)
	}
	if err := g.judge(ctx); err != nil {
		return nil, err
	}
	if err := g.readRepository(ctx); err != nil {
		return nil, err
	}
	v := verdict.Weigh(g.evidence)
	var revert gitops.Revert
	if len(v.Suspects) > 0 && len(v.Suspects[0].Pins) > 0 {
		var err error
		if revert, err = g.repository.Revert(ctx, g.tip, v.Suspects[0].Commits...); err != nil {
			return nil, fmt.Errorf("preparing the revert: %w", err)
		}
	}
	return g.analysis(v.Act(revert), revert), ctx.Err()
}

// A gathering is one analysis under way.
type gathering struct {
	*Analyser
	Request

	job     series
	subject *run
	others  []*run

	repository *Repository
	tip        string
	evidence   verdict.Evidence

	mu       sync.Mutex
	problems []string
}

// note records what could not be read, without stopping the analysis.
func (g *gathering) note(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.problems = append(g.problems, err.Error())
	slices.Sort(g.problems)
	g.problems = slices.Compact(g.problems)
}

// noteUnread records builds that could not be read. Unless that is for good, one of them may yet clear a change.
func (g *gathering) noteUnread(err error) {
	g.note(err)
	g.mu.Lock()
	defer g.mu.Unlock()
	if !errors.Is(err, prow.ErrNoBuilds) && !errors.Is(err, prow.ErrAddress) && !errors.Is(err, fs.ErrPermission) {
		g.evidence.Unread++
	}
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
