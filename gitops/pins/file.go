package pins

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// Limits on a file. Aliases need none, since they are never expanded.
const (
	MaxFileSize = 8 << 20 // bytes
	MaxValues   = 500_000 // counted as lines and commas
	MaxDepth    = 200     // mappings and lists inside one another
)

// ErrTooLarge reports a file over [MaxFileSize].
var ErrTooLarge = fmt.Errorf("larger than %d MiB", MaxFileSize>>20)

// A File is one version of a file. It is parsed when first needed, so it is not
// safe for concurrent use.
type File struct {
	text
	path   string
	format format

	readErr error // why it cannot be read as text

	// These are set by splitDefinitions, if there are any.
	rest        *File
	definitions []string

	loaded       bool
	parseErr     error
	root         *node
	places       []*place // in the file's order
	brokenBlocks []*node  // block strings that should be YAML but do not parse
}

// NewFile returns a version of the file at a path, which decides how it is read.
func NewFile(path, content string) *File {
	f := &File{text: text{src: content}, path: path, format: formatOf(path)}
	if f.format == maybeYAML && strings.HasPrefix(content, "#!") {
		f.format = script
	}
	f.readErr = checkText(content)
	return f
}

// UnreadableFile stands for a file whose content could not be had.
func UnreadableFile(path string, err error) *File {
	return &File{path: path, format: formatOf(path), readErr: err}
}

// Content returns the file's bytes.
func (f *File) Content() string { return f.src }

// sameContent reports whether two files are known to have the same bytes. A nil file is an absent one.
func sameContent(a, b *File) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	unknown := errors.Is(a.readErr, ErrTooLarge) || errors.Is(b.readErr, ErrTooLarge)
	return !unknown && a.src == b.src
}

var errNotText = errors.New("not UTF-8 text; it may be UTF-16 or binary")

// checkText says why content cannot be read as lines of text, if it cannot.
func checkText(content string) error {
	switch {
	case len(content) > MaxFileSize:
		return ErrTooLarge
	case strings.IndexByte(content, 0) >= 0:
		return errNotText
	case !strings.Contains(content, "\n") && strings.Contains(strings.TrimSpace(content), "\r"):
		return errors.New("its lines end in CR alone")
	case len(content) > MaxValues && strings.Count(content, "\n")+strings.Count(content, ",") > MaxValues:
		return fmt.Errorf("more than %d lines and list items", MaxValues)
	}
	return nil
}

// isText reports whether the file exists and can be read as lines.
func (f *File) isText() bool { return f != nil && f.readErr == nil }

// indexLines finds a text file's lines, once.
func (f *File) indexLines() {
	if f.lines == nil {
		f.text = newText(f.src)
	}
}

// load parses the file and finds its pins, once.
func (f *File) load() error { return f.loadLike(nil) }

// loadLike is load, given another version of the file whose tree may be the same, or nil.
func (f *File) loadLike(twin *File) error {
	if f.loaded || f.readErr != nil {
		return cmp.Or(f.readErr, f.parseErr)
	}
	f.loaded = true
	f.indexLines()
	switch f.format {
	case plainText:
		f.root = &node{typ: documentsNode}
	case script:
		f.readScript()
	default:
		if !f.readLike(twin) {
			f.parseErr = f.readYAML()
		}
	}
	if f.parseErr != nil {
		f.root = nil
		return f.parseErr
	}
	f.findPlaces()
	return nil
}

// A Pin is a place in a file that holds a deployed version.
type Pin struct {
	Kind      Kind
	Line      int
	Place     string // as in [Change]
	Value     string // an image's whole reference, or another pin's version
	Component string
	Mutable   bool // it is an image that can come to mean other bytes with no commit
}

// Pins lists the file's pins in order, except those that a template computes.
func (f *File) Pins() ([]Pin, error) {
	if err := f.load(); err != nil {
		return nil, err
	}
	var pins []Pin
	for _, p := range f.places {
		version := versionOf(p.kind, p.value)
		known := version != "" && !templated(version)
		if known || p.kind == Image && p.component != "" {
			pins = append(pins, Pin{p.kind, p.line, p.id(), p.value, p.component, p.mutable()})
		}
	}
	return pins, nil
}

// Images lists the images of a YAML or JSON file. It is quick on a file that has none.
func (f *File) Images() []Pin {
	if !f.format.isYAML() {
		return nil
	}
	rest, _ := f.splitDefinitions()
	if !mentionsImage(rest.src) {
		return nil
	}
	pins, _ := rest.Pins() // a file that does not parse has no known images
	return slices.DeleteFunc(pins, func(p Pin) bool { return p.Kind != Image })
}

// splitDefinitions returns the file with the lines of its CustomResourceDefinitions
// blanked, and their text. They run no image, and can be megabytes of a rendered file.
func (f *File) splitDefinitions() (rest *File, definitions []string) {
	const separator, kind = "\n---", "\nkind: CustomResourceDefinition"
	if f.rest == nil && f.isText() && strings.Contains(f.src, kind) {
		documents := strings.Split(f.src, separator)
		for i, document := range documents {
			if strings.Contains(document, kind) {
				f.definitions = append(f.definitions, document)
				documents[i] = strings.Repeat("\n", strings.Count(document, "\n"))
			}
		}
		f.rest = NewFile(f.path, strings.Join(documents, separator))
	}
	return cmp.Or(f.rest, f), f.definitions
}

// A format says how a file is read.
type format int

const (
	plainText format = iota // holds no pins, though its lines may follow one
	script                  // lines such as KEY=value, in blocks that braces mark
	maybeYAML               // JSON, or no extension: holds no pins if it does not parse
	yamlFile                // failing to parse is worth reporting
)

func (f format) isYAML() bool { return f == maybeYAML || f == yamlFile }

var (
	yamlExtensions     = []string{".yaml", ".yml", ".gotmpl"}
	templateExtensions = []string{".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".template", ".in"}
	// quotingExtensions are of languages that quote their strings, so that a bare word is an expression.
	quotingExtensions = []string{".tf", ".tfvars", ".tofu", ".hcl", ".py", ".bzl", ".bazel", ".jsonnet", ".libsonnet", ".cue", ".bicep", ".bicepparam"}
	shellExtensions   = []string{".sh", ".bash", ".mk", ".env", ".toml", ".properties"}
	scriptNames       = []string{"makefile", "jenkinsfile", "tiltfile", "workspace", "version"}
	proseNames        = []string{"license", "readme", "owners", "codeowners"}
)

// formatOf tells a file's format from its name.
func formatOf(file string) format {
	name := strings.ToLower(path.Base(file))
	extension := path.Ext(name)
	templatedExtension := ""
	if slices.Contains(templateExtensions, extension) { // as in values.yaml.j2
		templatedExtension = path.Ext(strings.TrimSuffix(name, extension))
	}
	isVersionFile := extension == name && strings.HasSuffix(name, "-version") // as in .terraform-version
	switch {
	case isPackageLock(name), slices.Contains(proseNames, name), extension == ".md":
		return plainText
	case slices.Contains(yamlExtensions, cmp.Or(templatedExtension, extension)), slices.Contains(chartLockNames, name):
		return yamlFile
	case slices.Contains(quotingExtensions, extension), slices.Contains(shellExtensions, extension):
		return script
	case slices.Contains(scriptNames, name), isDockerfile(name), isVersionFile:
		return script
	case extension == ".json", extension == "":
		return maybeYAML
	}
	return plainText
}

// isDockerfile matches names such as Dockerfile, Containerfile.ci and web.dockerfile.
func isDockerfile(file string) bool {
	return lex.ContainsAny(strings.ToLower(path.Base(file)), "dockerfile", "containerfile")
}

// MayHoldPins reports whether a file's name allows it to hold pins.
func MayHoldPins(file string) bool { return formatOf(file) != plainText }

// MayHoldImages reports whether a file's name allows [File.Images] to find any.
func MayHoldImages(file string) bool { return formatOf(file).isYAML() }

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
