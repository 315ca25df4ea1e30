package bot

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

func (e *executor) pushBranch(ctx context.Context, w plan.PushBranch) error {
	// The commit takes the tip's time, so that two runs make the very same one.
	by := gitops.Identity{Name: e.login, Email: e.email(), When: e.mainline.Commit(len(e.mainline)).Landed}
	commit, err := e.repo.Commit(ctx, w.Revert, w.Message, by)
	if err != nil {
		return err
	}
	delete(e.heads, w.Branch)
	var head gitops.Head
	return ensure(func() (bool, error) {
		pulls, err := e.GitHub.PullsFrom(ctx, e.branchRepository, w.Branch)
		if err != nil {
			return false, err
		}
		head, err = e.repo.FetchBranch(ctx, e.PushURL, w.Branch)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		// A branch without a pull request is left over from a run that was cut short, and may be replaced.
		otherPull := slices.ContainsFunc(pulls, func(p github.Pull) bool { return p.Number != w.Number || !p.Open })
		headMoved := w.Number != 0 && head.ID != w.OldHead
		switch {
		case head.ID == commit:
			return true, nil
		case e.hasOthersCommits(head):
			return false, errors.New("somebody else has committed to branch " + w.Branch)
		case otherPull || headMoved:
			return false, errChanged
		}
		return false, nil
	}, func() error { return e.repo.Push(ctx, e.PushURL, w.Branch, commit, head.ID) })
}

func (e *executor) createPull(ctx context.Context, w plan.CreatePull) error {
	return ensure(func() (bool, error) {
		pulls, err := e.GitHub.PullsFrom(ctx, e.branchRepository, w.Pull.Branch)
		if len(pulls) > 0 {
			e.url = pulls[0].URL
		}
		return len(pulls) > 0, err
	}, func() error {
		created, err := e.GitHub.Create(ctx, w.Wanted())
		e.url = created.URL
		return err
	})
}

func (e *executor) editPull(ctx context.Context, w plan.EditPull) error {
	var title, body string
	return ensure(func() (bool, error) {
		p, err := e.GitHub.Pull(ctx, w.Number)
		if err != nil {
			return false, err
		}
		edited, ok := w.Edited(p, e.TitlePrefix)
		if !ok {
			return false, errChanged
		}
		title, body = "", edited.Body
		if edited.Title != p.Title {
			title = edited.Title
		}
		return title == "" && body == p.Body, nil
	}, func() error { return e.GitHub.Edit(ctx, w.Number, title, body) })
}

func (e *executor) markReady(ctx context.Context, w plan.MarkReady) error {
	var p github.Pull
	return ensure(func() (done bool, err error) {
		p, err = e.GitHub.Pull(ctx, w.Number)
		if err == nil && (!p.Open || p.Head != w.Head) {
			return false, errChanged
		}
		return !p.Draft, err
	}, func() error { return e.GitHub.MarkReady(ctx, p) })
}

func (e *executor) markDraft(ctx context.Context, w plan.MarkDraft) error {
	p, err := e.GitHub.Pull(ctx, w.Number)
	if err != nil || p.Draft {
		return err
	}
	if err := e.GitHub.MarkDraft(ctx, p); !github.Refused(err) {
		return err
	}
	return nil
}

func (e *executor) awaitHead(ctx context.Context, w plan.AwaitHead) error {
	shown, err := e.GitHub.AwaitHead(ctx, w.Number, w.Head)
	if err == nil && !shown {
		return errChanged
	}
	return err
}

func (e *executor) closePull(ctx context.Context, w plan.ClosePull) error {
	return ensure(func() (bool, error) {
		p, err := e.GitHub.Pull(ctx, w.Number)
		headMoved := p.Open && w.Head != "" && p.Head != w.Head
		if p.Merged || headMoved {
			return false, errChanged
		}
		return !p.Open, err
	}, func() error { return e.GitHub.Close(ctx, w.Number) })
}

func (e *executor) postComment(ctx context.Context, w plan.PostComment) error {
	body := w.Markdown()
	var existing []github.Comment
	err := ensure(func() (done bool, err error) {
		existing, err = e.existing(ctx, w)
		if len(existing) == 0 {
			return false, err
		}
		m, _ := plan.ReadMarker(existing[0].Body)
		return m.Covers(w.Marker), nil
	}, func() error {
		if len(existing) > 0 {
			return e.GitHub.EditComment(ctx, existing[0].ID, body)
		}
		return e.GitHub.Comment(ctx, w.Number, body)
	})
	if err != nil {
		return err
	}
	return e.deleteDuplicates(ctx, w)
}

// existing returns the bot's comments with w's key, oldest first.
func (e *executor) existing(ctx context.Context, w plan.PostComment) ([]github.Comment, error) {
	comments, err := e.GitHub.Comments(ctx, w.Number)
	return slices.DeleteFunc(comments, func(c github.Comment) bool {
		m, own := e.markerOf(c)
		return !own || m.Key != w.Marker.Key
	}), err
}

// deleteDuplicates keeps the oldest comment, for when two runs both looked before either wrote.
func (e *executor) deleteDuplicates(ctx context.Context, w plan.PostComment) error {
	comments, err := e.existing(ctx, w)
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
