package dialect

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// fits reports whether text starts like shape, in which 9 is any digit and ? any byte.
func fits(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if s, c := shape[i], text[i]; s != '?' && s != c && (s != '9' || !isDigit(c)) {
			return false
		}
	}
	return true
}

// number returns the value of text, or 0 if it has none.
func number(text string) int {
	n, _ := strconv.Atoi(skipSpace(text))
	return n
}

// cutClock cuts a time of day, with any fraction, off the start of text.
func cutClock(text string) (clock time.Duration, rest string, ok bool) {
	if !fits(text, "99:99:99") {
		return 0, text, false
	}
	clock = time.Duration(number(text[:2])*3600+number(text[3:5])*60+number(text[6:8])) * time.Second
	rest = text[8:]
	if fits(rest, ".9") || fits(rest, ",9") {
		rest = rest[1:]
		for unit := time.Second / 10; fits(rest, "9"); unit, rest = unit/10, rest[1:] {
			clock += time.Duration(rest[0]-'0') * unit
		}
	}
	return clock, rest, true
}

// cutTime cuts a date and time off the start of text, as RFC 3339, Go's %v or
// its log package write them. Go's zero time, too, gives the zero time.
func cutTime(text string) (at time.Time, rest string, ok bool) {
	if !fits(text, "9999-99-99?") && !fits(text, "9999/99/99 ") {
		return time.Time{}, text, false
	}
	clock, rest, ok := cutClock(text[11:])
	if !ok {
		return time.Time{}, text, false
	}
	rest = strings.TrimPrefix(rest, "Z")
	for _, shape := range [...]string{" ?9999", "?99:99", "?9999"} {
		if zone := strings.TrimPrefix(rest, " "); fits(rest, shape) && (zone[0] == '+' || zone[0] == '-') {
			offset := time.Duration(number(zone[1:3])*60+number(rest[len(shape)-2:len(shape)])) * time.Minute
			if zone[0] == '-' {
				offset = -offset
			}
			clock, rest = clock-offset, rest[len(shape):]
			if name := lettersAt(strings.TrimPrefix(rest, " ")); shape[0] == ' ' && name != "" && strings.ToUpper(name) == name {
				rest = strings.TrimPrefix(rest, " ")[len(name):]
			}
			break
		}
	}
	if fits(rest, " m=?9") { // the monotonic clock
		rest = rest[4+len(nameAt(rest[4:])):]
	}
	return plausible(date(number(text[:4]), number(text[5:7]), number(text[8:10])).Add(clock)), rest, true
}

// cutYearless cuts a time like "Jan 2 15:04:05" or klog's "I0102 15:04:05" off
// the start of text. It is the zero time unless near gives the year.
func cutYearless(text string, near time.Time) (at time.Time, rest string, ok bool) {
	var month, day int
	switch {
	case fits(text, "?9999 99:") && isUpper(text[0]):
		month, day, rest = number(text[1:3]), number(text[3:5]), text[6:]
	case fits(text, "99-99 99:"):
		month, day, rest = number(text[:2]), number(text[3:5]), text[6:]
	case fits(text, "??? ?9 99:"):
		month = strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", text[:3])/3 + 1
		day, rest = number(text[4:6]), text[7:]
	}
	clock, rest, ok := cutClock(rest)
	if !ok || near.IsZero() {
		return time.Time{}, rest, ok
	}
	at = date(near.Year(), month, day).Add(clock)
	return plausible(at.AddDate(-int(at.Sub(near)/(300*24*time.Hour)), 0, 0)), rest, true
}

// timeOf reads a value that is a time, or returns the zero time.
func timeOf(value string) time.Time {
	if at, _, ok := cutTime(value); ok || value == "" {
		return at
	}
	if _, call, ok := strings.Cut(value, "time.Date("); ok {
		var year, day, hour, minute, second int
		var month string
		_, _ = fmt.Sscanf(call, "%d, time.%s %d, %d, %d, %d", &year, &month, &day, &hour, &minute, &second)
		value = fmt.Sprintf("%s %d %d %d:%02d:%02d", month, day, year, hour, minute, second)
	}
	for _, layout := range [...]string{"January, 2 2006 15:04:05", "01/02/06 15:04:05", "1/2/2006, 3:04:05 PM", time.RFC1123Z} {
		if at, err := time.Parse(layout, value); err == nil {
			return plausible(at.UTC())
		}
	}
	return time.Time{}
}

// durationAt reads the duration that text starts with.
func durationAt(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(strings.TrimSuffix(nameAt(text), "."))
	return d, err == nil && d >= 0
}

func date(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

// plausible turns the many spellings of "never" into the zero time.
func plausible(at time.Time) time.Time {
	if year := at.Year(); year < 2000 || year >= 2200 {
		return time.Time{}
	}
	return at
}
