package gitops

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Commit is a change that landed on the branch, named as people name it.
type Commit struct {
	ID          string    `json:"commit"`
	Parent      string    `json:"parent,omitempty"` // the first
	Title       string    `json:"title"`            // the pull request's, if there was one
	PullRequest int       `json:"pull_request,omitempty"`
	Author      string    `json:"author"` // of the change, not whoever merged it
	Landed      time.Time `json:"landed"`
}

// An entry is a commit and, if asked for, what it did to files.
type entry struct {
	Commit
	touched []touch
}

// A touch is what happened to one file. A side where it is absent is the zero version.
type touch struct{ old, new version }

// A version is a file in some tree.
type version struct{ path, mode, blob string }

func (v version) regular() bool { return strings.HasPrefix(v.mode, "100") }

func (t touch) path() string { return cmp.Or(t.new.path, t.old.path) }

// withFiles asks git log for the files that each commit changed on the branch.
var withFiles = []string{"--raw", "--no-abbrev", "--find-renames", "--diff-merges=first-parent", "--root"}

// log lists first-parent commits, oldest first.
func (r *Repo) log(ctx context.Context, args ...string) ([]entry, error) {
	const fields = 5
	out, err := r.git.run(ctx, slices.Concat([]string{"log", "-z", "--first-parent", "--reverse", "--format=%H%x00%P%x00%an%x00%ct%x00%B"}, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var entries []entry
	var merges []merge
	for rest := records(out); len(rest) >= fields; {
		seconds, _ := strconv.ParseInt(rest[3], 10, 64)
		e := entry{Commit: Commit{ID: rest[0], Author: rest[2], Landed: time.Unix(seconds, 0).UTC()}}
		e.Title, e.PullRequest = title(rest[4])
		parents := strings.Fields(rest[1])
		if len(parents) > 0 {
			e.Parent = parents[0]
		}
		if len(parents) > 1 {
			merges = append(merges, merge{len(entries), parents[1]})
		}
		e.touched, rest = parseRaw(rest[fields:])
		entries = append(entries, e)
	}
	return entries, r.creditAuthors(ctx, entries, merges)
}

// A merge is an entry, by index, and a commit of the branch that it landed.
type merge struct {
	entry  int
	branch string
}

// creditAuthors gives each merge the author of its branch's last commit, looking
// past the merges that kept the branch current.
func (r *Repo) creditAuthors(ctx context.Context, entries []entry, merges []merge) error {
	const maxUpdates = 10
	for round := 0; round < maxUpdates && len(merges) > 0; round++ {
		var ids []string
		for _, m := range merges {
			ids = append(ids, m.branch)
		}
		commits, err := r.objects.readAll(ctx, "commit", ids...)
		if err != nil {
			return err
		}
		var updated []merge
		for i, m := range merges {
			if h := parseHeader(commits[i].content); len(h.parents) > 1 {
				updated = append(updated, merge{m.entry, h.parents[0]})
			} else if h.author != "" {
				entries[m.entry].Author = h.author
			}
		}
		merges = updated
	}
	return nil
}

// parseRaw reads the records of a raw diff and returns those that follow it.
func parseRaw(rest []string) ([]touch, []string) {
	var touched []touch
	for len(rest) >= 2 {
		line, ok := strings.CutPrefix(strings.TrimPrefix(rest[0], "\n"), ":")
		f := strings.Fields(line)
		if !ok || len(f) != 5 {
			break
		}
		t := touch{version{rest[1], f[0], f[2]}, version{rest[1], f[1], f[3]}}
		rest = rest[2:]
		switch status := f[4][0]; {
		case status == 'A':
			t.old = version{}
		case status == 'D':
			t.new = version{}
		case status == 'R' && len(rest) > 0:
			t.new.path, rest = rest[0], rest[1:]
		}
		touched = append(touched, t)
	}
	return touched, rest
}

var (
	githubMerge = regexp.MustCompile(`^Merge pull request #(\d{1,9}) from \S+`)
	gitlabMerge = regexp.MustCompile(`(?m)^See merge request \S*!(\d{1,9})\s*$`)
	squash      = regexp.MustCompile(`^(.*\S)\s*\(#(\d{1,9})\)$`)
)

// title returns what a commit message calls its change, and the pull request's number.
func title(message string) (string, int) {
	subject, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	subject = strings.TrimSpace(subject)
	firstLine, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	var number string
	if m := githubMerge.FindStringSubmatch(subject); m != nil {
		subject, number = cmp.Or(firstLine, subject), m[1]
	} else if m := squash.FindStringSubmatch(subject); m != nil {
		subject, number = m[1], m[2]
	} else if m := gitlabMerge.FindStringSubmatch(body); m != nil && strings.HasPrefix(subject, "Merge branch") {
		subject, number = firstLine, m[1]
	}
	n, _ := strconv.Atoi(number)
	return strings.TrimSpace(subject), n
}
