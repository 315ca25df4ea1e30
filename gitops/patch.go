package gitops

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// Show returns a commit as "git show" prints it, against its first parent and with secrets masked.
// The files for which isMinor is true come last, and are the first to be left out at the limits of [Upstream.Diffs].
func (u *Upstream) Show(ctx context.Context, commit string, isMinor func(path string) bool) (string, error) {
	entries, err := u.repo.logWithFiles(ctx, commit, "-1", "--no-renames")
	if err != nil {
		return "", err
	}
	e := entries[0]
	object, err := u.repo.readObject(ctx, "commit", commit)
	if err != nil {
		return "", err
	}
	_, message, _ := strings.Cut(object, "\n\n")
	var text strings.Builder
	fmt.Fprintf(&text, "commit %s\nAuthor: %s\nLanded: %s\n\n", e.ID, e.Author, e.Landed.Format(time.DateTime))
	for line := range strings.Lines(redact.String(strings.TrimSpace(message) + "\n")) {
		text.WriteString("    " + line)
	}
	text.WriteString("\n")

	major := list.Where(e.files, func(c fileChange) bool { return !isMinor(c.path()) })
	minor := list.Where(e.files, func(c fileChange) bool { return isMinor(c.path()) })
	for _, files := range [][]fileChange{major, minor} {
		patch, err := u.patch(ctx, commit, files)
		if err != nil {
			return "", err
		}
		text.WriteString(patch)
	}
	return text.String(), nil
}

// patch returns the masked diff of some of a commit's files, and then names those that are past the limits.
func (u *Upstream) patch(ctx context.Context, commit string, files []fileChange) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	var blobs []string
	for _, c := range list.First(files, MaxUpstreamFiles) {
		blobs = append(blobs, c.blobs()...)
	}
	sizes, err := u.fetchBlobs(ctx, blobs)
	if err != nil {
		return "", err
	}
	var paths, unread []string
	budget := MaxUpstreamBytes
	for _, c := range files {
		if size, present := totalSize(c.blobs(), sizes); present && size <= min(budget, MaxUpstreamFileBytes) {
			budget -= size
			paths = append(paths, c.path())
		} else {
			unread = append(unread, fmt.Sprintf("Changed, but too large to show or not in the clone: %q\n", c.path()))
		}
	}
	var patch string
	if len(paths) > 0 {
		args := []string{"show", "--format=", "--patch", "--full-index", "--find-renames", "--diff-merges=first-parent", "--root", commit, "--"}
		if patch, err = u.repo.git.run(ctx, append(args, paths...)...); err != nil {
			return "", err
		}
		if patch, err = u.repo.maskPatch(ctx, patch); err != nil {
			return "", err
		}
	}
	return patch + strings.Join(unread, ""), nil
}

// indexLine reads the ids of a file's old and new contents from "index 1a2b….3c4d… 100644".
var indexLine = regexp.MustCompile(`^index ([0-9a-f]+)\.\.([0-9a-f]+)`)

// maskPatch masks each line of a patch as it is masked in its whole file, and drops the lines with ids.
func (r *Repo) maskPatch(ctx context.Context, patch string) (string, error) {
	var masked strings.Builder
	var maskOld, maskNew func(number int, line string) string
	var oldLine, newLine int
	inHunks := false
	for line := range strings.SplitSeq(strings.TrimSuffix(patch, "\n"), "\n") {
		switch {
		case strings.HasPrefix(line, "diff "):
			inHunks = false
		case indexLine.MatchString(line):
			contents, err := r.readObjects(ctx, "blob", indexLine.FindStringSubmatch(line)[1:]...)
			if err != nil {
				return "", err
			}
			maskOld, maskNew = redact.ForFile(contents[0].content), redact.ForFile(contents[1].content)
			continue
		case hunkHeader.MatchString(line):
			start := hunkHeader.FindStringSubmatch(line)
			oldLine, _ = strconv.Atoi(start[1])
			newLine, _ = strconv.Atoi(start[2])
			inHunks = true
			if numbers, heading, found := strings.Cut(line, " @@ "); found {
				line = numbers + " @@ " + maskNew(0, heading)
			}
		case !inHunks:
		case strings.HasPrefix(line, "-"):
			line = "-" + maskOld(oldLine, line[1:])
			oldLine++
		case strings.HasPrefix(line, "+"):
			line = "+" + maskNew(newLine, line[1:])
			newLine++
		case strings.HasPrefix(line, " "):
			// A line that both versions have may be secret in only one.
			if inOld := maskOld(oldLine, line[1:]); inOld != line[1:] {
				line = " " + inOld
			} else {
				line = " " + maskNew(newLine, line[1:])
			}
			oldLine++
			newLine++
		}
		masked.WriteString(line + "\n")
	}
	return masked.String(), nil
}
