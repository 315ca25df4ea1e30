package link

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// longestPhrase is in words, and scoredPhrases is how many of a change's best count.
	longestPhrase = 3
	scoredPhrases = 5
	// maxScoredLines bounds the edited lines of one change that are scored.
	maxScoredLines = 5000
	// A phrase in a change's component, title or paths counts double one in its edits.
	headingWeight = 2
	editWeight    = 1
	// smallestField keeps a field of very few phrases from outweighing the others.
	smallestField = 20
)

// Scores grades each change by the few rarest phrases that it shares with the
// failure. Rarity is among the changes given, so their scores compare only with each other.
func (m *Matcher) Scores(changes []suspect.Change) []float64 {
	shared := make([]map[string]float64, len(changes))
	changesWith := map[string]int{}
	for i, c := range changes {
		shared[i] = m.sharedPhrases(c)
		for phrase := range shared[i] {
			changesWith[phrase]++
		}
	}
	scores := make([]float64, len(changes))
	for i := range changes {
		var worths []float64
		for phrase, weight := range shared[i] {
			rarity := math.Log(float64(len(changes)+1) / float64(changesWith[phrase]))
			worths = append(worths, weight*rarity)
		}
		slices.Sort(worths)
		for _, worth := range list.Last(worths, scoredPhrases) {
			scores[i] += worth
		}
	}
	return scores
}

// sharedPhrases returns the failure's phrases that c has too, each with a weight.
// A longer phrase weighs more, and one in a field that says much weighs less.
func (m *Matcher) sharedPhrases(c suspect.Change) map[string]float64 {
	shared := map[string]float64{}
	weigh := func(fieldWeight float64, field map[string]bool) {
		discount := math.Log(float64(smallestField + len(field)))
		for phrase := range field {
			if m.phrases[phrase] {
				shared[phrase] = max(shared[phrase], fieldWeight*float64(wordCount(phrase))/discount)
			}
		}
	}
	components := slices.Clone(c.Components)
	for _, pin := range c.Pins {
		components = append(components, pin.Component)
	}
	weigh(headingWeight, phrasesIn(components...))
	weigh(headingWeight, titlePhrases(c.Title))
	weigh(headingWeight, phrasesIn(list.Where(c.Files, suspect.IsOwnCode)...))
	weigh(editWeight, phrasesIn(scoredLines(c)...))
	return shared
}

func scoredLines(c suspect.Change) []string {
	var lines []string
	for _, file := range c.Edited {
		if suspect.IsOwnCode(file.Path) {
			lines = append(lines, list.Map(file.Lines(), func(line suspect.Line) string { return line.Text })...)
		}
	}
	return list.First(lines, maxScoredLines)
}

// failurePhrases returns the phrases of all failed tests' names and source files,
// the stack frames, the key lines and the other clues.
func failurePhrases(f failure.Failure, clues []clue) map[string]bool {
	var texts []string
	for _, line := range f.Lines {
		if !line.Usual {
			texts = append(texts, line.Text)
		}
	}
	for _, location := range f.Locations {
		texts = append(texts, location.File, location.Function)
	}
	for _, c := range clues {
		texts = append(texts, c.Text)
	}
	phrases := phrasesIn(texts...)
	for _, test := range f.Tests {
		maps.Copy(phrases, titlePhrases(test))
	}
	maps.DeleteFunc(phrases, func(phrase string, _ bool) bool { return allWords(phrase, isFiller) })
	return phrases
}

func isFiller(word string) bool { return vocabulary().Filler[word] }

func allWords(phrase string, are func(string) bool) bool {
	return !slices.ContainsFunc(strings.Fields(phrase), func(word string) bool { return !are(word) })
}

func wordCount(phrase string) int { return strings.Count(phrase, " ") + 1 }

// phrasesIn returns the words of texts and, within each name or path, its runs of
// words. So MetricsForwarder and metrics-forwarder share the phrase "metric forwarder".
func phrasesIn(texts ...string) map[string]bool {
	phrases := map[string]bool{}
	seen := map[string]bool{}
	for _, text := range texts {
		for token := range strings.FieldsFuncSeq(text, endsName) {
			if !seen[token] {
				seen[token] = true
				maps.Insert(phrases, runs(words(token), longestPhrase))
			}
		}
	}
	return phrases
}

// titlePhrases is phrasesIn for a title, whose neighbouring words make phrases too.
func titlePhrases(title string) map[string]bool {
	phrases := phrasesIn(title)
	maps.Insert(phrases, runs(words(title), 2))
	return phrases
}

func endsName(r rune) bool {
	return !isLetter(r) && !strings.ContainsRune("0123456789_./-", r)
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// runs yields each run of neighbouring words, up to the longest, as a member of a set.
func runs(words []string, longest int) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for start := range words {
			for end := start + 1; end <= min(start+longest, len(words)); end++ {
				if !yield(strings.Join(words[start:end], " "), true) {
					return
				}
			}
		}
	}
}

// words splits text at marks and capitals into lower-case words without a plural's s:
// NATGateways and nat_gateway both give nat and gateway.
func words(text string) []string {
	var found []string
	for start, end := 0, 0; end < len(text); start = end {
		for end < len(text) && lex.IsUpper(text[end]) {
			end++
		}
		capitals := end - start
		for end < len(text) && lex.IsLower(text[end]) {
			end++
		}
		if end == start {
			end++ // past a mark or a digit
			continue
		}
		part := text[start:end]
		startsWithAcronym := capitals > 2 && len(part)-capitals > 1
		if startsWithAcronym {
			found = append(found, part[:capitals-1])
			part = part[capitals-1:]
		}
		if len(part) > 1 {
			found = append(found, part)
		}
	}
	for i, word := range found {
		found[i] = strings.ToLower(word)
		if len(word) > len("dns") {
			found[i] = strings.TrimSuffix(found[i], "s")
		}
	}
	return found
}
