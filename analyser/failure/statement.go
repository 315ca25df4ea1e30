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
	row             // the first line, with the text of all
	lower    string // the text as patterns see it
	from, to int    // the rows that it covers
	asserted bool   // it is the message with which a test or a tool failed
	stale    bool   // see markStale
}

// A form is how one kind of program spreads its failure over several lines.
type form struct {
	openers []string
	// holds reports whether next continues the message that began with first.
	holds func(first, next row) bool
	// gist, if set, picks the rows that are the message itself.
	gist func([]row) []row
}

var forms = []form{
	{ // Ginkgo 2
		openers: []string{"[FAILED]", "[PANICKED]", "[TIMEDOUT]"},
		holds: func(first, next row) bool {
			return !strings.Contains(first.text, "] in [") && (next.text == "" || next.indent >= first.indent) &&
				!startsWith(next.text, "< Exit", "> Enter", "•", "[FAILED]", "Full Stack", "Summarizing", "STEP:", ginkgoRule) &&
				(!strings.HasPrefix(next.text, "In [") || strings.HasPrefix(first.text, "[PANICKED]"))
		},
	},
	{ // Ginkgo 1, which names the spec first
		openers: []string{"• Failure", "•! Panic", "•... Timeout"},
		holds:   func(_, next row) bool { return !startsWith(next.text, "Full Stack", ginkgoRule) },
		gist: func(rows []row) []row {
			return rows[slices.IndexFunc(rows, func(r row) bool { return r.text == "" })+1:]
		},
	},
	{ // openshift-tests
		openers: []string{"fail [", "{  fail ["},
		holds: func(first, next row) bool {
			return (next.text != "" || next.indent > 0 || strings.HasSuffix(first.text, ":")) && !startsWith(next.text, "Ginkgo exit error", "failed: (", "fail [")
		},
	},
	{ // Terraform
		openers: []string{"│ Error:"},
		holds: func(_, next row) bool {
			return strings.HasPrefix(next.text, "│") && !strings.HasPrefix(next.text, "│ Error:")
		},
	},
	{ // Ansible
		openers: []string{"fatal: [", "failed: ["},
		holds:   func(first, next row) bool { return next.indent > first.indent || next.text == "}" },
		gist:    taskMessages,
	},
	{ // Go's runtime
		openers: []string{"panic: ", "fatal error: ", "WARNING: DATA RACE"},
		holds: func(first, next row) bool {
			return next.text == "" || next.indent > first.indent || strings.HasSuffix(next.text, ")") && !strings.HasPrefix(next.text, "--- ") ||
				startsWith(next.text, "goroutine ", "[signal ", "running tests:", "Read at ", "Write at ")
		},
		gist: panicSite,
	},
	{ // pytest
		openers: []string{"E   "},
		holds:   func(_, next row) bool { return next.text == "E" || strings.HasPrefix(next.text, "E   ") },
	},
}

// panicSite picks a panic or a race and the first function of its stack outside the
// standard library, which tells one nil pointer from another.
func panicSite(rows []row) []row {
	for _, r := range rows[1:] {
		call := strings.LastIndexByte(r.text, '(')
		host, _, inModule := strings.Cut(r.text, "/")
		if call > 0 && (inModule && strings.Contains(host, ".") || strings.HasPrefix(r.text, "main.")) {
			r.text = "in " + r.text[:call]
			return []row{rows[0], r}
		}
	}
	return rows[:1]
}

// taskMessages picks a task's heading and the telling fields of its result, which is JSON or YAML.
func taskMessages(rows []row) []row {
	picked, telling := rows[:1:1], false
	for _, r := range rows[1:] {
		if r.indent <= rows[1].indent {
			telling = startsWith(r.text, "msg: ", "stderr: ") && !strings.HasSuffix(r.text, ": ''") || tellingField.MatchString(r.text)
		}
		if telling {
			picked = append(picked, r)
		}
	}
	return picked
}

var (
	// position is the prefix of a Go test's log lines.
	position = regexp.MustCompile(`^[\w.-]+\.go:\d+:(?:\s+|$)`)
	// field is a line of a dump of a struct or of JSON.
	field = regexp.MustCompile(`^(?:"[^"]+": .*|\w+: .*[,{\[]|[\[\]{}(),|]+|<[^>]*0x\w+>: ?\{?)$`)
	// tellingField is one that holds a message.
	tellingField = regexp.MustCompile(`^"(?:msg|message|stderr|error)": "[^"]`)
)

// fold groups rows into statements.
func (r *Rules) fold(rows []row) []statement {
	var statements []statement
	for from := 0; from < len(rows); {
		s := r.statementAt(rows, from)
		if s.text != "" {
			statements = append(statements, s)
		}
		from = s.to
	}
	return statements
}

func (r *Rules) statementAt(rows []row, from int) statement {
	first := rows[from]
	s := statement{row: first, lower: lowerBody(first.text), from: from, to: from + 1}
	var f form
	if i := slices.IndexFunc(forms, func(f form) bool { return startsWith(first.text, f.openers...) }); i >= 0 {
		f, s.asserted = forms[i], true
	} else {
		f.holds = r.continuation(s)
	}
	for s.to < len(rows) && rows[s.to].number == rows[s.to-1].number+1 && f.holds(first, rows[s.to]) {
		s.to++
	}
	if !s.asserted && s.to == from+1 {
		return s
	}
	message := rows[from:s.to]
	if f.gist != nil {
		message = f.gist(message)
	}
	if len(message) > 0 {
		s.number = message[0].number
	}
	s.text = r.join(message)
	s.lower = lowerBody(s.text)
	s.asserted = s.asserted || hasPosition(first.text) && r.assertions.in(s.lower)
	return s
}

// continuation says which lines carry on a statement of no known form.
func (r *Rules) continuation(s statement) func(first, next row) bool {
	return func(first, next row) bool {
		isIndented := next.indent > first.indent && !hasPosition(next.text) && !startsWith(next.text, "--- FAIL", "--- PASS", "--- SKIP", "=== ")
		if hasPosition(first.text) || strings.HasPrefix(first.text, "+") && strings.HasSuffix(first.text, " '") { // or a traced script
			return isIndented
		}
		explains := startsWith(next.text, "Message: ", "Reason: ", "Details: ", "Caused by: ", "Command Output: ") && !strings.HasSuffix(next.text, ",")
		announces := strings.HasSuffix(s.text, ":") && next.text != "" && next.level != routine && (isIndented || next.number == first.number+1)
		return (explains || announces) && next.test == first.test &&
			r.trouble.in(s.lower) && !r.noise.in(s.lower) && !r.noise.in(lowerBody(next.text))
	}
}

// lowerBody returns the text that patterns are matched against.
func lowerBody(text string) string { return strings.ToLower(text[len(position.FindString(text)):]) }

// join makes one line of a message. Of a long one it takes the opening, then
// what gives a cause or is not indented, since the rest is mostly a dump.
func (r *Rules) join(rows []row) string {
	var parts []string
	var spare []int // the parts that can go
	for i, row := range rows {
		part := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(row.text, "│"), "E   "))
		if part == "" || slices.Contains(parts, part) || i > 0 && isScaffolding(part) {
			continue
		}
		if len(parts) >= maxJoined/2 && row.indent > rows[0].indent && !r.causes.in(strings.ToLower(part)) {
			spare = append(spare, len(parts))
		}
		parts = append(parts, part)
	}
	for _, i := range slices.Backward(spare) {
		if len(parts) > maxJoined {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	if len(parts) > maxJoined {
		parts = slices.Delete(parts, maxJoined-2, len(parts)-2)
	}
	return strings.Join(parts, " ")
}

// isScaffolding recognises the lines of a message that locate it or dump its data.
func isScaffolding(text string) bool {
	return isLocation(text) || text == "E" || text == "occurred" ||
		startsWith(text, "In [", "Error Trace:", "Test: ", "The function passed to ", "StdOut>", "StdErr>", "Gomega truncated", "Consider having", "Learn more here", "Diff:", "--- Expected", "+++ Actual", "@@ ") ||
		field.MatchString(text) && !tellingField.MatchString(text)
}

// isLocation recognises a line that is only a place in Go source.
func isLocation(text string) bool {
	file, line, ok := strings.Cut(text, ".go:")
	line, _, _ = strings.Cut(line, " +0x")
	return ok && !strings.Contains(file, " ") && line != "" && strings.Trim(line, "0123456789") == ""
}

func hasPosition(text string) bool {
	return strings.Contains(text, ".go:") && position.MatchString(text)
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
