package prow

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// AcrossPullRequests returns a presubmit job with its builds on every pull request,
// given that job on any one of them. [Build.PullRequest] says which a build tested.
func (j Job) AcrossPullRequests() Job { return j.sibling(linksDir, j.Name) }

// Related returns the periodics and the presubmits in j's bucket that are named after
// the same repository and branch as j, given one of its builds. j itself is left out.
//
// For periodic-ci-org-repo-main-nightly those are periodic-ci-org-repo-main-* and
// pull-ci-org-repo-main-*. A job whose name does not hold its repository has none.
func (j Job) Related(ctx context.Context, b Build) (periodics, presubmits []Job, err error) {
	stem := nameStem(j.Name, b)
	if stem == "" {
		return nil, nil, nil
	}
	// Outside OpenShift, periodics often start with "ci-".
	kind, _, _ := strings.Cut(j.Name, "-")
	if kind == "pull" {
		kind = "periodic"
	}
	periodics, err = j.siblings(ctx, periodicsDir, kind+stem)
	if err != nil {
		return nil, nil, err
	}
	presubmits, err = j.siblings(ctx, linksDir, "pull"+stem)
	return periodics, presubmits, err
}

// nameStem returns the part of a job's name from its first dash to the end of the
// repository and branch, such as "-ci-org-repo-main-", or "" if it names neither.
func nameStem(job string, b Build) string {
	repository := "-" + path.Base(b.Repository) + "-"
	for _, part := range []string{repository + b.Branch + "-", repository} {
		if at := strings.Index(job, part); at >= 0 {
			return job[strings.Index(job, "-") : at+len(part)]
		}
	}
	return ""
}

// siblings lists the other jobs in dir whose names start with prefix.
func (j Job) siblings(ctx context.Context, dir, prefix string) ([]Job, error) {
	parent := j.sibling(dir, "")
	names, err := parent.bucket.Children(ctx, parent.address.JobDir, NameHint{Prefix: prefix})
	if err != nil {
		return nil, parent.explain(err)
	}
	var jobs []Job
	for _, name := range names {
		if strings.HasPrefix(name, prefix) && name != j.Name {
			jobs = append(jobs, j.sibling(dir, name))
		}
	}
	return jobs, nil
}

// sibling returns the job of that name in periodicsDir or linksDir of j's bucket.
func (j Job) sibling(dir, name string) Job {
	var root string
	if _, local := j.bucket.(Folder); local {
		j.bucket = Folder(layoutRoot(filepath.ToSlash(j.Location())))
	} else {
		root = layoutRoot(j.address.JobDir)
	}
	j.Name = name
	j.address.JobDir = path.Join(root, dir, name)
	return j
}

// layoutRoot returns what comes before logs/ or pr-logs/ in a job's path. For a
// local folder that is not laid out like a bucket, it returns that folder.
func layoutRoot(jobDir string) string {
	parts := strings.Split(jobDir, "/")
	for i, part := range slices.Backward(parts) {
		if isLayoutFolder(part) && i+jobDepth(parts[i:]) == len(parts) {
			return strings.Join(parts[:i], "/")
		}
	}
	return jobDir
}
