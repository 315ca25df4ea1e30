package gitops

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/redact"
)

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

// patch returns the patch from a commit to a tree, exactly and with its secrets masked.
func (r *Repo) patch(ctx context.Context, commit, result string) (exact, masked string, err error) {
	exact, err = r.outputs.run(ctx, r.git, "diff-tree", "--patch", "--binary", commit, result)
	if err != nil {
		return "", "", err
	}
	masked, err = r.maskPatch(ctx, exact)
	return exact, masked, err
}
