package link

import (
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"

	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
)

//go:embed vocabulary.yaml
var vocabularyYAML []byte

// A wordSet is a list of vocabulary.yaml.
type wordSet map[string]bool

func (s *wordSet) UnmarshalYAML(node *yaml.Node) error {
	*s = wordSet{}
	for _, item := range node.Content {
		(*s)[item.Value] = true
	}
	return nil
}

var vocabulary = sync.OnceValue(func() (v struct{ Scaffolding, Ordinary, Workloads, Schema, Filler wordSet }) {
	if err := yaml.Unmarshal(vocabularyYAML, &v); err != nil {
		panic(err)
	}
	return v
})

var cloudRegion = regexp.MustCompile(`^[a-z]+(-[a-z]+)?-(north|south|east|west|central)+-?\d$`)

// isOrdinary reports whether logs use a word whatever has failed.
func isOrdinary(word string) bool {
	word = strings.ToLower(word)
	listed := vocabulary().Ordinary[word] || vocabulary().Scaffolding[word]
	return listed || len(word) < 3 || cloudRegion.MatchString(word)
}

// isStructural reports whether a key or a folder only arranges things.
func isStructural(word string) bool {
	v := vocabulary()
	return v.Scaffolding[word] || v.Schema[word] || v.Workloads[word]
}

// A name is what a log might call something in the repository, in lower case.
type name struct {
	text string
	// declared is set for an image's or a chart's name. A key or a file's name is only a guess at one.
	declared bool
}

// counterpart returns the name of a service's operator, or of an operator's service.
func (n name) counterpart() name {
	const suffix = "-operator"
	if service, found := strings.CutSuffix(n.text, suffix); found {
		return name{service, n.declared}
	}
	return name{n.text + suffix, n.declared}
}

var keyWord = regexp.MustCompile(`[A-Za-z][\w-]*`)

// pinNames returns a pin's own name, which may be empty, and then the keys above it, nearest first.
func pinNames(file, place, component string) []name {
	keys := keyWord.FindAllString(place, -1)
	slices.Reverse(keys)
	own := name{strings.ToLower(component), true}
	return append([]name{own}, guessedNames(append(keys, fileStem(file)))...)
}

// guessedNames returns the keys that may name a component.
func guessedNames(keys []string) []name {
	var names []name
	for _, key := range keys {
		if spelt := hyphenated(key); !isStructural(spelt) {
			names = append(names, name{text: spelt})
		}
	}
	return names
}

// hyphenated spells a key as Kubernetes spells names: externalDns becomes external-dns.
func hyphenated(key string) string {
	for i := len(key) - 1; i > 0; i-- {
		if lex.IsUpper(key[i]) && (lex.IsLower(key[i-1]) || lex.IsDigit(key[i-1])) {
			key = key[:i] + "-" + key[i:]
		}
	}
	return strings.ToLower(key)
}

var stemAffix = regexp.MustCompile(`^(values|patch)[-_.]|[-_.](values|patch|app|application|deployment|release)$`)

// fileStem returns the part of a file's name that may be a service's: billing, for values-billing.yaml.
func fileStem(file string) string {
	return stemAffix.ReplaceAllString(strings.TrimSuffix(path.Base(file), path.Ext(file)), "")
}

// chartOf returns the name of the chart that a file belongs to. Without a
// Chart.yaml above it, a manifest's own folder stands for that.
func (m *Matcher) chartOf(file string) name {
	for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if m.chartDirs[dir] {
			return name{strings.ToLower(path.Base(dir)), true}
		}
	}
	if !suspect.IsManifest(file) {
		return name{}
	}
	v := vocabulary()
	dir := path.Dir(file)
	for v.Scaffolding[path.Base(dir)] || path.Base(path.Dir(dir)) == "overlays" {
		dir = path.Dir(dir)
	}
	// A folder is a service's if its files have general names. If they are named
	// after services, it is a cluster's or a namespace's.
	stem := strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	isSettings := strings.HasPrefix(stem, "values") || stem == "kustomization"
	hasGeneralName := isSettings || v.Ordinary[stem] || v.Workloads[stem]
	return name{strings.ToLower(strings.TrimPrefix(path.Base(dir), ".")), hasGeneralName}
}
