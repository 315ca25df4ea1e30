package bot_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	approver  = "example-approver" // in OWNERS, through an alias and in other letter case
	presubmit = "on-demand"
	first     = 900 // the number of the first pull request
	day       = 24 * time.Hour
)

// A world is a fleet, a GitHub that holds it, and a bot that starts from nothing on every run.
type world struct {
	*fx.Fleet
	t        *testing.T
	github   *fakegithub.Server
	settings bot.Settings
	jobs     []analyser.Job
	bucket   rig.Bucket
	advice   string // of the last run
	explain  func(context.Context, *analyser.Analysis) *analyser.Explanation
}

func newWorld(t *testing.T, identity fakegithub.Identity) *world {
	t.Helper()
	w := &world{Fleet: rig.Fleet(t), t: t, jobs: []analyser.Job{{URL: rig.Address(fx.Nightly)}}}
	w.github, w.bucket = fakegithub.Start(t, fx.Repository, w.Clone, identity), rig.Bucket{Folder: prow.Folder(w.Results)}
	w.github.SetClock(func() time.Time { return w.Now })
	w.settings = bot.Settings{Fork: identity.Fork, PushURL: w.gitURL(fx.Repository), OpenReverts: true, Buckets: []string{fx.Bucket}, Limits: bot.DefaultLimits}
	if identity.Fork != "" {
		w.settings.PushURL = w.gitURL(identity.Fork)
	}
	return w
}

// accused returns a world whose job has failed twice after an operator bump, with nothing done about it yet.
func accused(t *testing.T, identity fakegithub.Identity, failure fx.Outcome) *world {
	t.Helper()
	w := newWorld(t, identity)
	w.Nights(fx.Outcome{State: "success", Symptom: failure.Symptom})
	w.land(fx.BumpOperator)
	w.Nights(failure, failure)
	return w
}

// withRevert returns a world with a ready revert open.
func withRevert(t *testing.T) *world {
	t.Helper()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.expect("PUSH", "POST /pulls", "reviewers", "reviewers")
	return w
}

// withDraft returns a world with a draft open, whose presubmit has been asked for.
func withDraft(t *testing.T) *world {
	t.Helper()
	w := accused(t, fakegithub.MachineUser, fx.Unhealthy)
	w.jobs[0].Presubmit = presubmit
	w.expect("PUSH", "POST /pulls", "reviewers", "reviewers", "comments")
	return w
}

func (w *world) gitURL(repository string) string { return w.github.URL + "/" + repository + ".git" }

func (w *world) land(edits ...fx.Edit) string {
	commit := w.Land("Change", edits...)
	w.github.Git(fx.Repository, "fetch", "--quiet", w.Clone, "main:main")
	return commit
}

func (w *world) merge(number int) {
	w.github.Merge(w.pull(number))
	w.Git("pull", "--quiet", "--ff-only", w.gitURL(fx.Repository), "main")
}

// test runs the presubmit on the first pull request's head, and reports it as Prow does.
func (w *world) test(outcome fx.Outcome) {
	head := w.github.Head(w.pull(first))
	state := strings.Replace(outcome.State, "aborted", "failure", 1)
	w.github.SetStatus(head, "ci/prow/"+presubmit, state, w.Test(first, head, outcome).URL())
}

func (w *world) pull(number int) fakegithub.Pull {
	w.t.Helper()
	for _, p := range w.github.Pulls() {
		if p.Number == number {
			return p
		}
	}
	w.t.Fatalf("there is no pull request %d", number)
	return fakegithub.Pull{}
}

// file returns a file of a pull request's branch.
func (w *world) file(number int, name string) string {
	p := w.pull(number)
	return w.github.Git(p.Repository, "show", p.Branch+":"+name)
}

// try runs the bot as the run command does.
func (w *world) try(ctx context.Context, task bot.Task) (bot.Result, error) {
	repository := gitops.Options{Location: w.gitURL(fx.Repository), CacheDir: filepath.Join(w.t.TempDir(), "cache"), Token: fakegithub.Token, TokenURL: w.github.URL}
	b := bot.Bot{Settings: w.settings, Analyser: rig.Analyser(w.t, w.bucket, repository, w.jobs...), Explain: w.explain}
	if task.AllPulls {
		for _, job := range b.Analyser.Sweep(ctx, w.Now).Jobs {
			if job.Analysis != nil {
				task.Incidents = append(task.Incidents, job.Analysis)
			}
		}
	}
	var err error
	if b.GitHub, err = github.Connect(ctx, w.github.URL+"/api/v3", fakegithub.Token, fx.Repository); err != nil {
		return bot.Result{}, err
	}
	task.Now = w.Now
	return b.Run(ctx, task)
}

var sweep = bot.Task{AllPulls: true, Commands: true, Write: true}

func (w *world) run() []report.ActionResult {
	w.t.Helper()
	result, err := w.try(w.t.Context(), sweep)
	if err != nil {
		w.t.Fatal(err)
	}
	w.advice = strings.Join(slices.Collect(maps.Values(result.Advice)), "\n")
	return result.ActionResults
}

// expect runs the bot and checks that each of its writes holds the text at its
// place. Then it runs again, when nothing is new, and checks that it writes nothing.
func (w *world) expect(writes ...string) {
	w.t.Helper()
	for _, want := range [][]string{writes, nil} {
		w.run()
		if got := w.github.Writes(); !slices.EqualFunc(got, want, strings.Contains) {
			w.t.Fatalf("the writes are %q, want %q", got, want)
		}
		if want == nil {
			return
		}
	}
}

// said checks that the bot's newest comment on a pull request holds each text.
func (w *world) said(number int, texts ...string) {
	w.t.Helper()
	comments := w.github.Comments(number)
	if len(comments) == 0 {
		w.t.Fatalf("the bot has said nothing on %d", number)
	}
	holds(w.t, comments[len(comments)-1], texts...)
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(text, "\u2060", ""), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

var markers = regexp.MustCompile(`<!-- .* -->`)

// outcome describes all that a reader of GitHub would see.
func (w *world) outcome() string {
	var b strings.Builder
	for _, p := range w.github.Pulls() {
		fmt.Fprintf(&b, "%d %s open=%t draft=%t %s\n%s\n%s\n", p.Number, p.Branch, p.Open, p.Draft, w.github.Head(p), p.Body,
			markers.ReplaceAllString(strings.Join(w.github.Comments(p.Number), "\n---\n"), ""))
	}
	return b.String()
}
