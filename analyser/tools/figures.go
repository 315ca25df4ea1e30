package tools

import (
	"cmp"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// figures are the parts of a line that its shape leaves out, and that are compared by their values.
type figures struct {
	// versions are the words that hold one.
	versions []string
	// longest is the longest duration that the line states, as "26m04s" or "12.5 seconds".
	longest time.Duration
	// numbers are its counts and amounts, with a space after each.
	numbers string
}

func figuresIn(line string) (f figures) {
	var previous string
	for word, hasDigit := range words(line) {
		switch {
		case word == "seconds" || word == "minutes":
			f.longest = max(f.longest, duration(previous+word[:1]))
		case !hasDigit:
		case isVersion(previous, word):
			f.versions = append(f.versions, word)
		case isAmount(word):
			f.numbers += word + " "
		case !isMillicores(word):
			f.longest = max(f.longest, duration(word))
		}
		previous = word
	}
	return f
}

var isSeparator = [256]bool{' ': true, '\t': true, '"': true, '\'': true, ',': true, ';': true, '=': true, '(': true, ')': true, '[': true, ']': true, '{': true, '}': true, '<': true, '>': true}

// words yields the words of a line, without the punctuation around them, and whether each holds a digit.
func words(line string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for next := 0; next < len(line); next++ {
			start, end, hasDigit := next, next, false
			for ; next < len(line) && !isSeparator[line[next]]; next++ {
				hasDigit = hasDigit || lex.IsDigit(line[next])
				if line[next] != '.' && line[next] != ':' {
					end = next + 1
				}
			}
			if end > start && !yield(line[start:end], hasDigit) {
				return
			}
		}
	}
}

// duration returns 0 for a word that is none.
func duration(word string) time.Duration {
	if !lex.IsDigit(word[0]) || strings.IndexByte("smh", word[len(word)-1]) < 0 {
		return 0
	}
	took, _ := time.ParseDuration(word)
	return took
}

// isMillicores recognises 100m, which is how Kubernetes writes a tenth of a CPU.
func isMillicores(word string) bool {
	return strings.HasSuffix(word, "0m") && !strings.Contains(word, "h")
}

var (
	// amount matches 12, 0/3, 80% or 512Mi. It is too short to be an id.
	amount = regexp.MustCompile(`^-?\d{1,6}(?:/\d{1,6}|%|[KMGT]i?B?)?$`)
	// versionWord matches v1.2, 1.2.3 or an image with its tag or digest, with any text attached.
	versionWord = regexp.MustCompile(`\bv\d+\.\d+|\d+\.\d+\.\d+|^[\w-]+\.[\w.:-]+/[\w./-]+(?::[\w.-]+|(?::[\w.-]+)?@sha256:\w+)$`)
	// address matches 10.0.0.1, which only looks like a version.
	address    = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)
	twoNumbers = regexp.MustCompile(`^\d+\.\d+$`)
)

func isAmount(word string) bool {
	return (word[0] == '-' || lex.IsDigit(word[0])) && amount.MatchString(word)
}

func isVersion(previous, word string) bool {
	if strings.HasSuffix(previous, "ersion") && twoNumbers.MatchString(word) {
		return true
	}
	// The expressions are slow, and few words get this far.
	mayBeImage := strings.Contains(word, "/") && strings.Contains(word, ":") && !strings.Contains(word, "://")
	mayBeOne := (mayBeImage || hasDottedNumber(word)) && !strings.Contains(word, ".go:")
	return mayBeOne && versionWord.MatchString(word) && !address.MatchString(word)
}

// hasDottedNumber reports whether a word has a dot between two digits, and either another such dot or a "v".
func hasDottedNumber(word string) bool {
	dots := 0
	for i := 1; i < len(word)-1; i++ {
		if word[i] == '.' && lex.IsDigit(word[i-1]) && lex.IsDigit(word[i+1]) {
			dots++
		}
	}
	return dots > 1 || dots == 1 && strings.Contains(word, "v")
}

// withoutVersions makes a line the same whichever versions it names. Of "web:4.2-rc.1" it leaves "web:0".
func withoutVersions(line string, versions []string) string {
	for _, word := range versions {
		end := cmp.Or(strings.LastIndex(word, ":")+1, strings.IndexAny(word, "0123456789"))
		line = strings.Replace(line, word, word[:end]+"0", 1)
	}
	return line
}

// isFarLonger reports whether something took so much longer than usual that it is worth a look.
func isFarLonger(took, usual time.Duration) bool {
	return usual > 0 && took >= 2*usual && took-usual >= 30*time.Second
}
