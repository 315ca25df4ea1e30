package prow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// results maps finished.json's results and prowjob.json's states, in lower case.
var results = map[string]Result{
	"success": Success, "failure": Failure, "error": Failure, "aborted": Aborted,
	"scheduling": Pending, "triggered": Pending, "pending": Pending,
}

// wholeCommit tells a commit from the word "main", which a periodic's records hold in its place.
var wholeCommit = regexp.MustCompile(`^[0-9a-f]{40}$`)

// refs is a repository that a job clones, with the pull requests merged into it.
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

// prowJob is prowjob.json.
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

// started is started.json.
type started struct {
	Timestamp  int64             `json:"timestamp"`
	Repos      map[string]string `json:"repos"`
	RepoCommit string            `json:"repo-commit"`
	Pull       string            `json:"pull"`
}

// finished is finished.json.
type finished struct {
	Timestamp int64  `json:"timestamp"`
	Passed    *bool  `json:"passed"`
	Result    string `json:"result"`
}

// cloneRecord is an entry of clone-records.json.
type cloneRecord struct {
	Refs     refs   `json:"refs"`
	FinalSHA string `json:"final_sha"`
}

// readJSON decodes a build's file. One that is missing or damaged gives nil and no
// error, since the build's other files may say the same.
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

// readMetadata fills in b from prowjob.json, finished.json and started.json, in that
// order, stopping once it knows enough. It reports whether any of them exists.
func (b *Build) readMetadata(ctx context.Context, bucket Bucket) (bool, error) {
	b.Presubmit = strings.Contains(b.Dir, "pr-logs/")
	job, err := readJSON[prowJob](ctx, bucket, b.Dir, "prowjob.json")
	if err != nil {
		return false, err
	}
	if job != nil {
		b.applyProwJob(job)
		if b.Result != Pending && b.Result != Unknown {
			return true, nil
		}
	}
	// A cached copy of prowjob.json can say pending after the build has finished.
	end, err := readJSON[finished](ctx, bucket, b.Dir, "finished.json")
	if end != nil {
		b.applyFinished(end)
	}
	if job != nil || err != nil {
		return true, err
	}
	start, err := readJSON[started](ctx, bucket, b.Dir, "started.json")
	if start != nil {
		b.applyStarted(start)
	}
	return start != nil || end != nil, err
}

func (b *Build) applyState(state string) {
	state = strings.ToLower(strings.TrimSpace(state))
	b.Result = cmp.Or(results[state], Unknown)
	b.Errored = state == "error"
}

func (b *Build) applyProwJob(job *prowJob) {
	b.applyState(job.Status.State)
	b.Job = cmp.Or(job.Spec.Job, b.Job)
	b.Started = cmp.Or(job.Status.StartTime, b.Started).UTC()
	b.Finished = job.Status.CompletionTime.UTC()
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
			b.Presubmit = true
			b.PullRequest = r.Pulls[0].Number
			b.PullHead = r.Pulls[0].SHA
		}
		b.Checkouts = appendCheckout(b.Checkouts, r.repository(), r.BaseSHA, "prowjob.json")
	}
}

// timeOf reads Prow's seconds since 1970. A number that cannot be that, such as one of milliseconds, gives the zero time.
func timeOf(timestamp int64) time.Time {
	if timestamp <= 0 || timestamp > math.MaxUint32 {
		return time.Time{}
	}
	return time.Unix(timestamp, 0).UTC()
}

func (b *Build) applyFinished(end *finished) {
	b.applyState(end.Result)
	if b.Result == Unknown && end.Passed != nil {
		b.Result = Failure
		if *end.Passed {
			b.Result = Success
		}
	}
	b.Finished = cmp.Or(timeOf(end.Timestamp), b.Finished)
}

func (b *Build) applyStarted(start *started) {
	if b.Result == Unknown && b.Finished.IsZero() {
		b.Result = Pending
	}
	b.Started = cmp.Or(timeOf(start.Timestamp), b.Started)
	b.Presubmit = b.Presubmit || start.Pull != ""
	for _, repository := range slices.Sorted(maps.Keys(start.Repos)) {
		// The value is "main", "main:<commit>" or "main:<commit>,<pull request>:<commit>".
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

// appendCheckout adds a checkout, unless commit is not a whole hash.
func appendCheckout(checkouts []Checkout, repository, commit, file string) []Checkout {
	if !wholeCommit.MatchString(commit) {
		return checkouts
	}
	return append(checkouts, Checkout{Repository: repository, Commit: commit, Path: file})
}
