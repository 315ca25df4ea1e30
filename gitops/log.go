package gitops

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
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

// Short abbreviates a commit's id.
func Short(commit string) string { return commit[:min(len(commit), 8)] }

// Name returns the commit's pull request, as "#12", or else its abbreviated id.
func (c Commit) Name() string {
	if c.PullRequest != 0 {
		return fmt.Sprintf("#%d", c.PullRequest)
	}
	return Short(c.ID)
}

// A logEntry is a commit and, if asked for, the files that it changed.
type logEntry struct {
	Commit
	files []fileChange
}

// A fileChange is what a commit did to one file. Where the file is absent, its side is the zero value.
type fileChange struct{ old, new treeFile }

// A treeFile is a file in some tree.
type treeFile struct{ path, mode, blob string }

// regular reports whether the file exists and is neither a link nor a submodule.
func (f treeFile) regular() bool { return strings.HasPrefix(f.mode, "100") }

// path returns the file's new path, or its old one if it was deleted.
func (c fileChange) path() string { return cmp.Or(c.new.path, c.old.path) }

// withFiles makes git log list the files that each commit changed on the branch.
var withFiles = []string{"--raw", "--no-abbrev", "--find-renames", "--diff-merges=first-parent", "--root"}

// log lists first-parent commits, oldest first.
func (r *Repo) log(ctx context.Context, args ...string) ([]logEntry, error) {
	const (
		format = "--format=%H%x00%P%x00%an%x00%ct%x00%B"
		fields = 5
	)
	out, err := r.outputs.run(ctx, r.git, slices.Concat([]string{"log", "-z", "--first-parent", "--reverse", format}, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var entries []logEntry
	var merges []mergedBranch
	for rest := records(out); len(rest) >= fields; {
		id, parents, author, committed, message := rest[0], strings.Fields(rest[1]), rest[2], rest[3], rest[4]
		seconds, _ := strconv.ParseInt(committed, 10, 64)
		e := logEntry{Commit: Commit{ID: id, Author: author, Landed: time.Unix(seconds, 0).UTC()}}
		e.Title, e.PullRequest = parseMessage(message)
		if len(parents) > 0 {
			e.Parent = parents[0]
		}
		if len(parents) > 1 {
			merges = append(merges, mergedBranch{entry: len(entries), commit: parents[1]})
		}
		e.files, rest = parseRawDiff(rest[fields:])
		entries = append(entries, e)
	}
	return entries, r.creditBranchAuthors(ctx, entries, merges)
}

// logWithFiles is log with files, from a commit and with any further arguments. It
// refuses to pass off the edge of a shallow clone as a commit that added every file.
func (r *Repo) logWithFiles(ctx context.Context, commit string, args ...string) ([]logEntry, error) {
	if err := r.checkCommits(ctx, commit); err != nil {
		return nil, err
	}
	entries, err := r.log(ctx, slices.Concat(withFiles, []string{commit}, args)...)
	if len(entries) > 0 && r.shallow[entries[0].ID] {
		return nil, fmt.Errorf("the history before %.12s is missing: %w", entries[0].ID, ErrShallow)
	}
	return entries, err
}

// logEntryOf returns one commit with its files.
func (r *Repo) logEntryOf(ctx context.Context, commit string) (logEntry, error) {
	entries, err := r.logWithFiles(ctx, commit, "-1")
	if err != nil {
		return logEntry{}, err
	}
	return entries[0], nil
}

// A mergedBranch is a merge, by its index among the entries, and a commit of the branch that it landed.
type mergedBranch struct {
	entry  int
	commit string
}

// creditBranchAuthors gives each merge the author of its branch's last commit,
// looking past the merges that kept the branch current.
func (r *Repo) creditBranchAuthors(ctx context.Context, entries []logEntry, merges []mergedBranch) error {
	const maxMergesPassed = 10
	for round := 0; round < maxMergesPassed && len(merges) > 0; round++ {
		ids := list.Map(merges, func(m mergedBranch) string { return m.commit })
		commits, err := r.readObjects(ctx, "commit", ids...)
		if err != nil {
			return err
		}
		var unresolved []mergedBranch
		for i, m := range merges {
			header := parseCommitHeader(commits[i].content)
			if len(header.parents) > 1 {
				unresolved = append(unresolved, mergedBranch{m.entry, header.parents[0]})
			} else if header.author != "" {
				entries[m.entry].Author = header.author
			}
		}
		merges = unresolved
	}
	return nil
}

type commitHeader struct {
	parents []string
	author  string
}

// parseCommitHeader reads these lines of a commit object:
//
//	parent 9db069e8…
//	author Ada Example <ada@example.com> 1772442000 +0000
func parseCommitHeader(commit string) commitHeader {
	var h commitHeader
	for line := range strings.Lines(commit) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch key {
		case "parent":
			h.parents = append(h.parents, value)
		case "author":
			name, _, _ := strings.Cut(value, "<")
			h.author = strings.TrimSpace(name)
			return h
		}
	}
	return h
}

// parseRawDiff reads the records of "--raw -z" and returns those that follow them.
// A file is ":OLDMODE NEWMODE OLDBLOB NEWBLOB STATUS", its path and, if renamed, its new path.
func parseRawDiff(records []string) (files []fileChange, rest []string) {
	rest = records
	for len(rest) >= 2 {
		line, ok := strings.CutPrefix(strings.TrimPrefix(rest[0], "\n"), ":")
		fields := strings.Fields(line)
		if !ok || len(fields) != 5 {
			break
		}
		c := fileChange{
			old: treeFile{path: rest[1], mode: fields[0], blob: fields[2]},
			new: treeFile{path: rest[1], mode: fields[1], blob: fields[3]},
		}
		rest = rest[2:]
		switch status := fields[4][0]; {
		case status == 'A':
			c.old = treeFile{}
		case status == 'D':
			c.new = treeFile{}
		case status == 'R' && len(rest) > 0:
			c.new.path = rest[0]
			rest = rest[1:]
		}
		files = append(files, c)
	}
	return files, rest
}

// sortedPaths lists the files' paths, with both names of a renamed one.
func sortedPaths(files []fileChange) []string {
	paths := []string{}
	for _, c := range files {
		paths = append(paths, c.path())
		if c.old.path != "" {
			paths = append(paths, c.old.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

var (
	githubMerge = regexp.MustCompile(`^Merge pull request #(\d{1,9}) from \S+`)
	gitlabMerge = regexp.MustCompile(`(?m)^See merge request \S*!(\d{1,9})\s*$`)
	squashMerge = regexp.MustCompile(`^(.*\S)\s*\(#(\d{1,9})\)$`)
)

// parseMessage returns what a commit message calls its change, and the pull request's number or 0.
func parseMessage(message string) (title string, pullRequest int) {
	subject, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	subject = strings.TrimSpace(subject)
	firstLine, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	firstLine = strings.TrimSpace(firstLine)
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	if m := githubMerge.FindStringSubmatch(subject); m != nil {
		return cmp.Or(firstLine, subject), number(m[1])
	}
	if m := squashMerge.FindStringSubmatch(subject); m != nil {
		return strings.TrimSpace(m[1]), number(m[2])
	}
	if m := gitlabMerge.FindStringSubmatch(body); m != nil && strings.HasPrefix(subject, "Merge branch") {
		return firstLine, number(m[1])
	}
	return subject, 0
}
