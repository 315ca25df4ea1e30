package link

import (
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

// IsOrdinary reports whether logs use a word whatever has failed.
func IsOrdinary(word string) bool {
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

var (
	dottedWord = regexp.MustCompile(`\w[\w.-]*\w`)
	// podSuffix is what Kubernetes appends to a workload's name: -7d9f8b6c5d-xk2lp, -0 or -x2klp.
	podSuffix = regexp.MustCompile(`^(?:(?:-(?:[0-9a-f]{5,10}|[^aeiou_.-]{5,10})){2}|-\d+|-[^iou_.-]{0,4}\d[^iou_.-]{0,9})$`)
	// wordBefore skips any namespace, as in `deployment shop/`.
	wordBefore    = regexp.MustCompile(`([a-z]+?)s?(?:\.apps)?[ /=:"'\\]+(?:[\w-]+/)?$`)
	wordAfter     = regexp.MustCompile(`^["'\\]* ([a-z]+?)s?\b`)
	saidToBeAlive = regexp.MustCompile(`^["'\\]*[=: ]+(?:is |synced, )?(?:healthy|running|ready|ok)\b`)
)

// mentionIn returns how surely text speaks of n. Part of a longer name never counts,
// and a word that could be prose is sure only where it is used as a workload's name.
func (n name) mentionIn(text string) Strength {
	text = strings.ToLower(text)
	if n.text == "" || !strings.Contains(text, n.text) {
		return None
	}
	const context = 100
	best := None
	for _, at := range dottedWord.FindAllStringIndex(text, -1) {
		before := text[max(0, at[0]-context):at[0]]
		strength := n.mentionAt(before, text[at[0]:at[1]], text[at[1]:])
		if strength > None && isInLongList(before, text[at[1]:]) {
			strength--
		}
		best = max(best, strength)
	}
	return best
}

var (
	itemsBefore = regexp.MustCompile(`(?:[\w.-]+, )*$`)
	itemsAfter  = regexp.MustCompile(`^(?:, [\w.-]+)*`)
)

// isInLongList reports whether a name is one of many, as in "console, dns, ingress, storage are
// not available". They are more likely to share a cause than each to be one.
func isInLongList(before, after string) bool {
	const fewestOthers = 3
	return strings.Count(itemsBefore.FindString(before)+itemsAfter.FindString(after), ",") >= fewestOthers
}

// mentionAt judges one word of a line, given the text on both sides of it.
func (n name) mentionAt(before, word, after string) Strength {
	isServiceHost := strings.Contains(word, ".svc")
	if isServiceHost {
		word, _, _ = strings.Cut(word, ".")
	}
	suffix, found := strings.CutPrefix(word, n.text)
	isLongerName := suffix != "" && !podSuffix.MatchString(suffix)
	if !found || isLongerName || saidToBeAlive.MatchString(after) {
		return None
	}
	followsWorkload := isWorkload(wordBefore, before)
	if followsWorkload && strings.HasPrefix(after, "/") {
		return None // it is the namespace in `deployment billing/shop`
	}
	isTemporaryFile := strings.HasSuffix(before, "/tmp/")
	isPod := len(suffix) > len("-12345") && !isTemporaryFile
	// Many unrelated images are called "release" or "server".
	isImage := strings.HasSuffix(before, "/") && strings.IndexAny(after, ":@") == 0 && !IsOrdinary(n.text)
	if isServiceHost || isPod || isImage {
		return Strong
	}
	// `the application server` is prose; `application "server"` and `Application server:` are not.
	standsBare := suffix == "" && strings.HasSuffix(before, " ") && !strings.HasPrefix(after, ":")
	isProse := standsBare && IsOrdinary(n.text)
	if followsWorkload && !isProse {
		return Strong
	}
	if !n.declared || IsOrdinary(n.text) {
		return None
	}
	looksLikeName := strings.ContainsAny(word, "-_") || strings.HasSuffix(before, `"`)
	if looksLikeName || isWorkload(wordAfter, after) {
		return Strong
	}
	return Weak
}

// isWorkload reports whether the word that neighbour finds in text is one such as "deployment".
func isWorkload(neighbour *regexp.Regexp, text string) bool {
	match := neighbour.FindStringSubmatch(text)
	return match != nil && vocabulary().Workloads[match[1]]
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

var camelHump = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// guessedNames spells keys as Kubernetes spells names: externalDns becomes external-dns.
func guessedNames(keys []string) []name {
	var names []name
	for _, key := range keys {
		spelt := strings.ToLower(camelHump.ReplaceAllString(key, "$1-$2"))
		if !isStructural(spelt) {
			names = append(names, name{text: spelt})
		}
	}
	return names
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
