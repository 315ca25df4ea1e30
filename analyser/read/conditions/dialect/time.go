package dialect

import (
	"fmt"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// timeOf reads a value that is a time, or returns the zero time. Beyond what
// loggers write, it reads Go's %#v, a browser's tables and kubectl describe.
func timeOf(value string) time.Time {
	if at, _, ok := logs.CutTime(value); ok || value == "" {
		return at
	}
	if _, call, ok := strings.Cut(value, "time.Date("); ok {
		var year, day, hour, minute, second int
		var month string
		_, _ = fmt.Sscanf(call, "%d, time.%s %d, %d, %d, %d", &year, &month, &day, &hour, &minute, &second)
		value = fmt.Sprintf("%s %d %d %d:%02d:%02d", month, day, year, hour, minute, second)
	}
	for _, layout := range []string{"January, 2 2006 15:04:05", "1/2/2006, 3:04:05 PM", time.RFC1123Z} {
		if at, err := time.Parse(layout, value); err == nil && 2000 <= at.Year() && at.Year() < 2200 {
			return at.UTC()
		}
	}
	return time.Time{}
}

// durationAt reads text's first word as a duration, as in "4m30s, retrying" or "4m30s.".
func durationAt(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(strings.TrimSuffix(lex.Name(text), "."))
	return d, err == nil && d >= 0
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
