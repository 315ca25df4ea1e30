package analyser

import (
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// nightsOf returns a build a night from Monday 1 June 2026: F shows the failure, P passes, and x says nothing.
func nightsOf(letters string) []verdict.BuildRef {
	outcomes := map[rune]verdict.Outcome{'F': verdict.SameFailure, 'P': verdict.PassedTest, 'x': verdict.Inconclusive}
	var builds []verdict.BuildRef
	for i, letter := range letters {
		builds = append(builds, verdict.BuildRef{Outcome: outcomes[letter], Started: time.Date(2026, 6, 1+i, 4, 0, 0, 0, time.UTC)})
	}
	return builds
}

func TestTheStateOfAnIncident(t *testing.T) {
	for letters, want := range map[string]IncidentState{
		"PPFFF":                           Open,
		"PFxx":                            Open,
		"PFFPPF":                          Open, // it may have been reverted and landed again
		"FPFPFF":                          Open,
		"FPFPF":                           Flaky,
		"FPPFP":                           Flaky,
		"FPPPPPF" + "PPPPPPPPPPPP":        Flaky, // its pauses are long
		"PFP":                             Recovered,
		"PFxFPP":                          Recovered,
		"FPFPF" + strings.Repeat("P", 10): Recovered,
	} {
		if got := stateAfter(nightsOf(letters)); got != want {
			t.Errorf("%s is %s, not %s", letters, got, want)
		}
	}
}

func TestAWeekdayPatternTakesThreeWeeksAndFewExceptions(t *testing.T) {
	const saturday, quiet, twice = "PPPPPFP", "PPPPPPP", "PFPPPFP"
	want := WeekdayPattern{Day: "Saturday", Failed: 4, Ran: 5, OtherFailed: 1, OtherRan: 30}
	if got := weekdayPattern(nightsOf(saturday + quiet + saturday + twice + saturday)); got == nil || *got != want {
		t.Errorf("the pattern is %+v", got)
	}
	for _, letters := range []string{saturday + saturday, twice + twice + twice, strings.Repeat("F", 28)} {
		if got := weekdayPattern(nightsOf(letters)); got != nil {
			t.Errorf("%s has the pattern %+v", letters, got)
		}
	}
}

func TestASuggestedMatchLeavesOutWhatVaries(t *testing.T) {
	for _, tc := range []struct{ headline, test, want string }{
		{"cluster e2e-4e78c: subnet-0f3a has no free address.", "TestPool", "has no free address"},
		{"Expected 200 to equal 429", "API [It] rejects the eleventh request", "API rejects the eleventh request"},
		{"exit status 1", "", "exit status"},
	} {
		got := suggestMatch(tc.headline, tc.test)
		if got != tc.want || !(KnownFailure{Match: got}).matches([]string{tc.headline, TestTitle(tc.test)}) {
			t.Errorf("the match for %q is %q", tc.headline, got)
		}
	}
}
