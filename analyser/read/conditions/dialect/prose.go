package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// maxLead is how many bytes of the prose before a condition are searched.
const maxLead = 300

// resourceIn returns the resource that prose or a command names first, as in
// "hostedcluster/heron", "NodePool birds/heron-a" or "oc get hc -n birds heron".
// If only a kind is named, the result has no name.
func (v *Vocabulary) resourceIn(text string) (found Resource) {
	words := strings.Fields(text[:min(len(text), maxLead)])
	for i, word := range words {
		word = skipPunctuation(word)
		if kind, name, _ := strings.Cut(lex.Name(word), "/"); name != "" && v.kindOf(kind) != "" {
			return newResource(v.kindOf(kind), name)
		}
		kind, after := v.kindOf(lex.Name(word)), words[i+1:]
		inCommand := i > 0 && slices.Contains(commandVerbs, words[i-1])
		if len(word) <= 4 && !inCommand && !strings.EqualFold(word, kind) {
			continue // short aliases are ordinary words too
		}
		for inCommand && len(after) > 2 && slices.Contains([]string{"-n", "--namespace", "-o"}, after[0]) {
			after = after[2:]
		}
		if kind == "" && i > 0 && isUnknownKind(word, after) {
			kind = word
		}
		if kind == "" {
			continue
		}
		if name, isLikely := nameIn(after); name != "" && (isLikely || inCommand) {
			return newResource(kind, name)
		}
		found.Kind = cmp.Or(found.Kind, kind)
	}
	return found
}

// isUnknownKind recognises the kind in "Issuer acme condition …" by its place.
func isUnknownKind(word string, after []string) bool {
	precedesCondition := len(after) > 1 && strings.HasPrefix(after[1], "condition")
	looksLikeKind := precedesCondition && lex.IsCapitalised(word) && isMixedCase(word)
	return looksLikeKind && lex.Letters(word) == word
}

// notNames are the words that follow a kind in prose.
var notNames = []string{"condition", "conditions", "status", "state", "is", "has", "to", "not", "with", "collection", "ready", "available"}

// nameIn returns the first word if it can be a name, and whether more than its
// place suggests that it is one.
func nameIn(words []string) (name string, isLikely bool) {
	if len(words) == 0 {
		return "", false
	}
	word := strings.TrimLeft(words[0], `"'`)
	name = strings.TrimRight(lex.Name(word), ".")
	isOption := strings.HasPrefix(name, "-") || strings.HasPrefix(word[len(name):], "=")
	if !isResourceName(name) || isOption || slices.Contains(notNames, name) {
		return "", false
	}
	precedesState := len(words) > 1 && (lex.HasAnyPrefix(words[1], "condition", "status") || strings.Contains(words[1], "="))
	return name, precedesState || strings.ContainsAny(words[0], `/-0123456789"':`)
}

// newResource returns the resource called "name" or "namespace/name".
func newResource(kind, name string) Resource {
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return Resource{Kind: kind, Namespace: namespace, Name: name}
	}
	return Resource{Kind: kind, Name: name}
}

// nameOr returns r if it has a name, and otherwise the fallback.
func (r Resource) nameOr(fallback Resource) Resource {
	if r.Name == "" {
		return fallback
	}
	return r
}

// The beginnings of the words that tell an observation from an expectation.
var (
	observedStems = []string{"got", "but", "actual", "current", "observed", "found", "last"}
	expectedStems = []string{"want", "expect", "should", "desired", "until", "requir", "must", "ensur", "verif", "assert", "for="}
	waitingStems  = []string{"wait", "poll", "check"}
)

// isExpectation reports whether the prose that leads up to a condition only expects
// it. The last telling word decides; with none, the answer is byDefault. Nobody
// waits for an unhealthy condition, so after "waiting:" that is an observation, if its type is given.
func (v *Vocabulary) isExpectation(lead, conditionType, status string, byDefault bool) bool {
	isWaiting := false
	for lead = lead[max(0, len(lead)-maxLead):]; lead != ""; {
		space := strings.LastIndexByte(lead, ' ')
		word := skipPunctuation(lead[space+1:])
		lead = lead[:max(0, space)]
		switch {
		case hasStem(word, observedStems...):
			lead, byDefault = "", false
		case hasStem(word, expectedStems...), strings.EqualFold(word, "if"):
			return true
		case hasStem(word, waitingStems...):
			isWaiting = true
		}
	}
	isAwaited := isWaiting && (conditionType == "" || !v.isUnhealthy(conditionType, status))
	return byDefault || isAwaited
}

// hasStem reports whether a word starts with one of the stems, in any letter case.
func hasStem(word string, stems ...string) bool {
	for _, stem := range stems {
		if len(word) >= len(stem) && word[0]|0x20 == stem[0] && strings.EqualFold(word[:len(stem)], stem) {
			return true
		}
	}
	return false
}

func skipPunctuation(text string) string {
	return text[len(lex.Leading(text, func(c byte) bool { return !lex.IsLetter(c) && !lex.IsDigit(c) })):]
}
