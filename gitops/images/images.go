// Package images finds container images in YAML, compares two versions of a
// file and undoes the difference. It is pure: bytes in, places and bytes out.
//
// A reviewer must be able to merge a revert after one glance, so a file is never
// encoded again. yaml.v3 only locates values, in a copy whose template actions
// are masked; edits are spliced into the original bytes, and the result is
// parsed again and refused unless exactly the intended values changed.
//
// Places are matched between versions by what their surroundings are called and
// what they hold, because positions shift whenever a list gains an item.
package images

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Limits on a file. Aliases need none, since they are never expanded.
const (
	MaxFileSize  = 8 << 20 // bytes
	MaxValues    = 500_000 // counted as lines and commas
	MaxDepth     = 200     // mappings and lists inside one another
	maxEmbedding = 4       // YAML inside block strings; deeper ones are read as text
)

// ErrTooLarge reports a file over [MaxFileSize].
var ErrTooLarge = fmt.Errorf("larger than %d MiB", MaxFileSize>>20)

// A File is one version of a file. It is not modified after [Parse].
type File struct {
	text
	root   *node
	places []*Place
	unread []*node // block strings that should be YAML but do not parse
}

// A Place is where a file names one image, in one key or several.
type Place struct {
	ID        string // the path to it, with list items by name
	Line      int    // of the key that holds the version
	Reference string // registry/repository:tag@digest as written, joined
	Component string // the repository's last element; empty if only a version is known
	Mutable   bool   // it can come to mean other bytes with no commit

	fields []field
	holder *node // the mapping or list that has the fields
	titled bool  // the holder stands for the image, as in "image: {tag: x}"
	owner  *node // of a place that is not written down: where its holder would go
}

// A field is one key of a place. Entry and value differ for a name/value pair.
type field struct{ entry, value *node }

// Parse finds the images in YAML or JSON, which may be a Go or Jinja template.
// A file that shows no sign of one is not parsed, and so is never an error.
func Parse(src []byte) (*File, error) {
	s := string(src)
	if len(s) <= MaxFileSize && !mentionsImage(s) {
		return &File{text: text{src: s}}, nil
	}
	return parse(s)
}

func parse(src string) (*File, error) {
	if len(src) > MaxFileSize {
		return nil, ErrTooLarge
	}
	if strings.Count(src, "\n")+strings.Count(src, ",") > MaxValues {
		return nil, fmt.Errorf("more than %d lines and list items", MaxValues)
	}
	f := &File{text: newText(src)}
	if err := f.build(); err != nil {
		return nil, err
	}
	f.find(f.root)
	f.identify()
	return f, nil
}

// whole returns f with its tree, which Parse may have spared itself.
func (f *File) whole() (*File, error) {
	if f.root != nil {
		return f, nil
	}
	return parse(f.src)
}

// Places lists the file's images in order, except those that a template computes.
func (f *File) Places() []Place {
	var places []Place
	for _, p := range f.places {
		if ref := split(p.Reference); p.Component != "" || ref.version() != "" && !templated(ref.version()) {
			places = append(places, *p)
		}
	}
	return places
}

// A Format says what a file's name promises about its content.
type Format int

// The formats.
const (
	Other Format = iota // not searched for images
	Maybe               // searched if it parses
	YAML                // searched; a failure to parse is worth reporting
)

var (
	yamlName  = regexp.MustCompile(`\.ya?ml\.(j2|jinja2?|tpl|tmpl|template|in)$`)
	otherName = []string{"makefile", "dockerfile", "containerfile", "jenkinsfile", "license", "readme", "owners"}
)

// FormatOf tells by a file's name whether to search it.
func FormatOf(file string) Format {
	name := strings.ToLower(path.Base(file))
	switch ext := path.Ext(name); {
	case ext == ".yaml", ext == ".yml", ext == ".gotmpl", yamlName.MatchString(name):
		return YAML
	case ext == ".json", ext == "" && !slices.Contains(otherName, name):
		return Maybe
	}
	return Other
}

var signs = []string{"image", "Image", "IMAGE", "tag:", "Tag:", `tag"`, "sha256:", "epository", "EPOSITORY"}

// mentionsImage is the cheap test that spares most files from being parsed.
func mentionsImage(s string) bool {
	if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(s, sign) }) {
		return true
	}
	for line := range strings.Lines(s) {
		if hasVersion(line) {
			for w := range words(line) {
				if isReference(w.text, false) {
					return true
				}
			}
		}
	}
	return false
}
