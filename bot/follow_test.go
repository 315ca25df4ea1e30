package bot_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/fakejira"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
)

// lifeOfAFailure goes from a new incident through a revert and a fix to the failure's return.
func lifeOfAFailure(t *testing.T, run func(*team)) *team {
	m := brokenTeam(t)
	run(m)
	m.ticketIs(true)
	m.replied()
	for _, tickets := range m.tickets() {
		holds(t, tickets[0].Title, "Failing in nightly", "vault_role_arn")
		holds(t, tickets[0].Description, "is not set", "#501", "Back up the vault")
	}
	holds(t, m.slack.Messages()[0].Text(), "❌", "vault_role_arn", "|FLEET-1>")

	m.revert(900, "open", true)
	run(m)
	m.ticketIs(true)
	m.replied("A draft revert is open")

	m.Land("Give the variable a default", addDefault)
	m.Nights(fx.Pass, fx.Pass, fx.Pass)
	run(m)
	m.ticketIs(false, "#502")
	m.replied("draft", "#502")
	holds(t, m.slack.Messages()[0].Text(), "✅", "#502")

	m.Land("Tidy up", addDefault.Undone())
	m.Nights(unset, unset, unset)
	run(m)
	m.ticketIs(true, "#502", "Failing again")
	m.replied("draft", "#502", "Failing again")
	if !m.slack.Messages()[3].Broadcast {
		t.Error("the failure's return is not shown in the channel")
	}
	return m
}

func isPost(r *http.Request) bool { return r.Method == http.MethodPost }

// followUntilDone kills each run as soon as one of its writes has taken effect, and starts another.
func followUntilDone(m *team) {
	for range 20 {
		ctx, die := context.WithCancel(m.t.Context())
		m.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodGet {
				next.ServeHTTP(w, r)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), r)
			die()
			w.WriteHeader(http.StatusBadGateway)
		})
		_, err := m.try(ctx)
		died := ctx.Err() != nil
		die()
		if !died && err != nil {
			m.t.Fatal(err)
		} else if !died {
			return
		}
	}
	m.t.Fatal("the runs never finish")
}

// followWithLostAnswers limits the rate of every third request, and loses the answer to every POST that creates something.
func followWithLostAnswers(m *team) {
	var requests atomic.Int32
	m.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case requests.Add(1)%3 == 0:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case isPost(r) && !strings.HasSuffix(r.URL.Path, "chat.update"):
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			next.ServeHTTP(w, r)
		}
	})
	m.run()
}

// followTwiceAtOnce makes each POST wait for the other run's, so that both have looked before either writes.
func followTwiceAtOnce(m *team) {
	meet, finished := make(chan struct{}), make(chan struct{})
	m.intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isPost(r) {
			select {
			case meet <- struct{}{}:
			case <-meet:
			case <-finished:
			}
		}
		next.ServeHTTP(w, r)
	})
	finish := sync.OnceFunc(func() { close(finished) })
	var runs sync.WaitGroup
	for range 2 {
		runs.Go(func() {
			defer finish()
			if _, err := m.try(m.t.Context()); err != nil {
				m.t.Error(err)
			}
		})
	}
	runs.Wait()
}

func TestFaultsDoNotChangeHowATicketOrAThreadEnds(t *testing.T) {
	t.Parallel()
	want := lifeOfAFailure(t, func(m *team) {
		m.run()
		if again := m.run().Actions; len(again) > 0 {
			t.Fatalf("with nothing new it does %+v", again)
		}
	}).visible()
	for name, run := range map[string]func(*team){"death after every write": followUntilDone, "lost answers": followWithLostAnswers, "two bots": followTwiceAtOnce} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if diff := cmp.Diff(want, lifeOfAFailure(t, run).visible()); diff != "" {
				t.Errorf("(-undisturbed +disturbed):\n%s", diff)
			}
		})
	}
}

func TestNoFaultOfAListLeadsToASecondTicket(t *testing.T) {
	t.Parallel()
	m := brokenTeam(t)
	m.jira.Lagging = true
	m.run()
	m.handle(func(i *fakegithub.Issue) { i.Unlisted = true }, func(*fakejira.Issue) {})
	m.run()
	m.jira.Expired = true
	if _, err := m.try(t.Context()); err == nil {
		t.Error("an expired token is no error")
	}
	m.has(1)
}

func TestACreateThatFailsIsNotRepeatedInTheSameRun(t *testing.T) {
	t.Parallel()
	m := brokenTeam(t)
	var creates atomic.Int32
	m.jira.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !isPost(r) {
			next.ServeHTTP(w, r)
			return
		}
		creates.Add(1)
		w.WriteHeader(http.StatusGatewayTimeout)
	}
	if _, err := m.try(t.Context()); err == nil || creates.Load() != 1 {
		t.Errorf("it asked %d times, and gives %v", creates.Load(), err)
	}
	m.replied()
}

func TestWhatPeopleDoToATicketIsRespected(t *testing.T) {
	t.Parallel()
	m := brokenTeam(t)
	m.run()
	m.close("completed", "Done")
	m.run()
	m.ticketIs(false)

	m.Nights(unset)
	m.run()
	m.ticketIs(true, "Failing again")

	m.handle(func(i *fakegithub.Issue) { i.Assignee = "somebody" }, func(i *fakejira.Issue) { i.Assignee = "somebody" })
	m.Nights(fx.Pass, fx.Pass)
	m.run()
	m.ticketIs(true, "Failing again")
	m.Nights(fx.Pass)
	m.run()
	m.ticketIs(true, "Failing again", "leaves it open")

	m.close("not_planned", "Won't Do")
	m.Nights(unset, unset, unset)
	m.run()
	m.ticketIs(false, "Failing again", "leaves it open")
	m.has(1)
}

func TestAFlakeGetsATicketAtItsThirdStrikeAndFewReplies(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.Nights(fx.Pass)
	for _, outcome := range []fx.Outcome{fx.Quota, fx.Pass, fx.Quota, fx.Pass, fx.Quota} {
		m.has(0)
		m.Nights(outcome)
		m.run()
	}
	m.Nights(fx.Pass, fx.Pass, fx.Pass)
	m.run()
	m.ticketIs(true)
	m.replied("Recovered", "Flaky")

	for range 7 {
		m.Nights(fx.Pass)
	}
	m.run()
	m.ticketIs(false, "has not struck since")
	m.replied("Recovered", "Flaky", "has not struck since")
}

func TestATicketIsFoundAgainWhenItsBuildsAreGone(t *testing.T) {
	t.Parallel()
	m := brokenTeam(t)
	m.run()
	m.close("completed", "Done")
	if err := os.RemoveAll(m.JobDir(fx.Nightly)); err != nil {
		t.Fatal(err)
	}
	m.Nights(fx.Pass, unset, unset)
	m.run()
	m.ticketIs(true, "Failing again")
	m.has(1)
}

func TestNothingIsStartedForAKnownOrHalfSeenFailureOrPastALimit(t *testing.T) {
	t.Parallel()
	m := brokenTeam(t)
	nothingIsStarted := func() {
		t.Helper()
		m.has(0)
		if messages := m.slack.Messages(); len(messages) > 0 {
			t.Fatalf("the channel has %+v", messages)
		}
	}
	m.known = overview.Known{{Match: "vault_role_arn", Until: m.Now}}
	m.run()
	nothingIsStarted()

	m.known = nil
	m.limits.TicketsPerDay, m.limits.ThreadsPerDay = 0, 0
	for _, action := range m.run().Actions {
		if action.Status != report.Held {
			t.Errorf("past the limits it does %+v", action)
		}
	}
	nothingIsStarted()

	m.limits.TicketsPerDay, m.limits.ThreadsPerDay = 1, 1
	unreadable := m.Nights(unset)
	m.Nights(unset)
	m.bucket.Refuse = func(name string) error {
		if strings.Contains(name, unreadable.ID) && strings.HasSuffix(name, "build-log.txt") {
			return errors.New("503")
		}
		return nil
	}
	m.run()
	nothingIsStarted()

	m.bucket.Refuse = nil
	m.Nights(unset)
	m.run()
	m.Run(fx.Nightly, fx.Quota)
	m.Run(fx.Nightly, fx.Quota)
	m.run()
	m.has(1)
	m.replied()
}

func TestTheClosingCommentNamesTheFixWhicheverJobFailedLast(t *testing.T) {
	t.Parallel()
	const europe = fx.Nightly + "-europe"
	m := newTeam(t)
	m.jobs = append(m.jobs, history.Job{URL: rig.Address(europe)})
	night := func(first, second fx.Outcome) {
		m.Nights(first)
		m.Run(europe, second)
	}
	night(fx.Pass, fx.Pass)
	m.Land("Bump the operator", fx.BumpOperator)
	night(fx.ReconcileError, fx.Pass)
	night(fx.ReconcileError, fx.ReconcileError)
	m.run()
	m.Land("Put it back", fx.BumpOperator.Undone())
	m.Land("Release ledger-api", fx.BumpLedger)
	for range 3 {
		night(fx.Pass, fx.Pass)
	}
	m.run()
	m.ticketIs(false, "Probably fixed by")
	m.replied("Recovered in nightly and nightly-europe")
}

func TestAThreadGetsAReplyOnlyWhenTheDiagnosisChanges(t *testing.T) {
	t.Parallel()
	m := brokenTeam(t)
	m.run()
	diagnose := func(cause verdict.DiagnosedCause, confidence verdict.Confidence, summary string) {
		m.digest.Incidents[0].Analysis.Diagnosis = &verdict.Diagnosis{Cause: cause, Confidence: confidence, Summary: summary, Suspect: m.Git("rev-parse", "HEAD")}
		m.run()
	}
	diagnose(verdict.DiagnosedFlake, verdict.Low, "A guess.")
	m.replied()
	diagnose(verdict.DiagnosedChange, verdict.Medium, "Nothing sets the variable, <!channel>.")
	diagnose(verdict.DiagnosedChange, verdict.High, "The variable has no value.")
	m.replied("Nothing sets the variable, &lt;!channel&gt;.")
	m.ticketIs(true)
	for _, tickets := range m.tickets() {
		holds(t, tickets[0].Description, "The variable has no value.")
	}
}
