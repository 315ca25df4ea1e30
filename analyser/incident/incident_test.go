package incident

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// nightsOf returns a build a night from Monday 1 June 2026. P passes, and x is aborted. F fails
// the test "live", G the test "limit", and B both.
func nightsOf(letters string) []history.Run {
	failing := map[rune][]string{'F': {"live"}, 'G': {"limit"}, 'B': {"live", "limit"}}
	var runs []history.Run
	for i, letter := range letters {
		r := history.Run{Read: true, BuildRef: history.BuildRef{
			ID: strconv.Itoa(i), Location: strconv.Itoa(i), Job: "nightly", Result: prow.Success, Started: time.Date(2026, 6, 1+i, 4, 0, 0, 0, time.UTC),
		}}
		r.Record.Passed = []string{"live", "limit"}
		if letter == 'x' {
			r.Result = prow.Aborted
		}
		if tests := failing[letter]; tests != nil {
			r.Result = prow.Failure
			lines := list.Map(tests, func(test string) failure.Line { return failure.Line{Test: test, Text: test + " is broken"} })
			r.Record.Failure = &failure.Failure{Tests: tests, Lines: lines}
			r.Signature = signature.Of(r.Record, nil)
		}
		runs = append(runs, r)
	}
	return runs
}

// findLast returns the incident of the last F.
func findLast(letters string) Incident {
	runs := nightsOf(letters)
	return Find(runs[strings.LastIndex(letters, "F")], runs, nil)
}

func TestTheStateOfAnIncident(t *testing.T) {
	for letters, want := range map[string]State{
		"PPFFF":                           Open,
		"PFxx":                            Open,
		"PPPPFPPPF":                       Flaky,
		"PPPPFPPPFF":                      Flaky,
		"PPPPFPPPFFF":                     Open, // it had come and gone only once
		"PFPPFPPFFF":                      Flaky,
		"FPPFP":                           Flaky,
		"FPPPPPF" + "PPPPPPPPPPPP":        Flaky, // its pauses are long
		"PFP":                             Recovered,
		"PFxFPP":                          Recovered,
		"FPFPF" + strings.Repeat("P", 10): Recovered,
	} {
		if got := findLast(letters).State; got != want {
			t.Errorf("%s is %s, not %s", letters, got, want)
		}
	}
}

func TestThePassJustBeforeFailuresThatComeAndGoMayBeLuck(t *testing.T) {
	quiet := strings.Repeat("P", 11)
	for letters, want := range map[string]string{quiet + "FFFFFF": "10", quiet + "FFPFFF": "9"} {
		if in := findLast(letters); in.Good.ID != want || in.LastPass.ID != "10" {
			t.Errorf("%s: the window opens after build %s, not %s; the last pass is %s", letters, in.Good.ID, want, in.LastPass.ID)
		}
	}
}

func TestTheNewestOfABuildsFailuresComesFirst(t *testing.T) {
	for letters, want := range map[string]string{
		"PPB":         "live+limit",
		"PBBB":        "live+limit",
		"PFFB":        "limit live",
		"PGGB":        "live limit",
		"FPPFPPFPPBB": "limit live",
		"PGGBGBGGB":   "limit live", // the newer one is a flake
	} {
		runs := nightsOf(letters)
		failures := list.Map(Failures(runs[len(runs)-1], runs), func(f Failure) string { return strings.Join(f.Tests, "+") })
		if got := strings.Join(failures, " "); got != want {
			t.Errorf("%s: the failures are %q, want %q", letters, got, want)
		}
	}
}

func TestEachFailingTestHasItsOwnIncident(t *testing.T) {
	runs := nightsOf("FPPFPPFPPBB")
	failed := list.Where(runs, history.Run.IsRed)
	slices.Reverse(failed)
	got := list.Map(Distinct(failed, runs), func(in Incident) string {
		return fmt.Sprint(in.Subject.FailedTests()[0], " ", in.State, " ", in.Counts.Total())
	})
	if want := []string{"limit open 2 of 11", "live flaky 5 of 11"}; !slices.Equal(got, want) {
		t.Errorf("the incidents are %q, want %q", got, want)
	}
}

func TestAWeekdayPatternTakesThreeWeeksAndFewExceptions(t *testing.T) {
	const saturday, quiet, twice = "PPPPPFP", "PPPPPPP", "PFPPPFP"
	want := WeekdayPattern{Day: "Saturday", Failed: 4, Ran: 5, OtherFailed: 1, OtherRan: 30}
	if got := findLast(saturday + quiet + saturday + twice + saturday).Weekday; got == nil || *got != want {
		t.Errorf("the pattern is %+v", got)
	}
	for _, letters := range []string{saturday + saturday, twice + twice + twice, strings.Repeat("F", 28)} {
		if got := findLast(letters).Weekday; got != nil {
			t.Errorf("%s has the pattern %+v", letters, got)
		}
	}
}

func TestChanceOfRiseIsFishersExactTest(t *testing.T) {
	for _, tc := range []struct {
		before, since Tally
		want          float64
	}{
		{Tally{0, 30}, Tally{2, 2}, 1.0 / 496},
		{Tally{1, 4}, Tally{3, 4}, 17.0 / 70},
		{Tally{0, 0}, Tally{3, 3}, 1},
	} {
		if got := ChanceOfRise(tc.before, tc.since); math.Abs(got-tc.want) > 1e-9 {
			t.Errorf("%s before and %s since: got %g, want %g", tc.before, tc.since, got, tc.want)
		}
	}
}
