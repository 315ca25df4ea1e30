package dialect

import (
	"cmp"
	"html"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// maxLayers is how many layers of escaping come off a line.
	maxLayers = 6
	// maxJoined is the longest line that is put together from pieces.
	maxJoined = 256 << 10
)

// A plainLine is plain text, and what the layers around it said.
type plainLine struct {
	text      string // with its indentation
	number    int
	at        time.Time
	waited    *time.Duration
	stream    string   // the pod or test that printed it
	about     Resource // what a structured log says that it is about
	positions int      // how many file.go:1: headers it had; the further lines of a message have fewer

	// These are set as wrapped lines are joined.
	trimmed   string // text without its indentation
	hasStatus bool
	hasCue    bool
}

// isLogged reports whether a logger wrote the line.
func (l *plainLine) isLogged() bool { return l.positions > 0 || !l.at.IsZero() }

// An unescaper finds the plain lines in raw ones. One raw line can hold many:
//
//	{"level":"info","msg":"conditions:\n- type: Ready\n  status: \"True\""}
type unescaper struct {
	yield func(plainLine)
	// readLog, if set, takes over a whole log that was escaped into one line.
	readLog  func(outer plainLine, text string, layer int)
	cues     *logs.Prefilter // if set, strings with one of these are opened too
	lastTime time.Time       // gives the year to times that have none
	partial  plainLine       // the start of a line that go test -json split
}

// read takes prefixes and escapes off l, which has lost so many layers already.
func (u *unescaper) read(l plainLine, layer int) {
	entry := logs.Normalise(l.text)
	if u.partial.text != "" {
		entry.Message, l.number = u.partial.text+entry.Message, u.partial.number
		u.partial = plainLine{}
	}
	l.text, l.positions = entry.Message, l.positions+entry.Positions
	l.waited, l.stream = cmp.Or(entry.Elapsed, l.waited), cmp.Or(entry.Stream, l.stream)
	u.setTime(&l, entry.TimeNear(u.lastTime))
	if entry.Partial && len(l.text) < maxJoined && u.readLog != nil {
		u.partial = l
		return
	}
	inner, ok := u.unescape(&l)
	switch {
	case !ok || layer == maxLayers:
		u.yield(l)
	case u.readLog != nil && strings.Count(inner, "\n") > maxProse:
		u.readLog(l, inner, layer+1)
	default:
		for text := range strings.Lines(inner) {
			l.text = strings.TrimSuffix(text, "\n")
			u.read(l, layer+1)
		}
	}
}

func (u *unescaper) setTime(l *plainLine, at time.Time) {
	if !at.IsZero() {
		l.at, u.lastTime = at, at
	}
}

// unescape takes one layer of escaping off l, if it has one.
func (u *unescaper) unescape(l *plainLine) (inner string, ok bool) {
	text := lex.SkipSpace(l.text)
	if value, ok := strings.CutPrefix(text, "msg="); ok { // logfmt
		if !strings.HasPrefix(value, `"`) {
			return value, true
		}
		quoted, rest, _ := lex.CutQuoted(value)
		return lex.Unescape(quoted) + "\n" + rest, true
	}
	if strings.HasPrefix(text, `{"`) {
		for _, key := range []string{`"Time":`, `"time":`, `"ts":`, `"timestamp":`} {
			written, _ := lex.StringField(text, key)
			u.setTime(l, timeOf(written))
		}
		l.about = cmp.Or(reconciledResource(text), l.about)
		if message, ok := recordMessage(text); ok {
			return message, true
		}
	}
	if quoted, rest, closed := lex.CutQuoted(strings.TrimSuffix(text, ",")); closed && rest == "" && text[0] == '"' {
		return lex.Unescape(quoted), true // one item of a list of lines
	}
	if inner, ok := unescapePython(text); ok {
		return inner, true
	}
	if inner, ok := unescapeXML(l.text); ok {
		return inner, true
	}
	return u.unescapeStrings(l.text)
}

// recordMessage returns the message of a JSON log's record, unless its other fields hold the conditions.
func recordMessage(record string) (string, bool) {
	for _, key := range []string{`"msg":`, `"Output":`, `"log":`, `"message":`} {
		before, value, _ := strings.Cut(record, key)
		value = lex.SkipSpace(value)
		isNested := value != "" && strings.Count(before, "{") > strings.Count(before, "}")+1
		if !strings.HasPrefix(value, `"`) || isNested {
			continue
		}
		message, after, _ := lex.CutQuoted(value)
		isCondition := key == `"message":` && !lex.ContainsAny(record, `"level":`, `"severity":`, `"time":`, `"timestamp":`)
		if !hasStatus(before) && !hasStatus(after) && !isCondition {
			return lex.Unescape(message), true
		}
	}
	return "", false
}

// reconciledResource returns the resource that a controller's record is about:
// `"controllerKind":"NodePool","name":"a"` or `"NodePool":{"name":"a"}`.
func reconciledResource(record string) Resource {
	kind, _ := lex.StringField(record, `"controllerKind":`)
	if before, _, ok := strings.Cut(record, `":{"name":"`); ok && kind == "" {
		kind, record = lex.LastName(before), record[len(before):]
	}
	if !lex.IsCapitalised(kind) {
		return Resource{}
	}
	name, _ := lex.StringField(record, `"name":`)
	return Resource{Kind: kind, Name: name}
}

// unescapePython opens Python's repr of a command's output: out = 'a:\n- b\n- c\n'.
func unescapePython(text string) (inner string, ok bool) {
	before, _, found := strings.Cut(text, "'")
	if !found || strings.Contains(before, `"`) || endsInMessageKey(before) {
		return "", false
	}
	quoted, rest, _ := lex.CutQuoted(text[len(before):])
	if strings.Count(quoted, `\n`) <= 2 || !hasStatus(quoted) {
		return "", false
	}
	return before + "\n" + lex.Unescape(quoted) + "\n" + rest, true
}

// junitTag matches a tag of JUnit's, with its message if it has one. <error> alone is Gomega's.
var junitTag = regexp.MustCompile(`<(?:/error>|(?:/?(?:testsuite|testcase|failure|skipped|system-out|system-err|propert)|error )(?:[^>]*?\bmessage="([^"]*))?[^>]*>?)`)

// unescapeXML undoes XML's escapes, and turns JUnit's tags into line breaks. Of
// their attributes only a message stays: a test's name is no observation.
func unescapeXML(text string) (inner string, ok bool) {
	inner = text
	if strings.Contains(text, "<") && lex.ContainsAny(text, "</", "<test", "<failure", "<skipped", "<system-", "<propert", "<error ", "<![") {
		outside, literal, hasLiteral := strings.Cut(text, "<![CDATA[")
		inner = junitTag.ReplaceAllString(strings.Replace(outside, "]]></", "</", 1), "\n$1\n")
		if hasLiteral {
			return inner + "\n" + literal, true
		}
	}
	hasEntity := strings.Contains(text, "&") && lex.ContainsAny(text, "&#", "&quot;", "&lt;", "&gt;", "&amp;", "&apos;")
	if inner == text && !hasEntity {
		return "", false
	}
	return html.UnescapeString(strings.TrimPrefix(inner, "\n")), true
}

// unescapeStrings opens the strings in text that hold documents or lines of their
// own. A document stays in its place, within what names it; lines go below. Quotes
// are not paired, since either end of the text may be cut off.
func (u *unescaper) unescapeStrings(text string) (inner string, ok bool) {
	if !strings.Contains(text, `\`) && (!strings.Contains(text, `="`) || !hasStatus(text)) {
		return "", false
	}
	var inPlace, below strings.Builder
	quote := "" // the one before the next part, unless that was dropped
	for start := 0; start <= len(text); {
		end := start + lex.IndexUnescaped(text[start:], '"')
		part, before := text[start:end], text[:max(0, start-1)]
		if !u.holdsText(part, before, len(part) == len(text)) {
			inPlace.WriteString(quote + part)
			quote = `"`
		} else if opened := strings.TrimSuffix(lex.Unescape(part), "\n"); start == 0 || isJSONDocument(opened) {
			inPlace.WriteString(opened)
			ok, quote = true, ""
		} else {
			inPlace.WriteString(quote)
			below.WriteString("\n" + opened)
			ok, quote = true, `"`
		}
		start = end + 1
	}
	rest := lex.SkipSpace(inPlace.String())
	if isLogfmt := strings.HasPrefix(lex.SkipName(rest), "="); isLogfmt && below.Len() > 0 && !hasStatus(rest) {
		return below.String()[1:], true // the record's other fields say nothing
	}
	return inPlace.String() + below.String(), ok
}

// holdsText reports whether the part of a line between two quotes is worth opening.
func (u *unescaper) holdsText(part, before string, isWholeLine bool) bool {
	isEscaped := lex.ContainsAny(part, `\"`, `\n`, `\t`, `\u00`)
	isLogfmtValue := strings.HasSuffix(before, "=") && strings.Contains(part, " ")
	if !isEscaped && !isLogfmtValue || endsInMessageKey(before) {
		return false
	}
	hasEscapedData := isEscaped && (isWholeLine || strings.Contains(part, `\":`))
	hasCue := u.cues != nil && u.cues.MatchesCase([]byte(part))
	return hasEscapedData || hasCue || hasStatus(part)
}

// isJSONDocument reports whether text is JSON on one line, other than a log's record.
func isJSONDocument(text string) bool {
	return lex.HasAnyPrefix(text, `{"`, `[{"`) && !lex.ContainsAny(text, "\n", `"msg":`, `"Output":`, `{"log":`)
}

// endsInMessageKey reports whether the string after text is a condition's message.
func endsInMessageKey(text string) bool {
	return strings.EqualFold(lex.LastName(strings.TrimRight(text, `": =`)), "message")
}
