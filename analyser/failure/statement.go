package failure

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// maxText is the longest text of a [Line].
	maxText = 1000
	// maxJoined is how many lines of a message make up its statement.
	maxJoined = 8
)

// A statement is one thing that a log says, on one line or several.
type statement struct {
	row           // the first line, with the text of all
	from, to int  // the rows that it covers
	asserted bool // it is the message with which a test or a tool failed
}

// A form is how one kind of program spreads a message over several lines.
type form struct {
	openers []string
	// holds reports whether next continues the message that began with first.
	holds func(first, next row) bool
}

var forms = []form{
	{[]string{"[FAILED]", "[PANICKED]", "[TIMEDOUT]"}, func(first, next row) bool { // Ginkgo 2
		return !strings.Contains(first.text, "] in [") && (next.text == "" || next.indent >= first.indent) &&
			!hasAnyPrefix(next.text, "< Exit", "> Enter", "•", "[FAILED]", "Full Stack", "Summarizing", "STEP:", ginkgoRule) &&
			(!strings.HasPrefix(next.text, "In [") || strings.HasPrefix(first.text, "[PANICKED]"))
	}},
	{[]string{"• Failure", "•! Panic", "•... Timeout"}, func(_, next row) bool { // Ginkgo 1
		return !hasAnyPrefix(next.text, "Full Stack", ginkgoRule)
	}},
	{[]string{"fail [", "{  fail ["}, func(_, next row) bool { // openshift-tests
		return (next.text != "" || next.indent > 0) && !hasAnyPrefix(next.text, "Ginkgo exit error", "failed: (", "fail [")
	}},
	{[]string{"│ Error:"}, func(_, next row) bool { // Terraform
		return strings.HasPrefix(next.text, "│") && !strings.HasPrefix(next.text, "│ Error:")
	}},
	{[]string{"E   "}, func(_, next row) bool { return next.text == "E" || strings.HasPrefix(next.text, "E   ") }}, // pytest
}

var (
	// position is the prefix of a Go test's log lines.
	position = regexp.MustCompile(`^[\w.-]+\.go:\d+:(?:\s+|$)`)
	// field is a line of a dump of a struct, JSON or YAML.
	field = regexp.MustCompile(`^(?:"[^"]+": .*|\w+: .*[,{\[]|[\[\]{}(),|]+|<[^>]*0x\w+>: ?\{?)$`)
	// tellingField is one that holds a message.
	tellingField = regexp.MustCompile(`^"(?:msg|message|stderr|error)": "[^"]`)
)

// fold groups rows into statements.
func (r *Rules) fold(rows []row) []statement {
	var statements []statement
	for i := 0; i < len(rows); {
		first := rows[i]
		s := statement{row: first, from: i, to: i + 1}
		holds := isIndented
		if f := slices.IndexFunc(forms, func(f form) bool { return hasAnyPrefix(first.text, f.openers...) }); f >= 0 {
			holds, s.asserted = forms[f].holds, true
		} else if !r.introduces(first) {
			holds = nil
		}
		for holds != nil && s.to < len(rows) && rows[s.to].number == rows[s.to-1].number+1 && holds(first, rows[s.to]) {
			s.to++
		}
		if s.asserted || s.to > i+1 {
			s.join(rows[i:s.to])
			s.asserted = s.asserted || hasPosition(first.text) && r.assertions.in(strings.ToLower(s.text))
		}
		if s.text != "" {
			statements = append(statements, s)
		}
		i = s.to
	}
	return statements
}

func isIndented(first, next row) bool { return next.indent > first.indent && !hasPosition(next.text) }

// introduces reports whether the lines indented under first are part of what it says.
func (r *Rules) introduces(first row) bool {
	if hasPosition(first.text) {
		return true
	}
	if first.text == "" || !strings.ContainsAny(first.text[len(first.text)-1:], ":{>") && !strings.Contains(first.text, "! => ") {
		return false
	}
	lower := strings.ToLower(first.text)
	return r.trouble.in(lower) && !r.noise.in(lower) && !field.MatchString(first.text) || strings.Contains(lower, "! => ")
}

// join makes the statement's text from those of its rows that say something.
func (s *statement) join(rows []row) {
	if strings.HasPrefix(s.text, "•") {
		// Ginkgo 1 names the spec first, up to an empty line.
		rows = rows[min(slices.IndexFunc(rows, func(r row) bool { return r.text == "" })+1, len(rows)-1):]
		s.number = rows[0].number
	}
	var parts []string
	for i, r := range rows {
		part := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(r.text, "│"), "E   "))
		if len(parts) == maxJoined {
			break
		}
		if part != "" && !slices.Contains(parts, part) && (i == 0 || !isScaffolding(part)) {
			parts = append(parts, part)
		}
	}
	s.text = strings.Join(parts, " ")
}

// isScaffolding recognises the lines of a message that locate it or dump its data.
func isScaffolding(text string) bool {
	return isLocation(text) || text == "E" || text == "occurred" ||
		hasAnyPrefix(text, "In [", "Error Trace:", "Test: ", "The function passed to ", "StdOut>", "StdErr>") ||
		field.MatchString(text) && !tellingField.MatchString(text)
}

// isLocation recognises a line that is only a place in Go source.
func isLocation(text string) bool {
	file, line, ok := strings.Cut(text, ".go:")
	line, _, _ = strings.Cut(line, " +0x")
	return ok && !strings.Contains(file, " ") && line != "" && strings.Trim(line, "0123456789") == ""
}

func hasPosition(text string) bool { return withoutPosition(text) != text }

func withoutPosition(text string) string {
	if !strings.Contains(text, ".go:") {
		return text
	}
	return text[len(position.FindString(text)):]
}

// shorten cuts text to limit bytes. It keeps the beginning, and then either the
// text from offset cause on or the end, where a chain of errors has its root.
func shorten(text string, limit, cause int) string {
	if len(text) <= limit {
		return text
	}
	const gap = " … "
	startSize := limit * 3 / 5
	restSize := limit - startSize - len(gap)
	from := len(text) - restSize
	if cause >= startSize {
		from = min(from, max(startSize, cause-restSize/3))
	}
	// Cutting at spaces splits neither a character nor a secret.
	start, rest := text[:startSize], text[from:from+restSize]
	start = start[:max(strings.LastIndexByte(start, ' '), 0)]
	_, rest, _ = strings.Cut(rest, " ")
	if from+restSize < len(text) {
		rest = rest[:max(strings.LastIndexByte(rest, ' '), 0)]
	}
	return strings.TrimSpace(start + gap + rest)
}
