package tools

import (
	"cmp"
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

const (
	// maxShapes bounds the different lines that are kept of one file.
	maxShapes = 100_000
	// maxVersions bounds the versions that are kept of the lines of one shape.
	maxVersions = 50
	// maxNumbers bounds the different sets of numbers that are kept of them.
	maxNumbers = 10
)

// An outline is what comparing needs of a file. It holds no text that is shown.
type outline struct {
	file  tree.File
	names []string // see pairingNames
	// events are in the order of their first lines.
	events  []*event
	byShape map[uint64]*event
	isCut   bool
}

// An event is all the lines of a file that have one shape.
type event struct {
	shape       uint64
	first, last int
	count       int
	isError     bool
	// stated is the longest duration that one of the lines states, and pause the longest time until the next line.
	stated, pause timing
	versions      []value
	// numbers are those of each line, as [numbersIn] writes them, and each set once.
	numbers []value
}

// A timing is a duration, and the line that shows it.
type timing struct {
	took time.Duration
	line int
}

func (t *timing) raise(took time.Duration, line int) {
	if took > t.took {
		*t = timing{took, line}
	}
}

// A value is a part of a line.
type value struct {
	text string
	line int
}

func hasText(values []value, v value) bool {
	return slices.ContainsFunc(values, func(other value) bool { return other.text == v.text })
}

var seed = maphash.MakeSeed()

// outlineOf reads a file up to the first line that names a step, unless lastStep is "".
func outlineOf(f tree.File, pages tree.Pages, lastStep string) *outline {
	o := &outline{file: f, names: pairingNames(f), byShape: map[uint64]*event{}}
	byMessage := map[uint64]*event{} // spares a repeated message its shaping
	var timed struct {               // the last line that had a time
		*event
		at   time.Time
		line int
	}
	for page := range pages {
		for number, line := range page.UnmaskedLines() {
			if lastStep != "" && whole.Name.In(line, lastStep) {
				return o
			}
			entry := logs.Normalise(line)
			key := maphash.String(seed, entry.Message)
			e, isRepeat := byMessage[key]
			if !isRepeat {
				e = o.add(entry, number)
				if len(byMessage) == maxShapes {
					clear(byMessage)
				}
				byMessage[key] = e
			}
			if e == nil {
				continue
			}
			e.count++
			e.last = number
			if !entry.Time.IsZero() {
				if timed.event != nil {
					timed.pause.raise(entry.Time.Sub(timed.at), timed.line)
				}
				timed.event, timed.at, timed.line = e, entry.Time, number
			}
		}
	}
	return o
}

// add notes a message that is not known yet. It returns nil for one without a letter, or past the limit.
func (o *outline) add(entry logs.Entry, number int) *event {
	const longest = 16 << 10 // bytes of a line that are looked at
	message := entry.Message[:min(len(entry.Message), longest)]
	versions := versionsIn(message)
	shaped := logs.Shape(withoutVersions(message, versions))
	if !strings.ContainsFunc(shaped, unicode.IsLetter) {
		return nil
	}
	shape := maphash.String(seed, shaped)
	e := o.byShape[shape]
	if e == nil {
		if o.isCut = len(o.events) == maxShapes; o.isCut {
			return nil
		}
		e = &event{shape: shape, first: number}
		e.isError = lex.ContainsAny(strings.ToLower(entry.Level+" "+shaped), "error", "fail", "fatal", "panic", "denied", "refused", "timeout", "timed out", "cannot", "unable")
		o.byShape[shape] = e
		o.events = append(o.events, e)
	}
	e.stated.raise(longestDuration(message), number)
	for _, text := range list.First(versions, maxVersions-len(e.versions)) {
		e.versions = append(e.versions, value{strings.Clone(text), number})
	}
	if len(e.numbers) < maxNumbers {
		if numbers := (value{numbersIn(message), number}); numbers.text != "" && !hasText(e.numbers, numbers) {
			e.numbers = append(e.numbers, numbers)
		}
	}
	return e
}

// values yields the words of a line, without the punctuation around them.
func values(line string) iter.Seq[string] {
	return strings.FieldsFuncSeq(line, func(r rune) bool {
		switch r {
		case ' ', '\t', '"', '\'', ',', ';', '=', '(', ')', '[', ']', '{', '}', '<', '>':
			return true
		}
		return false
	})
}

// longestDuration returns the longest of those that a line states as "26m04s" or "12.5 seconds".
func longestDuration(line string) (longest time.Duration) {
	var previous string
	for word := range values(line) {
		word = strings.TrimRight(word, ".:")
		written := word
		if word == "seconds" || word == "minutes" {
			written = previous + word[:1]
		}
		if written != "" && lex.IsDigit(written[0]) && strings.IndexByte("smh", written[len(written)-1]) >= 0 {
			// Kubernetes writes a tenth of a CPU as 100m.
			isQuantity := word == written && strings.HasSuffix(word, "0m") && !strings.Contains(word, "h")
			if took, err := time.ParseDuration(written); err == nil && !isQuantity {
				longest = max(longest, took)
			}
		}
		previous = word
	}
	return longest
}

var (
	// versionWord matches v1.2, 1.2.3 or an image with its tag or digest, with any text attached.
	versionWord = regexp.MustCompile(`\bv\d+\.\d+|\d+\.\d+\.\d+|^[\w-]+\.[\w.:-]+/[\w./-]+(?::[\w.-]+|(?::[\w.-]+)?@sha256:\w+)$`)
	// addressOrPosition matches what only looks like a version: 10.0.0.1 and main.go:12.
	addressOrPosition = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+|\.go:\d+`)
	twoNumbers        = regexp.MustCompile(`^\d+\.\d+$`)
)

// versionsIn returns the words of a line that hold versions.
func versionsIn(line string) []string {
	var found []string
	var previous string
	for word := range values(line) {
		word = strings.TrimRight(word, ".:")
		if strings.Contains(word, ".") && strings.ContainsAny(word, digits) {
			isNamed := strings.HasSuffix(previous, "ersion") && twoNumbers.MatchString(word)
			if isNamed || versionWord.MatchString(word) && !addressOrPosition.MatchString(word) {
				found = append(found, word)
			}
		}
		previous = word
	}
	return found
}

// quantity matches a count or an amount, such as 12, 0/3, 80% or 512Mi. It is too short to be an id.
var quantity = regexp.MustCompile(`^-?\d{1,6}(?:/\d{1,6}|%|[KMGT]i?B?)?$`)

// numbersIn returns the counts and amounts in a line, with a space after each.
func numbersIn(line string) (numbers string) {
	for word := range values(line) {
		if word = strings.TrimRight(word, ".:"); strings.ContainsAny(word, digits) && quantity.MatchString(word) {
			numbers += word + " "
		}
	}
	return numbers
}

// withoutVersions makes a line the same whichever versions it names. Of "web:4.2-rc.1" it leaves "web:0".
func withoutVersions(line string, versions []string) string {
	for _, word := range versions {
		end := cmp.Or(strings.LastIndex(word, ":")+1, strings.IndexAny(word, digits))
		line = strings.Replace(line, word, word[:end]+"0", 1)
	}
	return line
}

const digits = "0123456789"

// isFarLonger reports whether something took so much longer than usual that it is worth a look.
func isFarLonger(took, usual time.Duration) bool {
	return usual > 0 && took >= 2*usual && took-usual >= 30*time.Second
}
