package prow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// results maps the words of both writers of finished.json, and prowjob.json's states.
var results = map[string]Result{
	"success": Success, "failure": Failure, "error": Failure, "aborted": Aborted,
	"scheduling": Pending, "triggered": Pending, "pending": Pending,
}

// A periodic's records hold the word "main" where a commit would be.
var wholeCommit = regexp.MustCompile(`^[0-9a-f]{40}$`)

type refs struct {
	Org     string `json:"org"`
	Repo    string `json:"repo"`
	BaseRef string `json:"base_ref"`
	BaseSHA string `json:"base_sha"`
	Pulls   []struct {
		Number int    `json:"number"`
		SHA    string `json:"sha"`
	} `json:"pulls"`
}

func (r refs) repository() string { return path.Join(r.Org, r.Repo) }

type prowJob struct {
	Spec struct {
		Type      string `json:"type"`
		Job       string `json:"job"`
		Refs      *refs  `json:"refs"`
		ExtraRefs []refs `json:"extra_refs"`
	} `json:"spec"`
	Status struct {
		State          string    `json:"state"`
		Description    string    `json:"description"`
		URL            string    `json:"url"`
		BuildID        string    `json:"build_id"`
		StartTime      time.Time `json:"startTime"`
		CompletionTime time.Time `json:"completionTime"`
	} `json:"status"`
}

type started struct {
	Timestamp  int64             `json:"timestamp"`
	Repos      map[string]string `json:"repos"`
	RepoCommit string            `json:"repo-commit"`
	Pull       string            `json:"pull"`
}

type finished struct {
	Timestamp int64  `json:"timestamp"`
	Passed    *bool  `json:"passed"`
	Result    string `json:"result"`
}

type cloneRecord struct {
	Refs     refs   `json:"refs"`
	FinalSHA string `json:"final_sha"`
}

// readJSON returns nil for a file that is missing or damaged: the others may still tell.
func readJSON[T any](ctx context.Context, bucket Bucket, dir, name string) (*T, error) {
	content, err := readSmall(ctx, bucket, path.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var value *T
	if json.Unmarshal(content, &value) != nil {
		value = nil
	}
	return value, nil
}

// readMetadata reads no further than it must, and reports whether there was any.
func (b *Build) readMetadata(ctx context.Context, bucket Bucket) (bool, error) {
	b.Presubmit = strings.Contains(b.Dir, "pr-logs/")
	job, err := readJSON[prowJob](ctx, bucket, b.Dir, "prowjob.json")
	if err != nil {
		return false, err
	}
	if job != nil {
		b.takeProwJob(job)
		if b.Result != Pending && b.Result != Unknown {
			return true, nil
		}
	}
	// prowjob.json may be served stale, so a pending one is not the last word.
	end, err := readJSON[finished](ctx, bucket, b.Dir, "finished.json")
	if end != nil {
		b.takeFinished(end)
	}
	if job != nil || err != nil {
		return true, err
	}
	start, err := readJSON[started](ctx, bucket, b.Dir, "started.json")
	if start != nil {
		b.takeStarted(start)
	}
	return start != nil || end != nil, err
}

func (b *Build) takeState(state string) {
	state = strings.ToLower(strings.TrimSpace(state))
	b.Result, b.Errored = cmp.Or(results[state], Unknown), state == "error"
}

func (b *Build) takeProwJob(job *prowJob) {
	b.takeState(job.Status.State)
	b.Job = cmp.Or(job.Spec.Job, b.Job)
	b.Started, b.Finished = cmp.Or(job.Status.StartTime, b.Started).UTC(), job.Status.CompletionTime.UTC()
	b.Presubmit = b.Presubmit || job.Spec.Type == "presubmit" || job.Spec.Type == "batch"
	if _, numbered := buildID(b.ID); !numbered {
		b.ID = cmp.Or(job.Status.BuildID, b.ID)
	}
	if b.Errored {
		b.Description = job.Status.Description
	}
	if strings.HasPrefix(job.Status.URL, "https://") || strings.HasPrefix(job.Status.URL, "http://") {
		b.URL = job.Status.URL
	}
	all := job.Spec.ExtraRefs
	if job.Spec.Refs != nil {
		all = slices.Insert(all, 0, *job.Spec.Refs)
	}
	for i, r := range all {
		if i == 0 {
			b.Repository, b.Branch = r.repository(), r.BaseRef
		}
		if len(r.Pulls) > 0 && b.PullHead == "" {
			b.Presubmit, b.PullRequest, b.PullHead = true, r.Pulls[0].Number, r.Pulls[0].SHA
		}
		b.Checkouts = appendCheckout(b.Checkouts, r.repository(), r.BaseSHA, "prowjob.json")
	}
}

func (b *Build) takeFinished(end *finished) {
	b.takeState(end.Result)
	if b.Result == Unknown && end.Passed != nil {
		b.Result = map[bool]Result{true: Success, false: Failure}[*end.Passed]
	}
	if end.Timestamp > 0 {
		b.Finished = time.Unix(end.Timestamp, 0).UTC()
	}
}

func (b *Build) takeStarted(start *started) {
	if b.Result == Unknown && b.Finished.IsZero() {
		b.Result = Pending
	}
	if start.Timestamp > 0 {
		b.Started = time.Unix(start.Timestamp, 0).UTC()
	}
	b.Presubmit = b.Presubmit || start.Pull != ""
	for _, repository := range slices.Sorted(maps.Keys(start.Repos)) {
		base, _, _ := strings.Cut(start.Repos[repository], ",")
		branch, commit, _ := strings.Cut(base, ":")
		if b.Repository == "" {
			b.Repository, b.Branch = repository, branch
		}
		b.Checkouts = appendCheckout(b.Checkouts, repository, commit, "started.json")
	}
}

// Clones returns the commits that Prow itself cloned for a build, if it did.
func (j Job) Clones(ctx context.Context, b Build) ([]Checkout, error) {
	var checkouts []Checkout
	records, err := readJSON[[]cloneRecord](ctx, j.bucket, b.Dir, "clone-records.json")
	if records != nil {
		for _, r := range *records {
			commit := r.FinalSHA
			if len(r.Refs.Pulls) > 0 {
				commit = r.Refs.BaseSHA // the final one is a merge that exists nowhere else
			}
			checkouts = appendCheckout(checkouts, r.Refs.repository(), commit, "clone-records.json")
		}
	}
	if len(checkouts) > 0 || b.Presubmit || err != nil {
		return checkouts, err
	}
	start, err := readJSON[started](ctx, j.bucket, b.Dir, "started.json")
	if start != nil {
		checkouts = appendCheckout(checkouts, b.Repository, start.RepoCommit, "started.json")
	}
	return checkouts, err
}

func appendCheckout(checkouts []Checkout, repository, commit, file string) []Checkout {
	if !wholeCommit.MatchString(commit) {
		return checkouts
	}
	return append(checkouts, Checkout{Repository: repository, Commit: commit, Path: file})
}
