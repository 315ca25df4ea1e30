package dialect

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

const (
	// maxLayers is how many layers of escaping come off a line.
	maxLayers = 6
	// maxPartial is the longest line that is pieced together from go test -json.
	maxPartial = 256 << 10
)

// A line is plain text, and what the layers around it said.
type line struct {
	text    string // with its indentation
	number  int
	width   int // in bytes, before its prefixes came off
	at      time.Time
	waited  *time.Duration
	speaker string   // the pod or test that printed it
	about   Resource // what a structured log says that it is about
	sources int      // how many file.go:1: prefixes it had; the further lines of a message have fewer
}

func (l line) logged() bool { return l.sources > 0 || !l.at.IsZero() }

// A peeler takes the layers off raw lines. One raw line can hold many.
type peeler struct {
	yield   func(line)
	skim    func(l line, text string, layer int) // if set, takes over long escaped logs
	near    time.Time                            // the last time that had a year
	partial line                                 // the start of a line that go test -json split
}

func (p *peeler) peel(l line, layer int) {
	l.text = plain(l.text)
	l.width = len(l.text)
	p.cutPrefixes(&l)
	inner, ok := "", false
	if layer < maxLayers {
		inner, ok = p.open(&l)
	}
	if !ok {
		p.yield(l)
		return
	}
	if p.skim != nil && strings.Count(inner, "\n") > maxProse {
		p.skim(l, inner, layer+1)
		return
	}
	for text := range strings.Lines(inner) {
		l.text = strings.TrimSuffix(text, "\n")
		p.peel(l, layer+1)
	}
}

// mangledColour is a colour whose escape byte XML or a paste has lost, or a duration like [5m30s].
var mangledColour = regexp.MustCompile(`(?:\x{FFFD}|\^\[)?\[\d[\d;]*m(?:\d\d?s\])?`)

// plain strips colours and unusual spaces.
func plain(text string) string {
	text = strings.ReplaceAll(logs.Plain(text), "\u00a0", " ")
	if !strings.Contains(text, "[0m") || containsAny(text, `\u001b`, `\x1b`, "&#") {
		return text
	}
	return mangledColour.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasSuffix(match, "m") {
			return ""
		}
		return match
	})
}

// open takes one layer of escaping off l, if it has one.
func (p *peeler) open(l *line) (inner string, ok bool) {
	if inner, ok = p.openRecord(l); ok {
		return inner, true
	}
	text := strings.TrimSuffix(strings.TrimSpace(l.text), ",")
	if quoted, rest, closed := cutQuoted(text); closed && rest == "" && text[0] == '"' {
		return unescape(quoted), true // one line of a list of lines
	}
	if before, _, ok := strings.Cut(text, "'"); ok && !strings.Contains(before, `"`) && !endsInMessageKey(before) {
		if quoted, rest, _ := cutQuoted(text[len(before):]); strings.Count(quoted, `\n`) > 2 && hasStatus(quoted) { // Python's repr of an output
			return before + "\n" + unescape(quoted) + "\n" + rest, true
		}
	}
	if inner, ok = cutMarkup(l.text); ok {
		return inner, true
	}
	return openStrings(l.text)
}

// openRecord returns the text of a structured log's record, unless its other
// fields hold the conditions.
func (p *peeler) openRecord(l *line) (string, bool) {
	text := skipSpace(l.text)
	if quoted, ok := strings.CutPrefix(text, "msg="); ok {
		if inner, rest, _ := cutQuoted(quoted); strings.HasPrefix(quoted, `"`) {
			return unescape(inner) + "\n" + rest, true
		}
		return quoted, true
	}
	if !strings.HasPrefix(text, `{"`) {
		return "", false
	}
	for _, key := range [...]string{`"Time":`, `"time":`, `"ts":`, `"timestamp":`} {
		if stamp, _, _ := jsonString(text, key); stamp != "" {
			p.setTime(l, timeOf(stamp))
			break
		}
	}
	l.about = cmp.Or(reconciled(text), l.about)
	for _, key := range [...]string{`"Output":`, `"msg":`, `"log":`, `"message":`} {
		inner, before, after := jsonString(text, key)
		if before == "" || hasStatus(before) || hasStatus(after) || strings.Count(before, "{") > strings.Count(before, "}")+1 {
			continue
		}
		if key == `"message":` && !containsAny(text, `"level":`, `"severity":`, `"time":`, `"timestamp":`) {
			break
		}
		inner, p.partial = p.partial.text+unescape(inner), line{}
		if test, _, _ := jsonString(before, `"Test":`); test != "" {
			l.speaker = test
		}
		if key == `"Output":` && len(inner) >= 1000 && len(inner) < maxPartial && !strings.HasSuffix(inner, "\n") {
			p.partial, p.partial.text, inner = *l, inner, ""
		}
		return inner, true
	}
	return "", false
}

// reconciled returns the resource that a controller's record is about.
func reconciled(record string) (r Resource) {
	r.Kind, _, _ = jsonString(record, `"controllerKind":`)
	if before, _, ok := strings.Cut(record, `":{"name":"`); ok && r.Kind == "" {
		r.Kind, record = nameBefore(before), record[len(before):]
	}
	if r.Kind == "" || !isUpper(r.Kind[0]) {
		return Resource{}
	}
	r.Name, _, _ = jsonString(record, `"name":`)
	return r
}

// jsonString returns the still escaped string after key, and the text around it.
func jsonString(text, key string) (value, before, after string) {
	i := strings.Index(text, key)
	if i < 0 || !strings.HasPrefix(skipSpace(text[i+len(key):]), `"`) {
		return "", "", ""
	}
	value, after, _ = cutQuoted(skipSpace(text[i+len(key):]))
	return value, text[:i+len(key)], after
}

// openStrings unescapes the strings of text that hold documents or lines of their
// own. A document stays in its place, within what names it; lines go below. Quotes
// are not paired, since either end of the text may be cut off.
func openStrings(text string) (string, bool) {
	if !strings.Contains(text, `\`) && (!strings.Contains(text, `="`) || !hasStatus(text)) {
		return "", false
	}
	var out, below strings.Builder
	opened, quote := false, ""
	for start := 0; start <= len(text); {
		end := start + indexUnescaped(text[start:], '"')
		part, before := text[start:end], text[:max(0, start-1)]
		nested := containsAny(part, `\"`, `\n`, `\t`, `\u00`) && (len(part) == len(text) || hasStatus(part) || containsAny(part, `\":`, "--for")) ||
			strings.HasSuffix(before, "=") && strings.Contains(part, " ") && hasStatus(part)
		if !nested || endsInMessageKey(before) {
			out.WriteString(quote + part)
			quote = `"`
		} else if inner := strings.TrimSuffix(unescape(part), "\n"); start == 0 || isDocument(inner) {
			out.WriteString(inner)
			opened, quote = true, ""
		} else {
			out.WriteString(quote)
			below.WriteString("\n" + inner)
			opened, quote = true, `"`
		}
		start = end + 1
	}
	if rest := skipSpace(out.String()); below.Len() > 0 && fits(rest[len(nameAt(rest)):], "=") && !hasStatus(rest) {
		return below.String()[1:], true // a record's other fields
	}
	return out.String() + below.String(), opened
}

// isDocument reports whether text is JSON on one line, other than a log's record.
func isDocument(text string) bool {
	return hasAnyPrefix(text, `{"`, `[{"`) && !containsAny(text, "\n", `"msg":`, `"Output":`)
}

// endsInMessageKey reports whether the string after text is a condition's message.
func endsInMessageKey(text string) bool {
	return strings.EqualFold(nameBefore(strings.TrimRight(text, `": =`)), "message")
}
