package dialect

import (
	"cmp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	enterNode = "Enter ["
	timedOut  = "Timed out after "
)

var ginkgoCues = []string{enterNode, timedOut}

// ginkgo reads the lines of Ginkgo and Gomega. They state no condition, but tell
// the time, that a test gave up, and which of two values was only expected:
//
//	> Enter [It] becomes ready - cluster_test.go:12 @ 05/06/31 07:00:00
//	[FAILED] Timed out after 1800.001s.
//	to equal
//	    <v1.Condition>: {Type: "Ready", Status: "True"}
type ginkgo struct {
	stream        *stream
	entered       time.Time // when the current node began
	matcherIndent int       // that of "to equal"
}

func (g *ginkgo) read(l *plainLine) bool {
	s, indent := g.stream, len(l.text)-len(l.trimmed)
	if indent <= g.matcherIndent && l.trimmed != "" {
		s.isExpected = false
	}
	switch {
	case lex.HasAnyPrefix(strings.TrimPrefix(l.trimmed, "not "), "to equal", "to contain", "to consist", "to match", "to have", "to be "):
		s.flushDialects()
		s.isExpected, g.matcherIndent = true, indent
	case strings.HasPrefix(l.trimmed, enterNode):
		s.flush()
		_, written, _ := strings.Cut(l.trimmed, " @ ")
		g.entered = timeOf(written)
		s.testTime = g.entered
		s.setTime(cmp.Or(g.entered, l.at))
		return true
	case strings.HasPrefix(l.trimmed, timedOut):
		if timeout, ok := durationAt(l.trimmed[len(timedOut):]); ok && !g.entered.IsZero() {
			s.now = later(s.now, g.entered.Add(timeout))
		}
		s.testTime = s.now
		s.setTime(s.now)
		s.giveUp()
	}
	return false
}

func (g *ginkgo) wantsNext() bool { return g.stream.isExpected }
func (g *ginkgo) flush()          {}
