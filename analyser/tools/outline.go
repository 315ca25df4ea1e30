package tools

import (
	"hash/maphash"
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
	// numbers are those of each line, as in [figures], and each set once.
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

// A message has a seed of its own, since a line with the same text may have a prefix to lose.
var seed, messageSeed = maphash.MakeSeed(), maphash.MakeSeed()

// outlineOf reads a file up to the first line that names a step, unless lastStep is "".
func outlineOf(f tree.File, pages tree.Pages, lastStep string) *outline {
	o := &outline{file: f, names: pairingNames(f), byShape: map[uint64]*event{}}
	known := map[uint64]*event{} // by the hash of a message, or of a whole line that has no time
	var timed struct {           // the last line that had a time
		*event
		at   time.Time
		line int
	}
	for page := range pages {
		for number, line := range page.UnmaskedLines() {
			if lastStep != "" && whole.Name.In(line, lastStep) {
				return o
			}
			e, at := o.eventOf(line, number, known, timed.line == number-1)
			if e == nil {
				continue
			}
			e.count++
			e.last = number
			if !at.IsZero() {
				if timed.event != nil {
					timed.pause.raise(at.Sub(timed.at), timed.line)
				}
				timed.event, timed.at, timed.line = e, at, number
			}
		}
	}
	return o
}

// eventOf returns a line's event, which may be nil, and its time. known spares most lines their shaping.
func (o *outline) eventOf(line string, number int, known map[uint64]*event, followsTime bool) (*event, time.Time) {
	// Lines with times come in runs, so one that follows such a line is unlikely to be known whole.
	if !followsTime {
		if e, isRepeat := known[maphash.String(seed, line)]; isRepeat {
			return e, time.Time{}
		}
	}
	if len(known) >= 2*maxShapes {
		clear(known)
	}
	entry := logs.Normalise(line)
	key := maphash.String(messageSeed, entry.Message)
	e, isRepeat := known[key]
	if !isRepeat {
		e = o.add(entry, number)
		known[key] = e
	}
	if entry.Time.IsZero() {
		known[maphash.String(seed, line)] = e
	}
	return e, entry.Time
}

// add notes a message that is not known yet. It returns nil for one without a letter, or past the limit.
func (o *outline) add(entry logs.Entry, number int) *event {
	const longest = 16 << 10 // bytes of a line that are looked at
	message := entry.Message[:min(len(entry.Message), longest)]
	found := figuresIn(message)
	shaped := logs.Shape(withoutVersions(message, found.versions))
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
	e.stated.raise(found.longest, number)
	for _, text := range list.First(found.versions, maxVersions-len(e.versions)) {
		e.versions = append(e.versions, value{strings.Clone(text), number})
	}
	if numbers := (value{found.numbers, number}); numbers.text != "" && len(e.numbers) < maxNumbers && !hasText(e.numbers, numbers) {
		e.numbers = append(e.numbers, numbers)
	}
	return e
}
