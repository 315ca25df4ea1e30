package report

import (
	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// Backtest scores the proposals, then tells what would have been said of each failed build.
func Backtest(b analyser.Backtest) Document {
	outcomes := map[analyser.Outcome]int{}
	var proposals list
	for _, p := range b.Proposals {
		outcomes[p.Outcome]++
		proposals = append(proposals, item{
			Tone:  map[analyser.Outcome]tone{analyser.Supported: good, analyser.Wrong: bad, analyser.Undecided: caution}[p.Outcome],
			Line:  Say("%s: %s on %s of %s", strong(string(p.Outcome)), p.Action, day(&p.Build), change(analyser.Origin{}, p.Commit)),
			Below: []block{Say("%s", p.Reason)},
		})
	}
	failures := map[string]*table{}
	var jobs []string
	failed := 0
	for _, r := range b.Builds {
		if r.Verdict == verdict.Passed {
			continue
		}
		if failed++; failures[r.Job] == nil {
			jobs, failures[r.Job] = append(jobs, r.Job), &table{Head: []string{"Build", "Verdict", "Action", "It would have said"}}
		}
		failures[r.Job].Rows = append(failures[r.Job].Rows, []Line{{day(&r.BuildRef)}, Say("%s", r.Verdict), Say("%s", r.Action), Say("%s", r.Summary)})
	}
	d := Document{title: "Backtest", lead: []fact{
		{"Builds", plain, Say("%s replayed, of which %s failed", len(b.Builds), failed)},
		{"Reverts", plain, Say("%s proposed: %s supported, %s wrong, %s unknown", len(b.Proposals), outcomes[analyser.Supported], outcomes[analyser.Wrong], outcomes[analyser.Undecided])},
	}}
	d.add("Proposals", proposals.orNothing()...)
	for _, job := range jobs {
		d.add(job, *failures[job])
	}
	return d
}
