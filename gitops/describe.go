package gitops

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// describe fills in the patch from v.Onto to a tree, and what a reviewer should
// know of it. All of that is read from the tree, so it says what the patch does.
func (r *Repo) describe(ctx context.Context, v *Revert, result string, authors []string) (err error) {
	if v.Patch, err = r.git.run(ctx, "diff-tree", "--patch", "--binary", v.Onto, result); err != nil || v.Patch == "" {
		return err
	}
	raw, err := r.git.run(ctx, "diff-tree", "-r", "-z", "--find-renames", result, v.Onto)
	if err != nil {
		return err
	}
	touched, _ := parseRawDiff(records(raw))
	found, err := r.compareAll(ctx, touched)
	if err != nil {
		return err
	}
	for _, c := range found {
		v.Restored = append(v.Restored, c.images...)
	}
	for _, c := range v.Restored {
		if images.Mutable(c.Before) && !slices.Contains(v.Mutable, c.Before) {
			v.Mutable = append(v.Mutable, c.Before)
		}
	}
	if len(v.Restored) == 0 {
		return nil
	}
	files, err := r.tree(ctx, v.Onto)
	if err != nil {
		return err
	}
	if v.Elsewhere, err = r.elsewhere(ctx, v, files); err != nil {
		return err
	}
	v.Updaters, err = r.updaters(ctx, v, files, authors)
	return err
}

// elsewhere finds the places that keep a bad value after the revert.
func (r *Repo) elsewhere(ctx context.Context, v *Revert, files tree) ([]Image, error) {
	var literals []string
	restored := map[[2]string]bool{}
	for _, c := range v.Restored {
		restored[[2]string{c.File, c.Place}] = true
		if version := strings.TrimPrefix(images.Version(c.After), "sha256:"); version != "" {
			literals = append(literals, version)
		} else if c.After != "" {
			literals = append(literals, path.Base(c.After))
		}
	}
	if len(literals) == 0 {
		return nil, nil
	}
	candidates, err := r.grep(ctx, v.Onto, literals)
	if err != nil {
		return nil, err
	}
	found, err := r.imagesIn(ctx, files, candidates)
	var others []Image
	for _, image := range found {
		if !restored[[2]string{image.File, image.Place}] && slices.ContainsFunc(v.Restored, image.holds) {
			others = append(others, image)
		}
	}
	return others, err
}

// holds reports whether the image is what a change introduced. A tag alone, such
// as v12, could be any service's unless it is in a file for the same one.
func (image Image) holds(c PinChange) bool {
	related := path.Dir(image.File) == path.Dir(c.File) && strings.Contains(path.Base(c.File), "values") ||
		path.Base(image.File) == path.Base(c.File) && (path.Ext(c.File) == "" || image.File == c.File)
	return images.Same(image.Reference, c.After, related)
}

var renovateConfig = regexp.MustCompile(`^(\.git(hub|lab)/)?renovate\.json[5c]?$|^\.renovaterc(\.json[5c]?)?$`)

// updaters names the tools that would bring a restored image forward again.
func (r *Repo) updaters(ctx context.Context, v *Revert, files tree, authors []string) ([]string, error) {
	watchLists, err := r.grep(ctx, v.Onto, []string{"argocd-image-updater.argoproj.io/"})
	if err != nil {
		return nil, err
	}
	var watched strings.Builder
	for _, file := range watchLists {
		content, _ := r.readObject(ctx, "blob", files[file].blob) // one that cannot be read watches nothing
		watched.Write(content)
	}
	hasRenovate := slices.ContainsFunc(files.paths(), renovateConfig.MatchString)
	byAuthor := strings.ToLower(strings.Join(authors, "\n"))
	likely := map[string]bool{
		"Renovate":              strings.Contains(byAuthor, "renovate"),
		"Dependabot":            strings.Contains(byAuthor, "dependabot"),
		"Argo CD Image Updater": strings.Contains(byAuthor, "argocd-image-updater"),
	}
	for _, c := range v.Restored {
		name := images.Name(c.Before)
		upgrade := name != "" && name == images.Name(c.After) && !images.Mutable(c.After)
		likely["Renovate"] = likely["Renovate"] || hasRenovate && upgrade
		likely["Argo CD Image Updater"] = likely["Argo CD Image Updater"] || name != "" && strings.Contains(watched.String(), name)
	}
	if likely["Flux"], err = r.hasImagePolicy(ctx, v.Restored, files); err != nil {
		return nil, err
	}
	maps.DeleteFunc(likely, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(likely)), ctx.Err()
}

// hasImagePolicy reports whether Flux's marker stands beside one of the images.
func (r *Repo) hasImagePolicy(ctx context.Context, changes []PinChange, files tree) (bool, error) {
	lines := map[string][]string{}
	for _, c := range changes {
		if lines[c.File] == nil {
			content, err := r.readObject(ctx, "blob", files[c.File].blob)
			if err != nil {
				return false, err
			}
			lines[c.File] = strings.Split(string(content), "\n")
		}
		if strings.Contains(lines[c.File][c.Line-1], "$imagepolicy") {
			return true, nil
		}
	}
	return false, nil
}
