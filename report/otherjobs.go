package report

import (
	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
)

// otherJobs says how the other configured jobs fared on the night of the build:
//
//	europe failed alike; govcloud failed in another way; smoke, backup passed
func otherJobs(a *analyser.Analysis) Line {
	const mostNamed = 3
	results := []struct {
		verb string
		is   func(history.BuildRef) bool
	}{
		{"failed alike", history.BuildRef.FailedAlike},
		{"failed in another way", func(b history.BuildRef) bool { return b.IsRed() && !b.FailedAlike() }},
		{"passed", history.BuildRef.IsGreen},
	}
	var clauses []Line
	for _, result := range results {
		var jobs []Line
		for _, b := range a.History.OtherJobs {
			if result.is(b) {
				jobs = append(jobs, Line{Link(b.ShortJob, b.URL)})
			}
		}
		switch {
		case len(jobs) > mostNamed:
			clauses = append(clauses, Say("%s jobs %s", len(jobs), result.verb))
		case len(jobs) > 0:
			clauses = append(clauses, Say("%s %s", join(jobs, ", "), result.verb))
		}
	}
	return join(clauses, "; ")
}
