package versions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

const (
	// MaxVersions is how many different versions are kept of one file, and of one build.
	MaxVersions = 5000
	// maxLine is the longest line that is tried. pip lists all that it installed in one.
	maxLine = 64 << 10
	// maxField is the longest name or version that is kept.
	maxField = 200
)

// A Reader is a [logs.Handler] that collects the versions in one log.
type Reader struct {
	patterns *Patterns
	path     string
	list     *matcher // set while the lines of its list arrive
	found    set
}

// NewReader returns a reader for the log at path.
func (p *Patterns) NewReader(path string) *Reader {
	return &Reader{patterns: p, path: path}
}

// HandleLine reads one line. It asks for the next one while it is inside a list.
func (r *Reader) HandleLine(line logs.Line) (more bool) {
	if r.found.truncated || len(line.Text) > maxLine {
		r.list = nil
		return false
	}
	if r.list != nil && r.match(r.list, line) {
		return true
	}
	r.list = nil
	literals := r.patterns.prefilter.Literals(line.Text)
	for i := range r.patterns.matchers {
		m := &r.patterns.matchers[i]
		switch {
		case !slices.Contains(literals, m.literal):
		case m.isList:
			r.list = m
			return true
		case r.match(m, line):
			return false
		}
	}
	return false
}

// match keeps every version that m finds in the line, and reports whether it matched at all.
func (r *Reader) match(m *matcher, line logs.Line) bool {
	entry := line.Entry()
	if r.matchText(m, entry.Text, line.Number) {
		return true
	}
	// A pattern may be anchored at the start of what follows a logger's header.
	return entry.Message != entry.Text && r.matchText(m, entry.Message, line.Number)
}

func (r *Reader) matchText(m *matcher, text string, line int) bool {
	text = strings.TrimSpace(text)
	matches := m.re.FindAllStringSubmatchIndex(text, -1)
	for _, match := range matches {
		name := cmp.Or(string(m.re.ExpandString(nil, "$name", text, match)), m.name)
		version := strings.TrimRight(string(m.re.ExpandString(nil, "$version", text, match)), ".")
		if isField(name) && isField(version) {
			r.found.add(Version{Kind: m.kind, Name: name, Version: version, Path: r.path, Line: line})
		}
	}
	return len(matches) > 0
}

func isField(text string) bool { return text != "" && len(text) <= maxField }

// Close returns each version once, in the log's order, and whether there were more than [MaxVersions].
func (r *Reader) Close() (found []Version, truncated bool) {
	return r.found.versions, r.found.truncated
}
