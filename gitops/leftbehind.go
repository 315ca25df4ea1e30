package gitops

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// leftBehind reports whether something that a touch did outlasts the revert. Rest
// is the touched file with its images undone, or nil if it changed none.
func (u *undoing) leftBehind(ctx context.Context, t fileChange, now treeFile, rest *images.File) (bool, error) {
	switch {
	case t.new.path == "":
		return now.path == "", nil
	case now.path == "" || now == t.old:
		return false, nil
	case t.old.path != t.new.path, t.old.mode != t.new.mode && now.mode != t.old.mode, !t.new.regular(), !now.regular():
		return true, nil
	}
	blobs, err := u.readBlobs(ctx, t.old.blob, t.new.blob, now.blob)
	if err != nil || slices.ContainsFunc(blobs, func(b object) bool { return b.err != nil }) {
		return true, err
	}
	before, after, result, without := blobs[0].content, blobs[1].content, blobs[2].content, blobs[1].content
	if edited := u.edited[now.path]; edited != nil {
		result = edited.Bytes()
	}
	if rest != nil {
		without = rest.Bytes()
	}
	said := statements(now.path, before, after, without, result)
	return outlasts(said[0], said[1], said[2], said[3]), nil
}

// outlasts reports whether result still shows the change from before to after.
// Without is the change less its images. A setting that has since moved to a
// third value counts, because the old image never ran with that one either.
func outlasts(before, after, without, result []string) bool {
	if slices.Equal(before, result) {
		return false
	}
	// How often each version says something, relative to before.
	surplus := func(version []string) map[string]int {
		count := map[string]int{}
		for _, s := range version {
			count[s]++
		}
		for _, s := range before {
			count[s]--
		}
		return count
	}
	added, other, remaining := surplus(after), surplus(without), surplus(result)
	onlyReordered := !slices.Equal(before, without)
	for s, n := range other {
		if n*remaining[s] > 0 {
			return true
		}
		onlyReordered = onlyReordered && n == 0
	}
	for s, n := range added {
		if n > 0 && remaining[s] > 0 {
			return true
		}
	}
	return onlyReordered
}

// statements returns what each version of a file says: as YAML if they all
// parse, and otherwise as the lines that are neither blank nor comments.
func statements(file string, versions ...[]byte) [][]string {
	said := make([][]string, len(versions))
	parses := images.FormatOf(file) == images.YAML || path.Ext(file) == ".json"
	for i := 0; parses && i < len(versions); i++ {
		if same := slices.IndexFunc(versions, func(v []byte) bool { return bytes.Equal(v, versions[i]) }); same < i {
			said[i] = said[same]
		} else {
			said[i], parses = images.Meaning(versions[i])
		}
	}
	if !parses {
		for i, content := range versions {
			said[i] = codeLines(file, string(content))
		}
	}
	return said
}

func codeLines(file, content string) []string {
	var lines []string
	for line := range strings.Lines(content) {
		if WithoutComment(file, line) != "" {
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
	}
	return lines
}
