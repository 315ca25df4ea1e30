package overview

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

// A KnownFailure ties a failure to a ticket, an owner and a date.
type KnownFailure struct {
	// Match is a pattern in the syntax of [failure.Extension].
	Match  string `json:"match"`
	Ticket string `json:"ticket,omitempty"`
	Owner  string `json:"owner,omitempty"`
	// Until is the start, in UTC, of the last day on which the failure is tolerated.
	Until time.Time `json:"until"`
}

// Overdue reports whether the entry's last day is over.
func (k KnownFailure) Overdue(now time.Time) bool { return !now.Before(k.Until.AddDate(0, 0, 1)) }

// Known lists the failures that the team knows of.
type Known []KnownFailure

// Tolerates reports whether an analysis is of a known failure that is not overdue.
// Such a failure gets no pull request or comment unless someone asks for one.
func (known Known) Tolerates(a *analyser.Analysis, now time.Time) bool {
	entry := known.find(matchableTexts(a.Subject().Run))
	return entry != nil && !entry.Overdue(now)
}

// Count returns, for each entry, how many failed builds of the configured jobs it matches in the last days.
func (known Known) Count(ctx context.Context, a *analyser.Analyser, days int, now time.Time) ([]int, error) {
	period := readPeriod(ctx, a, a.Jobs, firstMidnight(days, now), now)
	counts := make([]int, len(known))
	for _, r := range period.failedRuns() {
		texts := matchableTexts(r)
		for i, entry := range known {
			if entry.matches(texts) {
				counts[i]++
			}
		}
	}
	return counts, period.problems.Err()
}

// find returns the entry that matches one of the texts, or nil. Of several, it returns the one that lasts longest.
func (known Known) find(texts []string) *KnownFailure {
	var found *KnownFailure
	for _, entry := range known {
		if entry.matches(texts) && (found == nil || entry.Until.After(found.Until)) {
			found = &entry
		}
	}
	return found
}

func (k KnownFailure) matches(texts []string) bool {
	pattern, err := failure.CompilePattern(k.Match)
	return err == nil && slices.ContainsFunc(texts, pattern.Matches)
}

// matchableTexts returns what an entry is matched against: the headline, the name of
// the first failed test, the key lines, and the messages of the failing conditions. The other
// tests are left out, so that a known flake does not hide a worse failure in the same build.
func matchableTexts(r history.Run) []string {
	f, timelines := r.Record.Failure, r.Timelines
	if f == nil {
		return nil
	}
	tests := f.Tests[:min(1, len(f.Tests))]
	texts := []string{analyser.HeadlineOf(f, timelines).Text}
	for _, test := range tests {
		texts = append(texts, test, analyser.TestTitle(test))
	}
	for _, line := range f.Lines {
		ofAnotherTest := line.Test != "" && !slices.Contains(tests, line.Test)
		if !line.Usual && !ofAnotherTest {
			texts = append(texts, line.Text)
		}
	}
	for _, timeline := range timelines {
		for _, fault := range timeline.Faults() {
			texts = append(texts, fault.Message)
		}
	}
	return texts
}

// suggestMatch returns a pattern for a new entry: the longest run of words in the
// error that holds no id or number or, if that is too short to tell, the test's name.
// The error is preferred because one test can fail for many reasons.
func suggestMatch(headline, test string) string {
	const leastWords = 4
	words := stableWords(headline)
	if fromTest := stableWords(analyser.TestTitle(test)); len(words) < leastWords && len(fromTest) > 0 {
		words = fromTest
	}
	return strings.Trim(strings.Join(words, " "), ".,:;")
}

// stableWords returns the longest run of words that have no digit and no character of a pattern's syntax.
func stableWords(text string) []string {
	const mostWords = 14
	var longest, current []string
	for word := range strings.FieldsSeq(text) {
		if strings.ContainsAny(word, "0123456789*^$…") {
			current = nil
			continue
		}
		current = append(current, word)
		if len(current) > len(longest) {
			longest = current
		}
	}
	return longest[:min(len(longest), mostWords)]
}
