package bot

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// A write is one change on GitHub. Applying it twice is the same as once.
type write interface {
	apply(context.Context, *executor) error
	// text is what it would publish.
	text() report.Document
}

// An executor carries out one step.
type executor struct {
	*observer
	opened string // the address of the pull request that the step opened
}

// errOvertaken stops a step whose grounds have changed since they were observed.
var errOvertaken = errors.New("it changed on GitHub meanwhile")

// ensure writes unless look finds that done. After a failure it looks before it
// writes again, since GitHub may have acted and only the answer been lost.
func ensure(look func() (done bool, _ error), write func() error) error {
	const attempts = 2
	var failure error
	for attempt := 0; ; attempt++ {
		if done, err := look(); done || err != nil {
			return err
		}
		if attempt == attempts || github.Refused(failure) {
			return failure
		}
		if failure = write(); failure == nil {
			return nil
		}
	}
}

// A push puts one commit on a branch. number and expect are the pull request and
// the head that it replaces; both are zero for a new branch.
type push struct {
	branch  string
	revert  gitops.Revert
	message string
	number  int
	expect  string
}

func (w push) text() report.Document { return report.Commit(w.message, w.revert.Patch) }

func (w push) apply(ctx context.Context, e *executor) error {
	// The commit takes the tip's time, so that two runs make the very same one.
	by := gitops.Identity{Name: e.login, Email: e.email(), When: e.mainline[len(e.mainline)-1].Landed}
	commit, err := e.repo.Commit(ctx, w.revert, w.message, by)
	if err != nil {
		return err
	}
	var lease string
	return ensure(func() (bool, error) {
		pulls, err := e.GitHub.PullsFrom(ctx, e.source, w.branch)
		if err != nil {
			return false, err
		}
		head, err := e.repo.FetchBranch(ctx, e.PushURL, w.branch)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		// A branch without a pull request is left over from a run that was cut short.
		switch lease = head.ID; {
		case head.ID == commit:
			return true, nil
		case e.adopted(head):
			return false, errors.New("somebody else has committed to branch " + w.branch)
		case slices.ContainsFunc(pulls, func(p github.Pull) bool { return p.Number != w.number || !p.Open }), w.number != 0 && head.ID != w.expect:
			return false, errOvertaken
		}
		return false, nil
	}, func() error { return e.repo.Push(ctx, e.PushURL, w.branch, commit, lease) })
}

// An open creates a pull request, and calls for its reviewers.
type open struct {
	want     github.Pull
	proposal report.Proposal
}

func (w open) text() report.Document { return report.Titled(w.want.Title, report.PullBody(w.proposal)) }

func (w open) apply(ctx context.Context, e *executor) error {
	return ensure(func() (bool, error) {
		pulls, err := e.GitHub.PullsFrom(ctx, e.source, w.want.Branch)
		if len(pulls) > 0 {
			e.opened = pulls[0].URL
		}
		return len(pulls) > 0, err
	}, func() error {
		created, err := e.GitHub.Create(ctx, w.want)
		if e.opened = created.URL; err == nil {
			w.announce(ctx, e, created.Number)
		}
		return err
	})
}

// announce adds labels and asks for reviews. An account that can only read may do neither, and that is fine.
func (w open) announce(ctx context.Context, e *executor, number int) {
	if len(e.Labels) > 0 {
		_ = e.GitHub.Label(ctx, number, e.Labels)
	}
	const fromOwners = 2
	file := "."
	if len(w.proposal.Revert.Restored) > 0 {
		file = w.proposal.Revert.Restored[0].File
	}
	reviewers := slices.Compact(reviewersOf(ctx, e.repo.Repo, file))
	reviewers = reviewers[:min(len(reviewers), fromOwners)]
	if number := w.proposal.Change.PullRequest; number != 0 {
		if reverted, err := e.GitHub.Pull(ctx, number); err == nil && !containsFold(reviewers, reverted.Author) {
			reviewers = append(reviewers, reverted.Author)
		}
	}
	for _, login := range reviewers {
		_ = e.GitHub.RequestReview(ctx, number, login)
	}
}

// A rewrite replaces a description's marker and, where they are set, the bot's section and the title.
type rewrite struct {
	number      int
	was, marker marker
	title       string
	proposal    *report.Proposal
}

func (w rewrite) text() report.Document {
	if w.proposal == nil {
		return report.Document{}
	}
	return report.PullBody(*w.proposal)
}

func (w rewrite) apply(ctx context.Context, e *executor) error {
	var body string
	return ensure(func() (bool, error) {
		p, err := e.GitHub.Pull(ctx, w.number)
		if err != nil {
			return false, err
		}
		// Somebody's closing must stay a dismissal, not be overwritten as a withdrawal.
		now, _ := readMarker(p.Body)
		withdrawing := w.marker.Withdrawn != w.was.Withdrawn && now.Withdrawn != w.marker.Withdrawn
		if now.String() != w.was.String() && now.String() != w.marker.String() || withdrawing && !p.Open {
			return false, errOvertaken
		}
		body = withSection(p.Body, w.marker, strings.TrimSpace(w.text().Markdown(maxText)))
		return body == p.Body, nil
	}, func() error { return e.GitHub.Edit(ctx, w.number, w.title, body) })
}

// A ready takes a pull request out of draft, if its head is still the one that was judged.
type ready struct {
	number int
	head   string
}

func (ready) text() report.Document { return report.Document{} }

func (w ready) apply(ctx context.Context, e *executor) error {
	var p github.Pull
	return ensure(func() (_ bool, err error) {
		if p, err = e.GitHub.Pull(ctx, w.number); err == nil && (!p.Open || p.Head != w.head) {
			err = errOvertaken
		}
		return !p.Draft, err
	}, func() error { return e.GitHub.MarkReady(ctx, p) })
}

// A closure closes a pull request. If head is set, it does so only while that is the head.
type closure struct {
	number int
	head   string
}

func (closure) text() report.Document { return report.Document{} }

func (w closure) apply(ctx context.Context, e *executor) error {
	return ensure(func() (bool, error) {
		p, err := e.GitHub.Pull(ctx, w.number)
		if err == nil && (p.Merged || p.Open && w.head != "" && p.Head != w.head) {
			err = errOvertaken
		}
		return !p.Open, err
	}, func() error { return e.GitHub.Close(ctx, w.number) })
}

// A comment is the bot's one comment with its marker's key. One that is there
// already is edited only if it does not cite every build that this one does.
type comment struct {
	number int
	marker marker
	body   report.Document
	edits  bool
}

func (w comment) text() report.Document { return w.body }

func (w comment) apply(ctx context.Context, e *executor) error {
	var twins []github.Comment
	look := func() (bool, error) {
		comments, err := e.GitHub.Comments(ctx, w.number)
		twins = slices.DeleteFunc(comments, func(c github.Comment) bool {
			m, own := e.markerOf(c)
			return !own || m.Key != w.marker.Key
		})
		if len(twins) == 0 {
			return false, err
		}
		there, _ := readMarker(twins[0].Body)
		return !slices.ContainsFunc(w.marker.Cited, func(id string) bool { return !slices.Contains(there.Cited, id) }), nil
	}
	body := w.marker.String() + "\n" + w.body.Markdown(maxText)
	err := ensure(look, func() error {
		if len(twins) > 0 {
			return e.GitHub.EditComment(ctx, twins[0].ID, body)
		}
		return e.GitHub.Comment(ctx, w.number, body)
	})
	if err != nil {
		return err
	}
	// Two runs may both have looked before either wrote. The older comment stays.
	if _, err = look(); len(twins) > 1 {
		for _, twin := range twins[1:] {
			if failure := e.GitHub.DeleteComment(ctx, twin.ID); !github.Refused(failure) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
