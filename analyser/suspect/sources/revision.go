package sources

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// commitInTag matches a part of a tag that may be a commit. `git describe` puts a g before it.
var commitInTag = regexp.MustCompile(`^g?([0-9a-f]{7,64})$`)

// revisionsIn returns what git may call the commit behind an image's tag, likeliest first:
//
//	1a2b3c4d             1a2b3c4d
//	1.4.0                1.4.0, v1.4.0
//	v1.4.0-3-g1a2b3c4    v1.4.0-3-g1a2b3c4, 1.4.0-3-g1a2b3c4, 1a2b3c4
//	latest               nothing: a git tag of that name moves too
func revisionsIn(tag string) []string {
	var revisions []string
	if strings.ContainsAny(tag, "0123456789") {
		revisions = append(revisions, tag)
	}
	if bare, hasV := strings.CutPrefix(tag, "v"); hasV && isRelease(bare) {
		revisions = append(revisions, bare)
	} else if isRelease(tag) {
		revisions = append(revisions, "v"+tag)
	}
	parts := strings.FieldsFunc(tag, func(r rune) bool { return strings.ContainsRune("._+-", r) })
	for _, part := range slices.Backward(parts) {
		if match := commitInTag.FindStringSubmatch(part); match != nil && !slices.Contains(revisions, match[1]) {
			revisions = append(revisions, match[1])
		}
	}
	return revisions
}

var isRelease = regexp.MustCompile(`^\d+\.\d`).MatchString

// resolve returns the commit of the first revision that the repository holds, or "" if it holds none.
func (r *repository) resolve(ctx context.Context, revisions ...string) (string, error) {
	var shallow error
	for _, revision := range revisions {
		id, err := r.Resolve(ctx, revision)
		switch {
		case errors.Is(err, gitops.ErrShallow):
			shallow = gitops.ErrShallow
		case !errors.Is(err, fs.ErrNotExist):
			return id, err
		}
	}
	return "", shallow
}
