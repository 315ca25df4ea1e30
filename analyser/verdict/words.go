package verdict

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

//go:embed vocabulary.yaml
var vocabularyYAML []byte

var vocabulary = sync.OnceValue(func() (v struct{ Documentation, Scaffolding, Ordinary, Workloads, Schema []string }) {
	if err := yaml.Unmarshal(vocabularyYAML, &v); err != nil {
		panic(err)
	}
	return v
})

func ordinary(word string) bool {
	word = strings.ToLower(word)
	return len(word) < 3 || slices.Contains(vocabulary().Ordinary, word) || slices.Contains(vocabulary().Scaffolding, word) || region.MatchString(word)
}

// structural reports whether a key or a folder only arranges things.
func structural(word string) bool {
	v := vocabulary()
	return slices.Contains(v.Scaffolding, word) || slices.Contains(v.Schema, word) || slices.Contains(v.Workloads, word)
}

func isProduction(file string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(file), func(r rune) bool { return strings.ContainsRune("/-_.", r) }),
		func(word string) bool { return word == "prod" || word == "production" })
}

var (
	region = regexp.MustCompile(`^[a-z]+(-[a-z]+)?-(north|south|east|west|central)+-?\d$`)
	// Where source code lies says what the test is, and a URL's scheme and path what was asked. Neither says what failed.
	beside     = regexp.MustCompile(`\S*\.(?:go|py|sh):\d+\S*|\bgithub\.com/\S+|\b(?:GET|POST|PUT|PATCH|DELETE) /\S*|[\w+]+:(//[^\s/"]+)[^\s"]*`)
	dottedWord = regexp.MustCompile(`\w[\w.-]*\w`)
	word       = regexp.MustCompile(`[A-Za-z][\w-]*\w`)
	// What Kubernetes appends to a workload's name: two hashes, or one hash or an ordinal with a digit in it.
	podSuffix = regexp.MustCompile(`^(?:(?:-(?:[0-9a-f]{5,10}|[^aeiou_.-]{5,10})){2}|-\d+|-[^iou_.-]{0,4}\d[^iou_.-]{0,9})$`)
	// The word before a name, with any namespace between, and the word after it.
	wordBefore = regexp.MustCompile(`([a-z]+?)s?(?:\.apps)?[ /=:"'\\]+(?:[\w-]+/)?$`)
	wordAfter  = regexp.MustCompile(`^["'\\]* ([a-z]+?)s?\b`)
	isWell     = regexp.MustCompile(`^["'\\]*[=: ]+(?:is |synced, )?(?:healthy|running|ready|ok)\b`)
	// An identifier has several words, joined by a mark or by a capital.
	compound = regexp.MustCompile(`[A-Za-z]{2}[_-][A-Za-z]{2}|[a-z][A-Z][a-z]`)
)

// A name is what a log might call something in the repository.
type name struct {
	text string
	// declared is set for an image's or a chart's name. A key or a file's name is only a guess at one.
	declared bool
}

// mention returns how surely text speaks of n. Part of a longer name never counts,
// and a word that could be prose is sure only where it stands as a workload's.
func (n name) mention(text string) Link {
	text = strings.ToLower(text)
	if n.text == "" || !strings.Contains(text, n.text) {
		return Unlinked
	}
	best := Unlinked
	for _, at := range dottedWord.FindAllStringIndex(text, -1) {
		before, found, after := text[max(0, at[0]-100):at[0]], text[at[0]:at[1]], text[at[1]:]
		host := strings.Contains(found, ".svc")
		if host {
			found, _, _ = strings.Cut(found, ".")
		}
		suffix, named := strings.CutPrefix(found, n.text)
		if !named || suffix != "" && !podSuffix.MatchString(suffix) || isWell.MatchString(after) {
			continue
		}
		workload := func(match []string) bool { return match != nil && slices.Contains(vocabulary().Workloads, match[1]) }
		introduced := workload(wordBefore.FindStringSubmatch(before))
		// "the application server" is prose; `application "server"` and "Application server:" are not.
		prose := ordinary(n.text) && suffix == "" && strings.HasSuffix(before, " ") && !strings.HasPrefix(after, ":")
		image := strings.HasSuffix(before, "/") && (strings.HasPrefix(after, ":") || strings.HasPrefix(after, "@"))
		switch {
		case introduced && strings.HasPrefix(after, "/"): // it is the namespace
		case host, len(suffix) > len("-12345"), image, introduced && !prose:
			return Strong
		case !n.declared || ordinary(n.text):
		case strings.ContainsAny(n.text, "-_"), suffix != "", strings.HasSuffix(before, `"`), workload(wordAfter.FindStringSubmatch(after)):
			return Strong
		default:
			best = Weak
		}
	}
	return best
}

// identifiers returns the words of text that could be a variable, flag, key or resource name.
func identifiers(text string) []string {
	return slices.DeleteFunc(word.FindAllString(text, -1), func(w string) bool {
		return len(w) < 6 || !compound.MatchString(w) || ordinary(w)
	})
}

// holdsReference reports whether text holds an image reference, and not just one
// that begins alike. A tag that is written alone must follow one of the image's names.
func holdsReference(text, reference string, names []name) bool {
	if _, digest, pinned := strings.Cut(reference, "@"); pinned && strings.Contains(text, digest) {
		return true
	}
	if strings.HasPrefix(reference, ":") {
		return slices.ContainsFunc(names, func(n name) bool { return holdsReference(text, "/"+n.text+reference, nil) })
	}
	return strings.Contains(path.Base(reference), ":") && strings.Contains(text, reference) &&
		regexp.MustCompile(regexp.QuoteMeta(reference)+`\.?(?:[^\w.-]|$)`).MatchString(text)
}
