package logs

import (
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// dateLayouts are what can stand before a time of day. Y, M and D are digits of
// the year, month and day, and N is a letter of the month's name.
var dateLayouts = []string{
	"YYYY-MM-DDT", "YYYY-MM-DD ", "YYYY/MM/DD ", "NNN DD ", "NNN  D ", "NNN D ", "MMDD ", "MM/DD/YY ", "MM/DD/YYYY ", "MM-DD ",
}

// A stamp is a time as a log writes it. The parts that it leaves out are zero.
type stamp struct {
	year, month, day int
	clock            time.Duration // since midnight in UTC
}

// CutTime cuts a time off the start of text, as RFC 3339, Go's %v or a logger
// writes it. A time with no zone is in UTC. The result is the zero time if the text
// gives no year, or one that stands for "never", such as 1970.
func CutTime(text string) (at time.Time, rest string, ok bool) {
	s, rest, ok := cutStamp(text)
	return s.time(), rest, ok
}

func (s stamp) time() time.Time {
	if s.year < 2000 || s.year >= 2200 {
		return time.Time{}
	}
	return time.Date(s.year, time.Month(s.month), s.day, 0, 0, 0, 0, time.UTC).Add(s.clock)
}

// cutStamp cuts a time of day, with any date before it and any zone after it.
func cutStamp(text string) (s stamp, rest string, ok bool) {
	// The first colon is the clock's, so only layouts of one length need trying.
	start := strings.IndexByte(text[:min(len(text), len("YYYY-MM-DD hh:"))], ':') - len("hh")
	if start < 0 || !lex.HasShape(text[start:], "99:99:99") {
		return stamp{}, text, false
	}
	ok = start == 0
	for i := 0; !ok && i < len(dateLayouts); i++ {
		s, ok = parseDate(text[:start], dateLayouts[i])
	}
	if !ok {
		return stamp{}, text, false
	}
	rest = text[start:]
	s.clock = pair(rest)*time.Hour + pair(rest[3:])*time.Minute + pair(rest[6:])*time.Second
	rest = rest[len("hh:mm:ss"):]
	if lex.HasShape(rest, ".9") || lex.HasShape(rest, ",9") {
		rest = rest[1:]
		for unit := time.Second / 10; lex.HasShape(rest, "9"); unit /= 10 {
			s.clock += time.Duration(rest[0]-'0') * unit
			rest = rest[1:]
		}
	}
	offset, rest := cutZone(rest)
	s.clock -= offset
	return s, rest, true
}

func parseDate(text, layout string) (s stamp, ok bool) {
	if len(text) != len(layout) {
		return s, false
	}
	for i := range len(layout) {
		digit, isDigit := int(text[i]-'0'), lex.IsDigit(text[i])
		switch part := layout[i]; {
		case part == 'Y' && isDigit:
			s.year = s.year*10 + digit
		case part == 'M' && isDigit:
			s.month = s.month*10 + digit
		case part == 'D' && isDigit:
			s.day = s.day*10 + digit
		case part == 'N':
			s.month = (strings.Index("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", text[:4]) + 4) / 4
		case part != text[i]:
			return s, false
		}
	}
	if layout == "MM/DD/YY " {
		s.year += 2000
	}
	return s, 1 <= s.month && s.month <= 12
}

// cutZone cuts "Z", "+02:00", "+0200" or Go's " +0200 CEST m=+4.5".
func cutZone(text string) (offset time.Duration, rest string) {
	zone, isGo := strings.CutPrefix(text, " ")
	switch {
	case !lex.HasAnyPrefix(zone, "+", "-"):
		return 0, strings.TrimPrefix(text, "Z")
	case lex.HasShape(zone, "?9999"):
		offset, rest = pair(zone[1:])*time.Hour+pair(zone[3:])*time.Minute, zone[5:]
	case lex.HasShape(zone, "?99:99"):
		offset, rest = pair(zone[1:])*time.Hour+pair(zone[4:])*time.Minute, zone[6:]
	default:
		return 0, text
	}
	if zone[0] == '-' {
		offset = -offset
	}
	if name := lex.Letters(strings.TrimPrefix(rest, " ")); isGo && name != "" && strings.ToUpper(name) == name {
		rest = strings.TrimPrefix(rest, " ")[len(name):]
	}
	if lex.HasShape(rest, " m=?9") {
		rest = lex.SkipName(rest[len(" m=+"):])
	}
	return offset, rest
}

// pair returns the number in the two digits that text starts with.
func pair(text string) time.Duration { return time.Duration((text[0]-'0')*10 + text[1] - '0') }
