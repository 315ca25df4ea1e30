package gitops

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// Limits on what [Repo.Diff] keeps. Files over [images.MaxFileSize] count as binary.
const (
	MaxDiffLines        = 50_000 // of a commit
	MaxDiffLinesPerFile = 2_000
	MaxDiffLineLength   = 1_000 // bytes
)

// A FileDiff is the lines that a commit added to a text file and removed from it.
type FileDiff struct {
	File      string     `json:"file"`
	Added     []DiffLine `json:"added,omitempty"`
	Removed   []DiffLine `json:"removed,omitempty"`
	Truncated bool       `json:"truncated,omitempty"`
}

// A DiffLine is numbered in the version that has it.
type DiffLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Diff returns a commit's changes against its first parent.
func (r *Repo) Diff(ctx context.Context, commit string) ([]FileDiff, error) {
	if err := r.check(ctx, commit); err != nil {
		return nil, err
	}
	if r.shallow[commit] {
		return nil, fmt.Errorf("the parent of %.12s is missing: %w", commit, ErrShallow)
	}
	out, err := r.git.run(ctx, "-c", "core.bigFileThreshold="+strconv.Itoa(images.MaxFileSize),
		"log", "-1", "--format=", "--patch", "--unified=0", "--find-renames", "--diff-merges=first-parent", "--root", commit, "--")
	return parseDiff(out), err
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

func parseDiff(patch string) []FileDiff {
	var files []FileDiff
	var file string
	var inHunk bool
	var oldLine, newLine, kept int
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "diff "):
			inHunk = false
		case strings.HasPrefix(line, "@@"):
			if m := hunkHeader.FindStringSubmatch(line); m != nil {
				if !inHunk {
					files, inHunk = append(files, FileDiff{File: file}), true
				}
				oldLine, _ = strconv.Atoi(m[1])
				newLine, _ = strconv.Atoi(m[2])
			}
		case !inHunk:
			if name, ok := patchedFile(line); ok {
				file = name
			}
		case strings.HasPrefix(line, "+"):
			f := &files[len(files)-1]
			kept += f.keep(&f.Added, DiffLine{newLine, line[1:]}, kept)
			newLine++
		case strings.HasPrefix(line, "-"):
			f := &files[len(files)-1]
			kept += f.keep(&f.Removed, DiffLine{oldLine, line[1:]}, kept)
			oldLine++
		}
	}
	return files
}

// keep adds a line to one of f's sides if the limits allow, and returns how many it added.
func (f *FileDiff) keep(side *[]DiffLine, line DiffLine, kept int) int {
	if kept >= MaxDiffLines || len(*side) >= MaxDiffLinesPerFile {
		f.Truncated = true
		return 0
	}
	line.Text = strings.Clone(strings.ToValidUTF8(line.Text[:min(len(line.Text), MaxDiffLineLength)], ""))
	*side = append(*side, line)
	return 1
}

// patchedFile reads the path in a "--- a/path" or "+++ b/path" line.
func patchedFile(line string) (string, bool) {
	if !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") || line[4:] == "/dev/null" {
		return "", false
	}
	name := strings.TrimSuffix(line[4:], "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, path, ok := strings.Cut(name, "/")
	return path, ok
}
