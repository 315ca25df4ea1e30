package verdict

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/gitops"
)

//go:embed vocabulary.yaml
var vocabularyYAML []byte

var vocabulary = sync.OnceValue(func() (v struct{ Documentation, Scaffolding, Ordinary []string }) {
	if err := yaml.Unmarshal(vocabularyYAML, &v); err != nil {
		panic(err)
	}
	return v
})

func ordinary(word string) bool {
	word = strings.ToLower(word)
	return len(word) < 3 || slices.Contains(vocabulary().Ordinary, word) || slices.Contains(vocabulary().Scaffolding, word)
}

var (
	// Where source code lies says what the test is, not what failed.
	sourcePath = regexp.MustCompile(`\S*\.(?:go|py|sh):\d+\S*|\bgithub\.com/\S+`)
	dottedWord = regexp.MustCompile(`[\w][\w.-]*\w`)
	word       = regexp.MustCompile(`[A-Za-z][\w-]*\w`)
	// What Kubernetes appends to a workload's name: hashes, which have a digit or no vowel, or an ordinal.
	podSuffix = regexp.MustCompile(`^(?:-(?:\d+|[0-9a-f]{5,10}|[^aeiou_.-]{5,10})){1,2}$`)
	// An identifier has several words, joined by a mark or by a capital.
	compound = regexp.MustCompile(`[A-Za-z]{2}[_-][A-Za-z]{2}|[a-z][A-Z][a-z]`)
)

// mentions reports whether text names a component as a whole: by itself, as one of
// its pods, or as its service's host. Part of a longer name does not count.
func mentions(text, component string) bool {
	if ordinary(component) {
		return false
	}
	component = strings.ToLower(component)
	for _, name := range dottedWord.FindAllString(strings.ToLower(sourcePath.ReplaceAllString(text, " ")), -1) {
		if strings.Contains(name, ".svc") {
			name, _, _ = strings.Cut(name, ".")
		}
		if rest, ok := strings.CutPrefix(name, component); ok && (rest == "" || podSuffix.MatchString(rest)) {
			return true
		}
	}
	return false
}

// identifiers returns the words of text that could be a variable, flag, key or resource name.
func identifiers(text string) []string {
	return slices.DeleteFunc(word.FindAllString(sourcePath.ReplaceAllString(text, " "), -1), func(w string) bool {
		return len(w) < 6 || !compound.MatchString(w) || ordinary(w)
	})
}

// holdsReference reports whether text holds an image reference, and not just one that begins alike.
func holdsReference(text, reference string) bool {
	if _, digest, pinned := strings.Cut(reference, "@"); pinned && strings.Contains(text, digest) {
		return true
	}
	// A tag alone must be unlike any other image's, and a repository alone is only a component.
	tagAlone := strings.HasPrefix(reference, ":")
	if tagAlone && (len(reference) < 8 || !strings.ContainsAny(reference, "0123456789")) || !strings.Contains(path.Base(reference), ":") {
		return false
	}
	return regexp.MustCompile(regexp.QuoteMeta(reference) + `\.?(?:[^\w.-]|$)`).MatchString(text)
}

// chartOf returns the name of the chart that file belongs to, or "". A chart is a
// folder with a Chart.yaml; a YAML file outside any belongs to its own folder.
func chartOf(file string, charts map[string]bool) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if charts[dir] {
			return path.Base(dir)
		}
	}
	if !slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, strings.ToLower(path.Ext(file))) {
		return ""
	}
	dir := path.Dir(file)
	for slices.Contains(vocabulary().Scaffolding, path.Base(dir)) || path.Base(path.Dir(dir)) == "overlays" {
		dir = path.Dir(dir)
	}
	return strings.TrimPrefix(path.Base(dir), ".")
}

// roleKey is a key that says what its image is for, such as control-plane-operator-image.
var roleKey = regexp.MustCompile(`([a-z][a-z-]*)-image\W*$`)

// isOneOf reports whether an image plays one of the roles, which are named after
// their usual images. A team's own build may put something before that name.
func (w *weighing) isOneOf(image gitops.ImageChange, roles []string) bool {
	name := w.component(image)
	if key := roleKey.FindStringSubmatch(image.Place); key != nil && slices.Contains(w.System.Images, key[1]) {
		name = key[1]
	}
	return slices.ContainsFunc(roles, func(role string) bool { return name == role || strings.HasSuffix(name, "-"+role) })
}

// component names an image by its repository or, where only a tag is written, by its chart.
func (w *weighing) component(image gitops.ImageChange) string {
	if image.Component != "" {
		return image.Component
	}
	return chartOf(image.File, w.charts)
}
