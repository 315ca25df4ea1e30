package gitops

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

// Limits on what a commit's diff keeps. Files over 8 MiB count as binary.
const (
	MaxDiffLines        = 50_000 // of a commit
	MaxDiffLinesPerFile = 2_000  // added, and again removed
	MaxDiffLineLength   = 1_000  // bytes
)

// A FileDiff is the lines that a commit added to a text file and removed from it.
type FileDiff struct {
	File      string     `json:"file"`
	Added     []DiffLine `json:"added,omitempty"`
	Removed   []DiffLine `json:"removed,omitempty"`
	Truncated bool       `json:"truncated,omitempty"`
}

// A DiffLine is a line's text, and its number in the version of the file that has it.
type DiffLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Diff returns a commit's changes against its first parent.
func (r *Repo) Diff(ctx context.Context, commit string) ([]FileDiff, error) {
	if err := r.checkCommits(ctx, commit); err != nil {
		return nil, err
	}
	return r.diff(ctx, commit, nil)
}

// diff returns a commit's changes to the given paths or, with none, to all files.
func (r *Repo) diff(ctx context.Context, commit string, paths []string) ([]FileDiff, error) {
	if r.shallow[commit] {
		return nil, fmt.Errorf("the parent of %.12s is missing: %w", commit, ErrShallow)
	}
	args := []string{
		"-c", "core.bigFileThreshold=" + strconv.Itoa(pins.MaxFileSize),
		"show", "--format=", "--patch", "--unified=0", "--find-renames", "--diff-merges=first-parent", "--root", commit, "--",
	}
	out, err := r.git.run(ctx, append(args, paths...)...)
	return parseDiff(out), err
}

// hunkHeader reads the first old and new line numbers from "@@ -12,2 +12,3 @@".
var hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

// A diffParser reads a patch that has no context lines.
type diffParser struct {
	files   []FileDiff
	path    string // from the current file's header
	inHunks bool   // past that header
	oldLine int
	newLine int
	kept    int // lines of all files
}

func parseDiff(patch string) []FileDiff {
	var p diffParser
	for line := range strings.Lines(patch) {
		p.readLine(strings.TrimRight(line, "\r\n"))
	}
	return p.files
}

func (p *diffParser) readLine(line string) {
	switch {
	case strings.HasPrefix(line, "diff "):
		p.inHunks = false
	case strings.HasPrefix(line, "@@"):
		p.startHunk(line)
	case !p.inHunks:
		if path, ok := pathInHeader(line); ok {
			p.path = path
		}
	case strings.HasPrefix(line, "+"):
		p.keep(&p.file().Added, DiffLine{p.newLine, line[1:]})
		p.newLine++
	case strings.HasPrefix(line, "-"):
		p.keep(&p.file().Removed, DiffLine{p.oldLine, line[1:]})
		p.oldLine++
	}
}

func (p *diffParser) startHunk(header string) {
	m := hunkHeader.FindStringSubmatch(header)
	if m == nil {
		return
	}
	if !p.inHunks {
		p.files = append(p.files, FileDiff{File: p.path})
		p.inHunks = true
	}
	p.oldLine, _ = strconv.Atoi(m[1])
	p.newLine, _ = strconv.Atoi(m[2])
}

func (p *diffParser) file() *FileDiff { return &p.files[len(p.files)-1] }

// keep appends a line to one side of the current file, if the limits allow.
func (p *diffParser) keep(side *[]DiffLine, line DiffLine) {
	if p.kept >= MaxDiffLines || len(*side) >= MaxDiffLinesPerFile {
		p.file().Truncated = true
		return
	}
	// The clone lets the whole patch be freed.
	line.Text = strings.Clone(strings.ToValidUTF8(line.Text[:min(len(line.Text), MaxDiffLineLength)], ""))
	*side = append(*side, line)
	p.kept++
}

// pathInHeader reads the path in a "--- a/path" or "+++ b/path" line.
func pathInHeader(line string) (string, bool) {
	if !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
		return "", false
	}
	name := strings.TrimSuffix(line[len("--- "):], "\t")
	if name == "/dev/null" {
		return "", false
	}
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, path, ok := strings.Cut(name, "/")
	return path, ok
}
