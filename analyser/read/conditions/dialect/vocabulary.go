package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// A Vocabulary holds the words that conditions are recognised by. It is safe for concurrent use.
type Vocabulary struct {
	kinds, types map[string]string // proper spellings, by the keys of lookUp
	phrases      []compiledPhrase
	isUnhealthy  func(conditionType, status string) bool

	cues      []string
	cueFilter *logs.Prefilter // finds cues
	prefilter *logs.Prefilter // finds cues and statuses
}

// NewVocabulary returns a vocabulary of kinds with their other names, condition
// types and phrases. IsUnhealthy tells the statuses that nobody would wait for.
func NewVocabulary(kinds map[string][]string, types []string, phrases []Phrase, isUnhealthy func(conditionType, status string) bool) (*Vocabulary, error) {
	v := &Vocabulary{kinds: map[string]string{}, types: map[string]string{}, isUnhealthy: isUnhealthy, cues: slices.Clone(cues)}
	for kind, aliases := range kinds {
		for _, alias := range append([]string{kind, kind + "s"}, aliases...) {
			v.kinds[string(appendKey(nil, alias))] = kind
		}
	}
	for _, name := range types {
		v.types[string(appendKey(nil, name))] = name
	}
	for _, p := range phrases {
		compiled, err := p.compile()
		if err != nil {
			return nil, fmt.Errorf("the phrase %q %w", p.Text, err)
		}
		v.phrases, v.cues = append(v.phrases, compiled), append(v.cues, compiled.cue)
	}
	v.cueFilter, v.prefilter = logs.NewPrefilter(v.cues), logs.NewPrefilter(v.Literals())
	return v, nil
}

// Literals returns the literals of the lines that a [Parser] must be given.
func (v *Vocabulary) Literals() []string { return slices.Concat(statuses, v.cues) }

// conditionType returns the type meant by a known type's name in any letter case,
// or by a name like degradedCondition.
func (v *Vocabulary) conditionType(word string) string {
	stem, isSuffixed := strings.CutSuffix(word, "Condition")
	known := lookUp(v.types, stem)
	if known == "" && isSuffixed && isType(stem) {
		return capitalise(stem)
	}
	return known
}

// kindOf returns the kind meant by an alias, a Go type like v1beta1.NodePool or a
// qualified resource like nodepools.hypershift.openshift.io.
func (v *Vocabulary) kindOf(word string) string {
	first, second, _ := strings.Cut(word, ".")
	isGoType := lex.IsCapitalised(second) && lex.Letters(second) == second && strings.Contains(first, "v1")
	switch {
	case !isGoType:
		return lookUp(v.kinds, first)
	case strings.Contains(second, "Condition"), strings.HasSuffix(second, "Time"):
		return ""
	}
	return strings.TrimSuffix(second, "Status")
}

// lookUp finds a word whatever its letter case, spaces, hyphens and underscores.
func lookUp[V any](table map[string]V, word string) (none V) {
	var buf [64]byte
	if len(word) > len(buf) {
		return none
	}
	return table[string(appendKey(buf[:0], word))]
}

func appendKey(key []byte, word string) []byte {
	for i := range len(word) {
		if c := word[i]; c != ' ' && c != '_' && c != '-' {
			key = append(key, c|0x20) // lower case, for a letter
		}
	}
	return key
}

var statuses = []string{"True", "False", "Unknown"}

// statusOf returns the status that a word spells in any letter case, or "".
func statusOf(word string) string {
	for _, status := range statuses {
		if len(word) == len(status) && strings.EqualFold(word, status) {
			return status
		}
	}
	return ""
}

// hasStatus reports whether text holds a status, as Kubernetes spells it.
func hasStatus(text string) bool { return lex.ContainsAny(text, statuses...) }

// isType reports whether a word can be a condition's type.
func isType(word string) bool {
	const maxType = 316 // Kubernetes' limit
	return lex.Letters(word) != "" && len(word) <= maxType && lex.Name(word) == word
}

// isResourceName reports whether a word can be a resource's name.
func isResourceName(word string) bool {
	return word != "" && lex.Name(word) == word && strings.ToLower(word) == word
}

// isMixedCase tells a type such as Ready from a variable such as READY or ready.
func isMixedCase(word string) bool {
	return strings.ToUpper(word) != word && strings.ToLower(word) != word
}

func capitalise(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// reasonAt returns the reason that text starts with. Operators join several with "::" or ",".
func reasonAt(text string) string {
	rest := lex.SkipName(text)
	for strings.HasPrefix(rest, "::") || strings.HasPrefix(rest, ",") && lex.Letters(rest[1:]) != "" {
		rest = lex.SkipName(strings.TrimLeft(rest, ":,"))
	}
	return text[:len(text)-len(rest)]
}
