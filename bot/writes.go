package bot

import (
	"context"
	"errors"
	"io/fs"
	"slices"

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

// An executor applies the writes of one step.
type executor struct {
	*observer
	url string // of the step's pull request, once it has one
}

// errChanged stops a step whose grounds have changed since they were observed.
var errChanged = errors.New("it changed on GitHub meanwhile")

// ensure calls write unless isDone reports true. After a failure it asks isDone
// before it writes again, since GitHub may have acted and only the answer been lost.
func ensure(isDone func() (bool, error), write func() error) error {
	const attempts = 2
	var failure error
	for attempt := 0; ; attempt++ {
		if done, err := isDone(); done || err != nil {
			return err
		}
		if attempt == attempts || github.Refused(failure) {
			return failure
		}
		failure = write()
		if failure == nil {
			return nil
		}
	}
}

// pushBranch makes a branch one commit on the tip. number and oldHead are the pull
// request and the head that it replaces; both are zero for a new branch.
type pushBranch struct {
	branch  string
	revert  gitops.Revert
	message string
	number  int
	oldHead string
}

// push returns the write that replaces p's branch.
func (p *pull) push(revert gitops.Revert, message string) pushBranch {
	return pushBranch{branch: p.Branch, revert: revert, message: message, number: p.Number, oldHead: p.Head}
}

func (w pushBranch) text() report.Document { return report.Commit(w.message, w.revert.Patch) }

func (w pushBranch) apply(ctx context.Context, e *executor) error {
	// The commit takes the tip's time, so that two runs make the very same one.
	by := gitops.Identity{Name: e.login, Email: e.email(), When: e.mainline.Commit(len(e.mainline)).Landed}
	commit, err := e.repo.Commit(ctx, w.revert, w.message, by)
	if err != nil {
		return err
	}
	delete(e.heads, w.branch)
	var head gitops.Head
	return ensure(func() (bool, error) {
		pulls, err := e.GitHub.PullsFrom(ctx, e.branchRepository, w.branch)
		if err != nil {
			return false, err
		}
		head, err = e.repo.FetchBranch(ctx, e.PushURL, w.branch)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		// A branch without a pull request is left over from a run that was cut short, and may be replaced.
		otherPull := slices.ContainsFunc(pulls, func(p github.Pull) bool { return p.Number != w.number || !p.Open })
		headMoved := w.number != 0 && head.ID != w.oldHead
		switch {
		case head.ID == commit:
			return true, nil
		case e.hasOthersCommits(head):
			return false, errors.New("somebody else has committed to branch " + w.branch)
		case otherPull || headMoved:
			return false, errChanged
		}
		return false, nil
	}, func() error { return e.repo.Push(ctx, e.PushURL, w.branch, commit, head.ID) })
}

// createPull opens a pull request.
type createPull struct {
	pull   github.Pull // without its body
	marker marker
	body   report.Document
}

func (w createPull) text() report.Document {
	return report.Titled(w.pull.Title, fixNotice(w.marker.Fixes).Then(w.body))
}

func (w createPull) apply(ctx context.Context, e *executor) error {
	d := description{marker: w.marker}
	d.setText(w.body)
	w.pull.Body = d.String()
	return ensure(func() (bool, error) {
		pulls, err := e.GitHub.PullsFrom(ctx, e.branchRepository, w.pull.Branch)
		if len(pulls) > 0 {
			e.url = pulls[0].URL
		}
		return len(pulls) > 0, err
	}, func() error {
		created, err := e.GitHub.Create(ctx, w.pull)
		e.url = created.URL
		return err
	})
}

// editPull changes a pull request of the bot's. Each of its optional parts is
// applied to the pull request as it is at that moment, so nobody's edit is lost.
type editPull struct {
	number int
	// onlyIf stops the step if it reports false.
	onlyIf func(github.Pull, marker) bool
	update func(*marker)
	body   *report.Document
	title  string // without a prefix
}

func (p *pull) editMarker(update func(*marker)) editPull {
	return editPull{number: p.Number, update: update}
}

func (p *pull) editText(body report.Document) editPull {
	return editPull{number: p.Number, body: &body}
}

func (w editPull) text() report.Document {
	if w.body == nil {
		return report.Document{}
	}
	return *w.body
}

func (w editPull) apply(ctx context.Context, e *executor) error {
	var title, body string
	return ensure(func() (bool, error) {
		p, err := e.GitHub.Pull(ctx, w.number)
		if err != nil {
			return false, err
		}
		d, ok := parseDescription(p.Body)
		if !ok || (w.onlyIf != nil && !w.onlyIf(p, d.marker)) {
			return false, errChanged
		}
		if w.update != nil {
			w.update(&d.marker)
		}
		if w.body != nil {
			d.setText(*w.body)
		}
		body = d.String()
		if w.title == "" {
			return body == p.Body, nil
		}
		title = retitle(p.Title, w.title, e.TitlePrefix)
		return body == p.Body && title == p.Title, nil
	}, func() error { return e.GitHub.Edit(ctx, w.number, title, body) })
}

// markReady takes a pull request out of draft, if its head is still the one that was judged.
type markReady struct {
	number int
	head   string
}

func (markReady) text() report.Document { return report.Document{} }

func (w markReady) apply(ctx context.Context, e *executor) error {
	var p github.Pull
	return ensure(func() (done bool, err error) {
		p, err = e.GitHub.Pull(ctx, w.number)
		if err == nil && (!p.Open || p.Head != w.head) {
			return false, errChanged
		}
		return !p.Draft, err
	}, func() error { return e.GitHub.MarkReady(ctx, p) })
}

// closePull closes a pull request. If head is set, it does so only while that is the head.
type closePull struct {
	number int
	head   string
}

func (closePull) text() report.Document { return report.Document{} }

func (w closePull) apply(ctx context.Context, e *executor) error {
	return ensure(func() (bool, error) {
		p, err := e.GitHub.Pull(ctx, w.number)
		headMoved := p.Open && w.head != "" && p.Head != w.head
		if p.Merged || headMoved {
			return false, errChanged
		}
		return !p.Open, err
	}, func() error { return e.GitHub.Close(ctx, w.number) })
}

// postComment writes the bot's one comment with its marker's key. If that is there
// already, it is edited only to say something else or to cite another build.
type postComment struct {
	number int
	marker marker
	body   report.Document
	edits  bool // it was there when observed
}

func (p *pull) comment(m marker, body report.Document) postComment {
	return postComment{number: p.Number, marker: m, body: body, edits: p.hasComment(m.Key)}
}

// covers reports whether a comment with marker m leaves nothing for one with marker wanted to add.
func (m marker) covers(wanted marker) bool {
	uncited := func(id string) bool { return !slices.Contains(m.Cited, id) }
	return m.Says == wanted.Says && !slices.ContainsFunc(wanted.Cited, uncited)
}

func (w postComment) text() report.Document { return w.body }

func (w postComment) apply(ctx context.Context, e *executor) error {
	body := w.marker.String() + "\n" + w.body.Markdown(maxText)
	var existing []github.Comment
	err := ensure(func() (done bool, err error) {
		existing, err = w.existing(ctx, e)
		if len(existing) == 0 {
			return false, err
		}
		m, _ := readMarker(existing[0].Body)
		return m.covers(w.marker), nil
	}, func() error {
		if len(existing) > 0 {
			return e.GitHub.EditComment(ctx, existing[0].ID, body)
		}
		return e.GitHub.Comment(ctx, w.number, body)
	})
	if err != nil {
		return err
	}
	return w.deleteDuplicates(ctx, e)
}

// existing returns the bot's comments with w's key, oldest first.
func (w postComment) existing(ctx context.Context, e *executor) ([]github.Comment, error) {
	comments, err := e.GitHub.Comments(ctx, w.number)
	return slices.DeleteFunc(comments, func(c github.Comment) bool {
		m, own := e.markerOf(c)
		return !own || m.Key != w.marker.Key
	}), err
}

// deleteDuplicates keeps the oldest comment, for when two runs both looked before either wrote.
func (w postComment) deleteDuplicates(ctx context.Context, e *executor) error {
	comments, err := w.existing(ctx, e)
	for i, c := range comments {
		if i == 0 {
			continue
		}
		// A refusal means that the other run has deleted it.
		if failure := e.GitHub.DeleteComment(ctx, c.ID); !github.Refused(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
