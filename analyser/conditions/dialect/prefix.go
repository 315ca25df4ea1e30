package dialect

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// maxPrefixes is how many prefixes come off a line, in each layer.
const maxPrefixes = 10

// cutPrefixes takes off l what loggers, pods and quoting put before each line,
// in any order. The indentation that is left is that after the last of them.
func (p *peeler) cutPrefixes(l *line) {
	for range maxPrefixes {
		rest, ok := p.cutPrefix(l, skipSpace(l.text))
		if rest = strings.TrimPrefix(rest, ":"); !ok || rest != "" && !isSpace(rest[0]) {
			return
		}
		l.text = rest[min(1, len(rest)):]
	}
}

var levels = []string{"INFO", "WARN", "WARNING", "ERROR", "ERRO", "DEBUG", "DEBU", "FATAL", "STEP"}

// podName is how a Deployment's pod, and perhaps its container, starts a line.
var podName = regexp.MustCompile(`^[a-z0-9/-]+-[0-9a-f]{8,10}-[a-z0-9]{5}(?:[ /][a-z][a-z-]*(?: |$))?`)

func (p *peeler) cutPrefix(l *line, text string) (rest string, ok bool) {
	if rest, ok = p.cutStamp(l, text); ok || text == "" {
		return rest, ok
	}
	word := nameAt(text)
	rest = text[len(word):]
	switch {
	case text[0] == '>':
		return " " + strings.TrimPrefix(strings.TrimLeft(text, ">"), " "), true
	case text[0] == '[', slices.Contains(levels, word) && fits(rest, "["):
		return p.cutBracket(l, rest)
	case slices.Contains(levels, word), word == "//":
		return rest, true
	case strings.HasSuffix(word, ".go") && fits(rest, ":9"):
		l.sources++
		return strings.TrimPrefix(strings.TrimLeft(rest[1:], "0123456789"), "]"), true
	case word == "stdout" || word == "stderr":
		return strings.TrimPrefix(rest, " F"), true
	case word == "level" && fits(rest, "="):
		return rest[1+len(nameAt(rest[1:])):], true
	case (word == "time" || word == "ts") && fits(rest, "="):
		rest, ok = p.cutStamp(l, strings.TrimPrefix(rest[1:], `"`))
		return strings.TrimPrefix(rest, `"`), ok
	case word == "-" && l.width > len(l.text) && strings.Contains(rest[:min(len(rest), 80)], " - "): // Python's "- logger - INFO -"
		words := strings.SplitN(rest, " ", 6)
		ok = len(words) > 4 && words[2] == "-" && slices.Contains(levels, words[3]) && words[4] == "-"
		return rest[len(strings.Join(words[:min(5, len(words))], " ")):], ok
	case fits(rest, " ") && fits(rest[1+len(nameAt(rest[1:])):], "[9") && l.width > len(l.text): // the journal's "host unit[1]:"
		_, rest, ok = strings.Cut(text, "]:")
		return rest, ok
	case !containsAny(word, "-", "_"):
		return "", false
	case strings.HasPrefix(skipSpace(rest), "|") && (strings.Count(rest, "|") == 1 || fits(word[max(0, len(word)-2):], "_9")):
		l.speaker = word
		return skipSpace(rest)[1:], true
	case strings.Count(word, "-") >= 2 && podName.MatchString(text):
		l.speaker = word
		return text[len(strings.TrimSuffix(podName.FindString(text), " ")):], true
	}
	return "", false
}

// cutStamp cuts a time, with or without a date.
func (p *peeler) cutStamp(l *line, text string) (string, bool) {
	if len(text) < len("15:04:05") || !isDigit(text[1]) && text[3] != ' ' {
		return text, false
	}
	at, rest, ok := cutTime(text)
	if !ok {
		at, rest, ok = cutYearless(text, p.near)
		if pid := skipSpace(rest); ok && isUpper(text[0]) && isDigit(text[1]) && fits(pid, "9") { // klog's
			rest = pid[len(nameAt(pid)):]
		}
	}
	if !ok {
		_, rest, ok = cutClock(text)
	}
	// A time with Go's zone is part of a wrapped condition.
	if stamp := text[:len(text)-len(rest)]; ok && (fits(rest, " +9999") || fits(rest, " -9999") || len(stamp) > 24 && containsAny(stamp, " +0", " -0")) {
		return text, false
	}
	p.setTime(l, at)
	return rest, ok
}

// cutBracket cuts a bracketed time, elapsed time, pod or label.
func (p *peeler) cutBracket(l *line, text string) (string, bool) {
	inside, rest, ok := strings.Cut(text[1:], "]")
	if after, stamped := p.cutStamp(l, inside); ok && stamped && after == "" {
		return rest, true
	}
	if !ok || len(inside) > 200 || strings.ContainsAny(inside, `[{"`) || hasStatus(inside) {
		return "", false
	}
	if d, ok := durationAt(strings.TrimLeft(inside, " tT=+")); ok {
		l.waited = &d
	} else if nameAt(inside) == inside && strings.ContainsAny(inside, "/-") {
		l.speaker = inside
	}
	return rest, true
}

func (p *peeler) setTime(l *line, at time.Time) {
	if !at.IsZero() {
		l.at, p.near = at, at
	}
}
