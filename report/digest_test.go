package report_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakeslack"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/slack"
)

// teamsMonth runs five jobs for 26 nights, and returns an analyser for them and the time of the last morning, Saturday 27 June.
func teamsMonth(t *testing.T) (*analyser.Analyser, time.Time) {
	t.Helper()
	outcomes := map[byte]fx.Outcome{
		'.': fx.Pass, 'R': fx.ReconcileError, 'Q': fx.Quota, 'L': fx.LedgerCrash,
		'D': {State: "failure", Provision: "Error: the database refuses the migration: column shard_epoch exists already"},
		'V': {State: "failure", Provision: "Error: the backup vault <nightly> is locked by another run"},
	}
	nights := [][2]string{
		{"nightly", "......................RRRR"},
		{"govcloud", "....Q......Q......Q......Q"},
		{"upgrade", "                      ...D"},
		{"backup", "                    ...VV."},
		{"smoke", "                       .LL"},
	}
	fleet := rig.Fleet(t)
	var jobs []history.Job
	for _, job := range nights {
		jobs = append(jobs, history.Job{URL: rig.Address(strings.TrimSuffix(fx.Nightly, "nightly") + job[0])})
	}
	for night := range len(nights[0][1]) {
		if night == strings.Index(nights[0][1], "R") {
			fleet.Land("Bump the HyperShift operator to v0.1.61", fx.BumpOperator)
		}
		fleet.Nights(outcomes[nights[0][1][night]])
		for _, job := range nights[1:] {
			name := strings.TrimSuffix(fx.Nightly, "nightly") + job[0]
			if outcome, runs := outcomes[job[1][night]]; runs {
				fleet.Run(name, outcome)
			}
			// smoke is rerun after each failure, and passes.
			if job[1][night] == 'L' {
				fleet.Run(name, fx.Pass)
			}
		}
	}
	return rig.Local(t, fleet, jobs...), fleet.Now
}

func TestATeamsMonth(t *testing.T) {
	t.Parallel()
	team, now := teamsMonth(t)
	digest := overview.Sweep(t.Context(), team, now)
	quota := overview.KnownFailure{Match: "VpcLimitExceeded", Ticket: "https://issues.example.com/FLEET-7", Owner: "some-login", Until: now.Truncate(24 * time.Hour)}

	t.Run("the digest has a line for each incident, and details of the new one", func(t *testing.T) {
		text := report.Digest(digest).Text(false)
		holds(t, firstLines(text, 4), "5 jobs: 3 failed, 2 passed; 2 incidents (1 new), 2 flaky, 1 recovered", "✗ New in upgrade")
		holds(t, text, "Day 4 in nightly", "revert of #501.", "Flaky in govcloud", "Flaky in smoke", "2 of 4 builds of smoke since Fri 26 Jun",
			"Recovered in backup", "Nothing that the job deploys changed", "26 27 Pass Now Job", "✓ 1/2 1/2 60% passed smoke")
		for _, errorText := range []string{"shard_epoch", "admission webhook", "VpcLimitExceeded", "progress deadline", "is locked"} {
			if n := strings.Count(flat(text), errorText); n != 1 {
				t.Errorf("%q is printed %d times in:\n%s", errorText, n, text)
			}
		}
		if strings.Count(text, "Verdict") != 1 || strings.Count(report.Digest(digest).Text(true), "\n") > 40 {
			t.Errorf("the digest is too long:\n%s", text)
		}
	})

	t.Run("a known failure takes one line until it is overdue", func(t *testing.T) {
		text := report.Digest(digest.WithKnown(overview.Known{quota})).Text(false)
		holds(t, text, "- Known in govcloud: VpcLimitExceeded (FLEET-7, some-login, until 27 Jun)")
		lacks(t, text, "maximum number of VPCs", "Overdue")

		expired := quota
		expired.Until = quota.Until.AddDate(0, 0, -1)
		holds(t, report.Digest(digest.WithKnown(overview.Known{expired})).Text(false), "maximum number of VPCs", "Overdue: FLEET-7, some-login, due on 26 Jun")
	})

	t.Run("Slack's summary has every incident", func(t *testing.T) {
		summary := report.Slack(digest, nil, nil).Blocks[0].Text.Text
		holds(t, summary, "|New in upgrade>", "|Day 4 in nightly>", "govcloud", "smoke", "|Recovered in backup>", "&lt;nightly&gt;")
		if len(summary) >= 2000 {
			t.Errorf("it has %d bytes", len(summary))
		}
	})

	t.Run("Slack's table has dates, signs, a pass rate and a link for each job", func(t *testing.T) {
		holds(t, report.Slack(digest, nil, nil).Blocks[1].Text.Text, "`20 21 22 23 24 25 26 27 Jun`", "`✅ ✅ ✅ ✅ ❌ ❌ ❌ ❌ 50%` <http", "|nightly>",
			"`➖ ➖ ➖ ➖ ➖ ✅ 🟡 🟡 60%`", "🟡 some passed")
	})

	t.Run("Slack accepts the message of a bad night", func(t *testing.T) {
		wordy := digest.Incidents[slices.IndexFunc(digest.Incidents, func(i overview.Incident) bool { return i.New })]
		wordy.Update = strings.Repeat("Now also in another job. ", 80)
		flood := digest
		flood.Incidents = slices.Repeat([]overview.Incident{wordy}, 200)
		flood.Jobs = slices.Repeat(digest.Jobs, 10)
		message := report.Slack(flood, nil, errors.New(strings.Repeat("<!channel> & `<https://evil.example|click>`\n", 100)))
		workspace := fakeslack.Start(t)
		if err := slack.PostWebhook(t.Context(), workspace.Webhook, message); err != nil {
			t.Fatal(err)
		}
		text := workspace.Messages()[0].Text()
		holds(t, text, "200 incidents", "more lines", "Problem:", "more incidents")
		lacks(t, text, "<!channel", "<https://evil")
	})

	t.Run("a fleet's green jobs take one line", func(t *testing.T) {
		fleet := digest
		fleet.Jobs = slices.Clone(digest.Jobs)
		for i := range 100 {
			fleet.Jobs = append(fleet.Jobs, overview.JobStatus{Short: fmt.Sprint("green-", i), State: overview.Passed})
		}
		d := report.Digest(fleet)
		holds(t, d.Text(false), "No failure in 8 days: green-0, green-1, green-2, green-3 and 96 more.")
		lacks(t, d.Text(false), "green-99")
		holds(t, page(t, d), "green-99")
	})

	t.Run("the hand-over has a grid, rates, a weekday pattern and entries to paste", func(t *testing.T) {
		handover := overview.Incidents(t.Context(), team, 30, overview.Known{quota}, now)
		operator := handover.Incidents[slices.IndexFunc(handover.Incidents, func(i overview.IncidentHistory) bool { return i.Test != "" })]
		handover = handover.WithPullRequest(overview.PullRequest{Number: 640, URL: "https://github.example.com/a/b/pull/640", State: "open"}, []string{operator.Failures()[1].ID}, "")
		text := report.Handover(handover).Text(false)
		holds(t, text, "5 incidents among 5 jobs: 2 open, 2 flaky, 1 recovered", "····F······F······F······F", "·ff",
			"4 of the 26 builds of govcloud; first on Sat 6 Jun, last on Sat 27 Jun", "4 of 4 builds on Saturdays, and 0 of 22 on other days",
			"Known FLEET-7", "Revert open: https://github.example.com/a/b/pull/640", `- match: "`, "until: 2026-07-11")
		if n := strings.Count(text, "match:"); n != 3 {
			t.Errorf("there are %d entries, not one for each incident that goes on and is not known:\n%s", n, text)
		}
	})
}
