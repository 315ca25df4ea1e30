package bot_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/fakemodel"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/model"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	approver  = "example-approver" // in OWNERS, through an alias and in other letter case
	presubmit = "on-demand"
	first     = 900 // the number of the bot's first pull request
	day       = 24 * time.Hour
)

// A world is a fleet, a GitHub that holds it, and a bot that remembers nothing between runs.
type world struct {
	*fx.Fleet
	t        *testing.T
	github   *fakegithub.Server
	token    string
	settings plan.Settings
	jobs     []history.Job
	bucket   rig.Bucket
	model    *fakemodel.Server // may be nil

	// Runs share the sweep until a commit or a build is added, and the repository until
	// a commit is, since those take most of a run's time.
	mu         sync.Mutex
	analyser   *analyser.Analyser
	incidents  []*analyser.Analysis
	unread     error
	madeAt     time.Time
	repository func(context.Context) (*analyser.Repository, error)
}

func newWorld(t *testing.T, identity fakegithub.Identity) *world {
	t.Helper()
	w := &world{Fleet: rig.Fleet(t), t: t, token: fakegithub.Token, jobs: []history.Job{{URL: rig.Address(fx.Nightly)}}}
	w.bucket = rig.Bucket{Folder: prow.Folder(w.Results)}
	w.github = fakegithub.Start(t, fx.Repository, w.Clone, identity)
	w.github.SetClock(func() time.Time { return w.Now })
	w.settings = plan.Settings{Fork: identity.Fork, PushURL: w.gitURL(fx.Repository), OpenReverts: true, Buckets: []string{fx.Bucket}, Limits: plan.DefaultLimits}
	if identity.Fork != "" {
		w.settings.PushURL = w.gitURL(identity.Fork)
	}
	return w
}

// accused returns a world whose job has failed twice after #501 bumped the operator, with nothing done about it yet.
func accused(t *testing.T, identity fakegithub.Identity, failure fx.Outcome) *world {
	t.Helper()
	w := newWorld(t, identity)
	pass := fx.Outcome{State: "success", Symptom: failure.Symptom}
	w.Nights(pass, pass, pass)
	w.land(fx.BumpOperator)
	w.Nights(failure, failure)
	return w
}

// withRevert returns a world with a draft revert open.
func withRevert(t *testing.T) *world {
	t.Helper()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.run()
	w.github.Writes()
	return w
}

func (w *world) gitURL(repository string) string { return w.github.URL + "/" + repository + ".git" }

// land merges a pull request by "the-author".
func (w *world) land(edits ...fx.Edit) {
	commit := w.Land("Change", edits...)
	w.publish("main")
	number := 501 + len(slices.DeleteFunc(w.github.Pulls(), func(p fakegithub.Pull) bool { return p.Author != "the-author" }))
	w.github.Add(fakegithub.Pull{Number: number, Author: "the-author", MergeCommit: commit})
}

// publish force-pushes a branch of the fleet's clone to GitHub.
func (w *world) publish(branch string) {
	w.github.Git(fx.Repository, "fetch", "--quiet", w.Clone, "+"+branch+":"+branch)
	w.repository = nil
}

// propose opens a person's pull request with a number.
func (w *world) propose(number int, title string, edits ...fx.Edit) {
	branch := fmt.Sprint("change-", number)
	w.Git("checkout", "--quiet", "-b", branch)
	w.Land(title, edits...)
	w.Git("checkout", "--quiet", "main")
	w.publish(branch)
	w.github.Add(fakegithub.Pull{Number: number, Title: title, Author: "a-developer", Branch: branch, Open: true})
}

func (w *world) merge(number int) {
	w.github.Merge(w.pull(number))
	w.repository = nil
	w.Git("pull", "--quiet", "--ff-only", w.github.Dir(fx.Repository), "main")
}

// test runs the presubmit on a pull request's head, and reports it as Prow does.
func (w *world) test(number int, outcome fx.Outcome) fx.Build {
	head := w.github.Head(w.pull(number))
	build := w.Test(number, head, outcome)
	w.github.SetStatus(head, "ci/prow/"+presubmit, strings.Replace(outcome.State, "aborted", "failure", 1), build.URL())
	return build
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

// file returns a file of the branch of the bot's first pull request.
func (w *world) file(name string) string {
	p := w.pull(first)
	return w.github.Git(p.Repository, "show", p.Branch+":"+name)
}

// sweep returns an analyser of the world as it is now, and the incidents that it finds.
func (w *world) sweep() (*analyser.Analyser, []*analyser.Analysis) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.madeAt.Equal(w.Now) { // every commit and build moves the clock
		w.madeAt = w.Now
		w.analyser = rig.Analyser(w.t, w.bucket, gitops.Options{Location: w.github.Dir(fx.Repository), Branch: "main", Token: fakegithub.Token, TokenURL: w.github.URL}, w.jobs...)
		if w.repository == nil {
			w.repository = w.analyser.Repository
		}
		w.analyser.Repository = w.repository
		w.incidents = nil
		digest := overview.Sweep(w.t.Context(), w.analyser, w.Now)
		w.unread = digest.Problems().Err()
		for _, job := range digest.Jobs {
			w.incidents = append(w.incidents, job.Analyses...)
		}
	}
	return w.analyser, w.incidents
}

// connect returns a bot, and the incidents as the run command would give them to it.
func (w *world) connect(ctx context.Context) (*bot.Bot, []*analyser.Analysis, error) {
	client, err := github.Connect(ctx, w.github.URL+"/api/v3", w.token, fx.Repository)
	if err != nil {
		return nil, nil, err
	}
	analyser, incidents := w.sweep()
	b := &bot.Bot{Settings: w.settings, GitHub: client, Analyser: analyser}
	if w.model != nil {
		client := model.New(model.Config{Name: "any"}, model.Endpoints{OpenAI: model.Endpoint{URL: w.model.URL}})
		b.Investigator = &investigate.Investigator{Model: client, MaxSteps: 3, Limit: 3, Privacy: analyser.Privacy, Progress: func(string) {}}
	}
	return b, incidents, nil
}

// try runs the bot. A task that sweeps is given the incidents.
func (w *world) try(ctx context.Context, task bot.Task) (bot.Result, error) {
	b, incidents, err := w.connect(ctx)
	if err != nil {
		return bot.Result{}, err
	}
	if task.Sweep {
		task.Incidents = incidents
	}
	task.Now = w.Now
	return b.Run(ctx, task)
}

var sweep = bot.Task{Sweep: true, Commands: true, Write: true}

func (w *world) run() bot.Result {
	w.t.Helper()
	result, err := w.try(w.t.Context(), sweep)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

// The writes of common steps, as parts of what fakegithub records.
var (
	opening    = []string{"PUSH", "POST /pulls", "reviewers", "reviewers", "reviewers", "PATCH /pulls"}
	withdrawal = []string{"PATCH /pulls", "comments", "PATCH /pulls"}
)

// expect runs the bot and checks that each of its writes holds the text at its
// place. If there were any, it checks that a second run writes nothing.
func (w *world) expect(writes ...string) {
	w.t.Helper()
	w.run()
	if got := w.github.Writes(); !slices.EqualFunc(got, writes, strings.Contains) {
		w.t.Fatalf("the writes are %q, want %q", got, writes)
	}
	if len(writes) > 0 {
		w.expect()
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

// visible describes all that a reader of GitHub would see.
func (w *world) visible() string {
	var b strings.Builder
	for _, p := range w.github.Pulls() {
		fmt.Fprintf(&b, "%d %s %q open=%t draft=%t %s %q %q\n%s\n%s\n", p.Number, p.Branch, p.Title, p.Open, p.Draft, w.github.Head(p), p.Labels, p.Reviewers, p.Body,
			markers.ReplaceAllString(strings.Join(w.github.Comments(p.Number), "\n---\n"), ""))
	}
	return b.String()
}
