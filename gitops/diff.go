package gitops

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
	"github.com/ci-analyser/ci-analyser/internal/list"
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
	// OldBlob and NewBlob are the ids of the file's two contents.
	OldBlob, NewBlob string `json:"-"`
}

// A DiffLine is a line's text, and its number in the version of the file that has it.
type DiffLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// diffsAtOnce is how many commits one git process compares. It bounds the patch that is held in memory.
const diffsAtOnce = 50

// Diffs returns the changes of commits against their first parents, by commit. It
// reads each commit only once, so the caller must not change what it returns.
func (r *Repo) Diffs(ctx context.Context, commits ...string) (map[string][]FileDiff, error) {
	r.diffsMu.Lock()
	defer r.diffsMu.Unlock()
	if r.diffs == nil {
		r.diffs = map[string][]FileDiff{}
	}
	unread := list.Where(commits, func(commit string) bool {
		_, known := r.diffs[commit]
		return !known
	})
	if err := r.checkCommits(ctx, unread...); err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(unread, diffsAtOnce) {
		diffs, err := r.readDiffs(ctx, batch, nil)
		if err != nil {
			return nil, err
		}
		maps.Copy(r.diffs, diffs)
	}
	diffs := map[string][]FileDiff{}
	for _, commit := range commits {
		diffs[commit] = r.diffs[commit]
	}
	return diffs, nil
}

// readDiffs returns the commits' changes to the given paths or, with none, to all files.
func (r *Repo) readDiffs(ctx context.Context, commits, paths []string) (map[string][]FileDiff, error) {
	if i := slices.IndexFunc(commits, func(commit string) bool { return r.shallow[commit] }); i >= 0 {
		return nil, fmt.Errorf("the parent of %.12s is missing: %w", commits[i], ErrShallow)
	}
	args := []string{
		"-c", "core.bigFileThreshold=" + strconv.Itoa(pins.MaxFileSize),
		"show", "--format=%ncommit %H", "--patch", "--full-index", "--unified=0", "--find-renames", "--diff-merges=first-parent", "--root",
	}
	out, err := r.git.run(ctx, slices.Concat(args, commits, []string{"--"}, paths)...)
	diffs := map[string][]FileDiff{}
	// No line of a patch without context starts with that word.
	for _, shown := range strings.Split(out, "\ncommit ")[1:] {
		commit, patch, _ := strings.Cut(shown, "\n")
		diffs[strings.Clone(commit)] = parseDiff(patch)
	}
	return diffs, err
}

// hunkHeader reads the first old and new line numbers from "@@ -12,2 +12,3 @@".
var hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)

// A diffParser reads the edited lines of a patch.
type diffParser struct {
	files   []FileDiff
	header  FileDiff // what the current file's header says
	inHunks bool     // past that header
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

// ParseHunks reads the hunks of one file's patch, as GitHub gives them.
func ParseHunks(file, hunks string) FileDiff {
	diff := append(parseDiff(hunks), FileDiff{})[0]
	diff.File = file
	return diff
}

func (p *diffParser) readLine(line string) {
	switch {
	case strings.HasPrefix(line, "diff "):
		p.inHunks = false
	case strings.HasPrefix(line, "@@"):
		p.startHunk(line)
	case !p.inHunks:
		if path, ok := pathInHeader(line); ok {
			p.header.File = strings.Clone(path)
		} else if blobs, ok := strings.CutPrefix(line, "index "); ok { // index OLD..NEW MODE
			blobs, _, _ = strings.Cut(strings.Clone(blobs), " ")
			p.header.OldBlob, p.header.NewBlob, _ = strings.Cut(blobs, "..")
		}
	case strings.HasPrefix(line, "+"):
		p.keep(&p.file().Added, DiffLine{p.newLine, line[1:]})
		p.newLine++
	case strings.HasPrefix(line, "-"):
		p.keep(&p.file().Removed, DiffLine{p.oldLine, line[1:]})
		p.oldLine++
	case strings.HasPrefix(line, " "):
		p.oldLine++
		p.newLine++
	}
}

func (p *diffParser) startHunk(header string) {
	m := hunkHeader.FindStringSubmatch(header)
	if m == nil {
		return
	}
	if !p.inHunks {
		p.files = append(p.files, p.header)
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
