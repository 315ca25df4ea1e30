package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// A Kind says what a pin is the version of.
type Kind string

// The kinds of pin.
const (
	Image   Kind = "image"
	Chart   Kind = "chart"   // a Helm chart
	Ref     Kind = "ref"     // a git commit, tag or branch
	Module  Kind = "module"  // a Terraform module or provider
	Version Kind = "version" // any other key that names a version
)

// A Change is one place where a deployed version changed. Whole pins that come
// and go are not changes.
//
// For an image, Before and After are whole references, such as
// "quay.io/example/web:1.2". One is empty where a value that overrides a
// default was added or removed. For other kinds they are the version alone,
// such as "4.11.2", or "source@version" if the source changed too.
type Change struct {
	Kind   Kind   `json:"kind"`
	File   string `json:"file"`
	Line   int    `json:"line"` // in the later version
	Before string `json:"before"`
	After  string `json:"after"`
	// Place identifies the pin within its file, as in "spec.containers[web].image".
	Place string `json:"place"`
	// Component is the image's last path element, or the name of the chart,
	// module or key. It is empty if the file gives none.
	Component string `json:"component,omitempty"`
	// Source is the address of a chart's, ref's or module's repository, as written.
	Source string `json:"source,omitempty"`
	// BeforeRevision and AfterRevision are the commits or releases that comments give for an
	// image's two versions, as in "digest: sha256:… # 1a2b3c4 (2026-03-02)".
	BeforeRevision string `json:"before_revision,omitempty"`
	AfterRevision  string `json:"after_revision,omitempty"`
	// FollowsImage is set on a pin that is no image, if an image of the same
	// commit moved from and to the same versions.
	FollowsImage bool `json:"follows_image,omitempty"`
}

// MovesImage reports whether the pin is an image or follows one. Putting back
// any other pin is a downgrade that a database or a CRD may not survive.
func (c Change) MovesImage() bool { return c.Kind == Image || c.FollowsImage }

// Versions returns the old and the new version without any name: for an image,
// its digest, or else its tag. Either may be empty.
func (c Change) Versions() (before, after string) {
	return versionOf(c.Kind, c.Before), versionOf(c.Kind, c.After)
}

func versionOf(kind Kind, value string) string {
	if kind != Image {
		return value[strings.LastIndexByte(value, '@')+1:]
	}
	ref := SplitReference(value)
	if ref.Digest != "" {
		return ref.Digest
	}
	return ref.Tag
}

// BeforeIn reports whether a line of text spells the pin's old value.
func (c Change) BeforeIn(line string) bool { return spells(line, c.Kind, c.Before, c.After) }

// AfterIn reports whether a line of text spells the pin's new value.
func (c Change) AfterIn(line string) bool { return spells(line, c.Kind, c.After, c.Before) }

// Undoes reports whether c takes the same place from an earlier change's new value back to its old one.
func (c Change) Undoes(earlier Change) bool {
	samePlace := c.File == earlier.File && c.Place == earlier.Place
	return samePlace && c.Before == earlier.After && c.After == earlier.Before
}

// spells reports whether a line holds what sets a pin's value apart from its
// other value: its tag, digest or version or, if those are equal, its name.
func spells(line string, kind Kind, value, other string) bool {
	if kind != Image {
		return whole.Name.In(line, versionOf(kind, value))
	}
	this, that := SplitReference(value), SplitReference(other)
	switch {
	case this.Tag != that.Tag && whole.Name.In(line, this.Tag):
		return true
	case this.Digest != that.Digest && whole.Name.In(line, this.digestDigits()):
		return true
	}
	onlyNameDiffers := this.version() == "" || this.version() == that.version()
	return onlyNameDiffers && this.Name != "" && whole.Name.In(line, path.Base(this.Name))
}

// Relate takes the changes of one commit's files, and returns them with
// FollowsImage set and without those that only repeat another. A rendered
// copy of an image, which has no comments, is given its original's revisions.
func Relate(changes []Change) []Change {
	r := newRelations(changes)
	commented := map[swap]Change{}
	for _, c := range changes {
		if c.AfterRevision != "" {
			commented[swap{c.Before, c.After}] = c
		}
	}
	var related []Change
	for _, c := range changes {
		if original, ok := commented[swap{c.Before, c.After}]; ok {
			c.BeforeRevision, c.AfterRevision = original.BeforeRevision, original.AfterRevision
		}
		if !r.repeatsAnother(c) {
			c.FollowsImage = r.followsImage(c)
			related = append(related, c)
		}
	}
	return related
}

// relations holds what one commit's changes are compared with, to tell how they belong together.
type relations struct {
	ofImages  swapSet         // the moves of images
	ofOrigins swapSet         // the moves of pins that cannot be copies
	folders   map[string]bool // those with a pin outside a lock file
}

func newRelations(changes []Change) relations {
	r := relations{swapSet{}, swapSet{}, map[string]bool{}}
	for _, c := range changes {
		if c.Kind == Image {
			r.ofImages.add(c)
		}
		if !mayBeCopy(c.Kind, c.File) {
			r.ofOrigins.add(c)
		}
		if !isLockFile(c.File) {
			r.folders[path.Dir(c.File)] = true
		}
	}
	return r
}

func (r relations) followsImage(c Change) bool { return c.Kind != Image && r.ofImages.covers(c) }

// repeatsAnother reports whether a change is a script's copy of a version that
// is deployed from elsewhere, or a lock file's record of a pin beside it.
func (r relations) repeatsAnother(c Change) bool {
	if isLockFile(c.File) {
		return r.folders[path.Dir(c.File)]
	}
	return mayBeCopy(c.Kind, c.File) && r.ofOrigins.covers(c)
}

// mayBeCopy reports whether a pin is of the kind that a script or generator repeats from a manifest.
func mayBeCopy(kind Kind, file string) bool {
	if kind == Chart || kind == Module {
		return false
	}
	isBaseImage := kind == Image && isDockerfile(file)
	return formatOf(file) == script && !isBaseImage
}

// A swap is an old piece of text and the new one that replaced it.
type swap struct{ old, new string }

// versionSwaps returns the parts of a pin's version that moved: an image's tag
// and digest, or another pin's version and, if that changed too, its source.
func (c Change) versionSwaps() []swap {
	var swaps []swap
	if c.Kind == Image {
		before, after := SplitReference(c.Before), SplitReference(c.After)
		swaps = []swap{{before.Tag, after.Tag}, {before.digestDigits(), after.digestDigits()}}
	} else if before, after := strings.Split(c.Before, "@"), strings.Split(c.After, "@"); len(before) == len(after) {
		for i := range before {
			swaps = append(swaps, swap{strings.TrimPrefix(before[i], "sha256:"), strings.TrimPrefix(after[i], "sha256:")})
		}
	}
	return slices.DeleteFunc(swaps, func(s swap) bool { return s.old == "" || s.new == "" || s.old == s.new })
}

// withoutV drops the "v" of "v1.2", which one version has in one place and not in another.
func (s swap) withoutV() swap {
	hasV := func(version string) bool { return len(version) > 1 && version[0] == 'v' && lex.IsDigit(version[1]) }
	if hasV(s.old) && hasV(s.new) {
		return swap{s.old[1:], s.new[1:]}
	}
	return s
}

// A swapSet is the moves of several pins' versions.
type swapSet map[swap]bool

func (set swapSet) add(c Change) {
	for _, s := range c.versionSwaps() {
		set[s.withoutV()] = true
	}
}

// covers reports whether a pin's version moved, and only in ways that are in the set.
func (set swapSet) covers(c Change) bool {
	swaps := c.versionSwaps()
	return len(swaps) > 0 && !slices.ContainsFunc(swaps, func(s swap) bool { return !set[s.withoutV()] })
}
