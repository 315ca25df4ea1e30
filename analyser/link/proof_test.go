package link_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// proofOf returns the proof of a linked change, in a repository that has none of its terms elsewhere.
func proofOf(t *testing.T, symptoms link.Symptoms, c suspect.Change) link.Proof {
	t.Helper()
	matcher := link.NewMatcher(symptoms, link.Deployment{})
	terms := matcher.SharedTerms(c)
	c.Unique = slices.Concat(terms.Added, terms.Removed)
	reasons := matcher.Reasons(c)
	if len(reasons) == 0 {
		t.Fatal("it is not linked")
	}
	return reasons[0].Proves
}

func removing(file, line string) suspect.Change {
	diff := gitops.FileDiff{File: file, Removed: []gitops.DiffLine{{Line: 1, Text: line}}}
	return suspect.Change{Edited: []suspect.EditedFile{suspect.NewEditedFile(diff, line, "")}}
}

func TestWhatAKeyLineProves(t *testing.T) {
	ledger := bump("ledger", "quay.io/x/ledger:1", "quay.io/x/ledger:2")
	moved := bump("ledger", "quay.io/x/ledger:1", "quay.io/y/ledger:1")
	wraps := adding("sync.go", `return fmt.Errorf("cannot sync the audit trail: %w", err)`, 1)
	reworded := suspect.Change{Edited: []suspect.EditedFile{suspect.NewEditedFile(gitops.FileDiff{
		File:    "sync.sh",
		Removed: []gitops.DiffLine{{Text: `echo "oops"`}},
		Added:   []gitops.DiffLine{{Text: `echo "the audit trail was not written"`}},
	}, "", "")}}
	const alert = `expr: waiting{reason="RunContainerError"} > 0`
	for _, tc := range []struct {
		line   string
		change suspect.Change
		want   link.Proof
	}{
		{`pulling "quay.io/x/ledger:2": manifest unknown`, ledger, link.Refusal},
		{`the webhook denied the request: image quay.io/x/ledger:2 is not allowed`, ledger, link.Refusal},
		{`pulling quay.io/y/ledger:1: name unknown`, moved, link.Refusal},
		{`pulling quay.io/x/ledger:2: name unknown`, ledger, link.NoProof},
		{`pulling quay.io/y/ledger:1: unauthorized`, moved, link.NoProof},
		{`pull access denied for quay.io/y/ledger:1, repository does not exist or may require 'docker login'`, moved, link.NoProof},
		{`pulling quay.io/x/ledger:2: mirror: manifest unknown; origin: 502 Bad Gateway`, ledger, link.NoProof},
		{`started quay.io/x/ledger:2; pulling quay.io/x/sidecar:9: manifest unknown`, ledger, link.NoProof},
		{"pulling quay.io/x/ledger:2: manifest unknown\npulling quay.io/x/mailer:7: manifest unknown", ledger, link.NoProof},
		{`deployment "ledger" crashed`, ledger, link.NoProof},

		{`no value for audit_sink_arn`, adding("audit/main.tf", `variable "audit_sink_arn" {}`, 1), link.Quotation},
		{`flushWindow must be positive`, adding("ledger/values.yaml", "flushWindow: 0", 1), link.Quotation},
		{`unknown flag: --page-size`, adding("ledger/pod.yaml", "kind: Pod\nargs: [--page-size=5]", 2), link.Quotation},
		{`cannot read ledger-tls`, removing("certs.yaml", "name: ledger-tls"), link.Quotation},
		{`cannot sync the audit trail: bad cursor`, wraps, link.Quotation},
		{`cannot sync the audit trail: 503 Service Unavailable`, wraps, link.NoProof},
		{`RunContainerError: secret "db" not found`, adding("alerts.yaml", alert, 1), link.NoProof},
		{`RunContainerError: secret "db" not found`, removing("alerts.yaml", alert), link.NoProof},
		{`evicted despite maxUnavailable`, adding("budget.yaml", "kind: PodDisruptionBudget\nmaxUnavailable: 1", 2), link.NoProof},
		{`no node fits the nodeSelector`, adding("ledger/values.yaml", "nodeSelector: {zone: a}", 1), link.NoProof},
		{`table "audit_rows" does not exist`, adding("alerts.yaml", `expr: size{table="audit_rows"} > 9`, 1), link.NoProof},
		{`fatal: disk is read-only flushWindow=0`, adding("ledger/values.yaml", "flushWindow: 0", 1), link.NoProof},
		{`no results, with data.aws_ami.jump_host,`, adding("vm/main.tf", `data "aws_ami" "jump_host" {`, 1), link.NoProof},
		{`the audit trail was not written`, reworded, link.NoProof},
		{`ci/run.sh: line 1: boom`, adding("ci/run.sh", "echo", 1), link.NoProof},
	} {
		t.Run(tc.line, func(t *testing.T) {
			if got := proofOf(t, link.Symptoms{Failure: failing(tc.line)}, tc.change); got != tc.want {
				t.Errorf("got %d, want %d", got, tc.want)
			}
		})
	}
}

func TestOfADumpOnlyACrashedContainerIsQuoted(t *testing.T) {
	line, change := link.Quote{Text: "unknown setting flushWindow"}, adding("ledger/values.yaml", "flushWindow: 0", 1)
	for want, all := range map[link.Proof][]link.Symptoms{
		link.Quotation: {{Pods: []link.Pod{{Quote: line, Crashed: true}}}},
		link.NoProof:   {{Pods: []link.Pod{{Quote: line}}}, {Warnings: []link.Quote{line}}},
	} {
		for _, symptoms := range all {
			if got := proofOf(t, symptoms, change); got != want {
				t.Errorf("%+v: got %d, want %d", symptoms, got, want)
			}
		}
	}
}

func TestATestsTitleAloneAllowsNoDraft(t *testing.T) {
	const title = "Upgrade keeps ledger-api serving"
	for message, want := range map[string]bool{"failed 8 times": false, "ledger-api crashed": true} {
		f := failure.Failure{Tests: []string{title}, Lines: []failure.Line{{Text: title + ": " + message, Test: title}}}
		if got := matcherOf(f).Reasons(bump("ledger-api", "l:1", "l:2"))[0].AllowsDraft(); got != want {
			t.Errorf("%q allows a draft: %t", message, got)
		}
	}
}

func TestALongerNameNeverLinks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`zq[a-z]{2,5}-[a-z]{3,6}`).Draw(t, "name")
		// Kubernetes ends a pod's name with no such vowels, and "operator" makes the name of a counterpart.
		extra := rapid.StringMatching(`[a-z]{0,3}[iu][a-z]{0,3}`).Draw(t, "extra")
		joint := rapid.SampledFrom([]string{"", "-", "_"}).Draw(t, "joint")
		longer := rapid.SampledFrom([]string{extra + joint + name, name + joint + extra}).Draw(t, "longer")
		install := suspect.Install{Difference: versions.Difference{After: versions.Version{Name: name, Version: "7.2"}}}
		for format, change := range map[string]suspect.Change{
			`pulling "%s:7.2": manifest unknown`:         bump(name, name+":7.0", name+":7.2"),
			`pulling quay.io/x/%s:7.2: manifest unknown`: bump(name, ":7.0", ":7.2"),
			`deployment "%s" is not ready`:               adding(name+"/values.yaml", "pool: 3", 1),
			`chart %s version "7.2" not found`:           {Pins: []gitops.PinChange{{Kind: gitops.KindChart, Component: name, Before: "7.0", After: "7.2"}}},
			`unknown flag: --%s`:                         adding("run.sh", "serve --"+name, 1),
			`cannot parse %s/main.tf`:                    adding(name+"/main.tf", "count = 1", 1),
			`%s 7.2 is incompatible`:                     {Installs: []suspect.Install{install}},
		} {
			for named, want := range map[string]bool{name: true, longer: false} {
				if line := fmt.Sprintf(format, named); matcherOf(failing(line)).IsLinked(change) != want {
					t.Fatalf("%q links %s: %t", line, name, !want)
				}
			}
		}
	})
}
