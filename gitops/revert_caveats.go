package gitops

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// imageUpdaterAnnotation starts the annotations that list what Argo CD Image Updater watches.
const imageUpdaterAnnotation = "argocd-image-updater.argoproj.io/"

// addCaveats fills in what a reviewer should know about v.Restored. Result is
// the reverted tree, and authors are those of the reverted commits.
func (r *Repo) addCaveats(ctx context.Context, v *Revert, result string, authors []string) error {
	if len(v.Restored) == 0 {
		return nil
	}
	literals := []string{imageUpdaterAnnotation}
	byVersion := map[string][]PinChange{}
	for _, c := range v.Restored {
		if c.Kind == KindImage && pins.SplitReference(c.Before).Mutable() && !slices.Contains(v.Mutable, c.Before) {
			v.Mutable = append(v.Mutable, c.Before)
		}
		_, version := c.Versions()
		byVersion[version] = append(byVersion[version], c)
		if version != "" {
			literals = append(literals, strings.TrimPrefix(version, "sha256:"))
		} else if c.After != "" {
			literals = append(literals, path.Base(c.After))
		}
	}
	literals = list.SortedUnique(literals)
	files, err := r.listTree(ctx, result)
	if err != nil {
		return err
	}
	paths, err := r.pinFilesHolding(ctx, files, literals)
	if err != nil {
		return err
	}
	var watchLists strings.Builder
	for _, path := range paths {
		read, err := r.readFiles(ctx, nil, files[path])
		if err != nil {
			return err
		}
		v.Elsewhere = append(v.Elsewhere, stillHolding(path, read[files[path]], byVersion)...)
		if content := read[files[path]].Content(); strings.Contains(content, imageUpdaterAnnotation) {
			watchLists.WriteString(content)
		}
	}
	v.Updaters = likelyUpdaters(v, files, authors, watchLists.String())
	return nil
}

// pinFilesHolding lists the files that may hold both pins and one of the literals.
func (r *Repo) pinFilesHolding(ctx context.Context, files tree, literals []string) ([]string, error) {
	const maxLiterals = 200 // with more, git grep is slower than parsing every file
	candidates := maps.Clone(files)
	maps.DeleteFunc(candidates, func(path string, f treeFile) bool { return !f.regular() || !pins.MayHoldPins(path) })
	if len(literals) > maxLiterals {
		return candidates.paths(), nil
	}
	searched, err := r.makeTree(ctx, candidates)
	if err != nil {
		return nil, err
	}
	return r.grep(ctx, searched, literals)
}

// stillHolding returns the pins of a reverted tree's file that hold what one of
// the restored changes introduced. The changes are keyed by their new version.
func stillHolding(path string, file *pins.File, restored map[string][]PinChange) []Image {
	found, _ := file.Pins() // a file that does not parse has no known pins
	var holding []Image
	for _, pin := range found {
		_, version := PinChange{Kind: pin.Kind, After: pin.Value}.Versions()
		if slices.ContainsFunc(restored[version], func(c PinChange) bool { return isSamePin(path, pin, c) }) {
			holding = append(holding, newImage(path, pin))
		}
	}
	return holding
}

// isSamePin reports whether a pin in a file, which has a change's new version, is a version of the same thing.
func isSamePin(file string, pin pins.Pin, c PinChange) bool {
	if pin.Kind != KindImage || c.Kind != KindImage {
		return pin.Kind == c.Kind && pin.Component != "" && pin.Component == c.Component
	}
	// A tag alone, such as v12, could be any service's unless it is in a file for the same one.
	siblingValues := path.Dir(file) == path.Dir(c.File) && strings.Contains(path.Base(c.File), "values")
	namedAfterService := path.Base(file) == path.Base(c.File) && path.Ext(c.File) == ""
	sameService := file == c.File || siblingValues || namedAfterService
	return pins.SplitReference(pin.Value).SameImage(pins.SplitReference(c.After), sameService)
}

var (
	renovateConfig = regexp.MustCompile(`^(\.git(hub|lab)/)?renovate\.json[5c]?$|^\.renovaterc(\.json[5c]?)?$`)
	// restoredFluxMarker matches a line of a patch that puts back a value with Flux's marker beside it.
	restoredFluxMarker = regexp.MustCompile(`(?m)^\+.*"\$imagepolicy"`)
)

// likelyUpdaters names the tools that would bring a restored pin forward again.
// WatchLists is the text of the files that configure Argo CD Image Updater.
func likelyUpdaters(v *Revert, files tree, authors []string, watchLists string) []string {
	writtenBy := func(tool string) bool { return strings.Contains(strings.ToLower(strings.Join(authors, "\n")), tool) }
	isWatched := func(c PinChange) bool {
		name := pins.SplitReference(c.Before).Name
		return pins.IsOverrideFile(c.File) || c.Kind == KindImage && name != "" && strings.Contains(watchLists, name)
	}
	var tools []string
	if writtenBy("argocd-image-updater") || slices.ContainsFunc(v.Restored, isWatched) {
		tools = append(tools, "Argo CD Image Updater")
	}
	if writtenBy("dependabot") {
		tools = append(tools, "Dependabot")
	}
	if strings.Contains(v.Patch, "$imagepolicy") && restoredFluxMarker.MatchString(v.Patch) {
		tools = append(tools, "Flux")
	}
	hasRenovate := slices.ContainsFunc(files.paths(), renovateConfig.MatchString)
	if writtenBy("renovate") || hasRenovate && slices.ContainsFunc(v.Restored, isUpgrade) {
		tools = append(tools, "Renovate")
	}
	return tools
}

// isUpgrade reports whether a change is one that Renovate would make: a fixed version of the same thing.
func isUpgrade(c PinChange) bool {
	if c.Kind != KindImage {
		return c.Kind != KindVersion
	}
	before, after := pins.SplitReference(c.Before), pins.SplitReference(c.After)
	return before.Name != "" && before.Name == after.Name && !after.Mutable()
}
