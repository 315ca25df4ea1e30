package failure

import (
	"fmt"
	"log/slog"
	"strings"
)

// A feature is one reason to rank a candidate up or down. Its value is between 0
// and 1, and a candidate's score is the sum of each value times its weight.
type feature struct {
	name   string
	weight float64
	value  func(*ranked) float64
}

const (
	// halfwayLines is how far from the failure "near-failure" is at half its weight.
	halfwayLines = 40
	// halfwayTests is how many further tests bring "shared-by-tests" to half its weight.
	halfwayTests = 2
)

var features = []feature{
	// How strongly its words say that something is wrong.
	{"crash", 90, when(func(c *ranked) bool { return c.Severity == crash })},
	{"message", 60, when(func(c *ranked) bool { return c.Severity == message })},
	{"test-heading", 58, when(func(c *ranked) bool { return c.Severity == testHeading })},
	{"error", 38, when(func(c *ranked) bool { return c.Severity == declaredError })},
	{"trouble", 20, when(func(c *ranked) bool { return c.Severity == trouble })},

	// How much they say about why.
	{"cause", 12, when(func(c *ranked) bool { return c.Explanation == cause && c.Severity > warning })},
	{"symptom", -5, when(func(c *ranked) bool { return c.Explanation == symptom })},
	{"summary", -30, when(func(c *ranked) bool { return c.Explanation == summary })},

	// Where it stands.
	{"near-failure", 36, func(c *ranked) float64 { return fade(c.linesToFailure, halfwayLines) }},
	{"after-failure", -26, when(func(c *ranked) bool { return c.afterFailure && c.Severity != crash })},
	{"carried-on", -8, when(func(c *ranked) bool { return c.carriedOn })},
	{"follows-error", -6, when(func(c *ranked) bool { return c.followsError })},
	{"in-failed-test", 30, when(func(c *ranked) bool { return c.InFailedTest })},
	{"shared-by-tests", 16, func(c *ranked) float64 { return 1 - fade(max(c.failedTestCount-1, 0), halfwayTests) }},
}

// when makes a feature's value of a fact: 1 if it holds, and otherwise 0.
func when(holds func(*ranked) bool) func(*ranked) float64 {
	return func(c *ranked) float64 {
		if holds(c) {
			return 1
		}
		return 0
	}
}

// fade is 1 at a distance of 0, a half at halfway, and tends to 0.
func fade(distance, halfway int) float64 { return float64(halfway) / float64(halfway+distance) }

func scoreOf(c *ranked) (score float64) {
	for _, f := range features {
		score += f.weight * f.value(c)
	}
	return score
}

// explainScore lists what each feature adds to a candidate's score.
func explainScore(c *ranked) string {
	var terms []string
	for _, f := range features {
		if value := f.value(c); value != 0 {
			terms = append(terms, fmt.Sprintf("%s=%+.0f", f.name, f.weight*value))
		}
	}
	return strings.Join(terms, " ")
}

// LogFeatures logs how each key line was scored, at level debug. It leaves out their text, which may be private.
func (f Failure) LogFeatures() {
	for i, line := range f.Lines {
		slog.Debug("key line", "rank", i+1, "path", line.Path, "line", line.Line, "usual", line.Usual, "features", line.Features)
	}
}
