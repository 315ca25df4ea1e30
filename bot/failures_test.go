package bot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
)

const (
	ledgerError   = "ledger-api is not ready"
	operatorError = "hypershift-operator has lost its lease"
)

// twoTests is the outcome of a suite whose tests each fail with a message, or pass if that is empty.
func twoTests(ledger, operator string) fx.Outcome {
	outcome := fx.Pass
	for _, test := range [][2]string{{"TestBalance", ledger}, {"TestLeader", operator}} {
		name, message := test[0], test[1]
		if message == "" {
			outcome.Tests += fmt.Sprintf("=== RUN   %s\n--- PASS: %[1]s (1s)\n", name)
			continue
		}
		outcome.State = "failure"
		outcome.Tests += fmt.Sprintf("=== RUN   %s\n    suite_test.go:1: %s\n--- FAIL: %[1]s (1s)\n", name, message)
	}
	return outcome
}

// withFailingTest returns a world in which one test has failed twice since #501 bumped the ledger.
func withFailingTest(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, fakegithub.App)
	w.Nights(twoTests("", ""), twoTests("", ""), twoTests("", ""))
	w.land(fx.BumpLedger)
	w.Nights(twoTests(ledgerError, ""), twoTests(ledgerError, ""))
	return w
}

func TestAnotherTestsFailureWithdrawsNothing(t *testing.T) {
	t.Parallel()
	for _, markerNamesTest := range []bool{true, false} {
		w := withFailingTest(t)
		w.expect(opening...)
		if !markerNamesTest {
			w.github.Change(first, func(p *fakegithub.Pull) {
				m, _ := plan.ReadMarker(p.Body)
				older := m
				older.Test = ""
				p.Body = strings.Replace(p.Body, m.String(), older.String(), 1)
			})
		}
		w.Nights(twoTests(ledgerError, "the queue is full"))
		w.expect("comments")
		w.said(first, "3 builds failed alike", ledgerError)
	}
}

func TestEachFailingTestGetsItsOwnRevert(t *testing.T) {
	t.Parallel()
	w := withFailingTest(t)
	w.land(fx.BumpOperator)
	w.Nights(twoTests(ledgerError, operatorError), twoTests(ledgerError, operatorError))
	w.expect(slices.Concat(opening, opening)...)
	holds(t, w.pull(first).Title+w.pull(first+1).Title, "ledger-api image of #501", "hypershift-operator image of #502")
	for _, a := range w.run().Analyses {
		holds(t, a.Next, "Review the draft revert of "+a.Suspects[0].Name())
	}

	w.Nights(twoTests(ledgerError, ""))
	w.run()
	for _, p := range []fakegithub.Pull{w.pull(first), w.pull(first + 1)} {
		if p.Open != strings.Contains(p.Title, "#501") {
			t.Errorf("once one test has recovered:\n%s", w.visible())
		}
	}
}
