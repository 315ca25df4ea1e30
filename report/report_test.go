package report_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

const unlimited = 1 << 30

func page(t *testing.T, d report.Document) string {
	t.Helper()
	var b strings.Builder
	if err := d.HTML(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestEveryFormTellsTheSameInTheSameOrder(t *testing.T) {
	d := report.Analysis(rig.Tell(t, fx.Guilty.Tell))
	for form, text := range map[string]string{"text": d.Text(false), "markdown": d.Markdown(unlimited), "html": page(t, d)} {
		rest := strings.ReplaceAll(text, "\u2060", "")
		for _, want := range []string{"TestCreateCluster", "admission webhook", "Sun 7 Jun", "Test a draft revert of", "#501", "suspects", "build-log.txt:13", "Conditions", "ledger-api", "v0.1.60"} {
			var found bool
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("%s: %q is missing, or out of order, in:\n%s", form, want, text)
			}
		}
	}
}

// flat returns a text's words without its wrapping.
func flat(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("│", "", "\u2060", "").Replace(text)), " ")
}

// holds checks that a text has each part, however it is wrapped.
func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(flat(text), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// lacks checks that a text has none of the parts.
func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(flat(text), part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

func firstLines(text string, n int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[:min(n, len(lines))], "\n")
}

func TestTheFirstScreenAnswersAndTheTextFitsATerminal(t *testing.T) {
	t.Parallel()
	for errorText, incident := range map[string]fx.Incident{"webhook denied the request": fx.Guilty, "HostedCluster is degraded": fx.Innocent, "has no default value": fx.Terraform} {
		a := rig.Tell(t, incident.Tell)
		d := report.Analysis(a)
		text := d.Text(false)
		holds(t, firstLines(text, 3), "Failed ", "Error ", errorText)
		holds(t, firstLines(text, 9), "Since Sun 7 Jun", "2 of 2 since", "Do ", "Build "+a.Build.URL)
		lacks(t, text, verdict.ChangesPin, verdict.HasWindow, "No revert")
		for line := range strings.Lines(text) {
			tooWide := ansi.StringWidth(line) > 80 && !strings.Contains(line, "https://")
			if tooWide || strings.Contains(line, "\x1b") {
				t.Errorf("this line is too wide, or coloured: %q", line)
			}
		}
		if coloured := d.Text(true); coloured == text || ansi.Strip(coloured) != text {
			t.Errorf("colour changes the text:\n%s", ansi.Strip(coloured))
		}
	}
}

func TestOneSentenceSaysWhyThereIsNoRevert(t *testing.T) {
	t.Parallel()
	a := rig.Tell(t, func(f *fx.Fleet) {
		f.Nights(fx.Pass, fx.Pass)
		f.Land("Bump the operator", fx.BumpOperator)
		f.Nights(fx.ReconcileError)
	})
	holds(t, report.Analysis(a).Text(false), "No revert. "+a.Objections()[0].Sentence)
	lacks(t, report.Analysis(a).Text(false), "has-window")
	holds(t, report.Checks(a).Text(false), "✓ has-window", "✗ established")
}

func TestASymptomComesWithItsLastProgressAndWhatToOpen(t *testing.T) {
	t.Parallel()
	a := rig.Tell(t, fx.Innocent.Tell)
	a.Failure.LastProgress = &failure.Line{Text: "3 of 6 nodes are ready"}
	a.Failure.SilentFor = 28 * time.Minute
	a.Dumps = []analyser.Dump{{DumpAddress: scan.DumpAddress{URL: "s3://cluster-dumps/a.tar.gz"}}}
	a.Pods = []pods.Pod{{Namespace: "ledger", Name: "api-0", Reason: "CrashLoopBackOff", LastError: "no column shard", Path: "s3://cluster-dumps/a/pod.yaml", Private: true}}
	a.Suspects[0].For[0].Log = link.Quote{Path: a.Pods[0].Path, Private: true}
	text := report.Analysis(a).Text(false)
	holds(t, firstLines(text, 11), "Pod api-0: CrashLoopBackOff: no column shard", "3 of 6 nodes are ready (the last progress, 28m0s before the time-out)", "Open the cluster dump, which was not read: s3://cluster-dumps/a.tar.gz")
	holds(t, text, "ledger/api-0: CrashLoopBackOff", "no column shard", "listed under dumps", "--evidence")

	a.Failure.OpenNext = "artifacts/e2e/gather/events.json"
	public := report.Analysis(privacy.For(privacy.Policy{}, privacy.GitHub, a)).Text(false)
	holds(t, public, "Open artifacts/e2e/gather/events.json", "A pod in a private dump: CrashLoopBackOff")
	lacks(t, public, "api-0", "no column shard")
}

func TestABumpNamesItsLikeliestCommitAndOtherInputsAreBrief(t *testing.T) {
	t.Parallel()
	const compare = "https://github.example.com/example-org/ledger/compare/a...b"
	a := rig.Tell(t, fx.Guilty.Tell)
	a.Suspects[0].Ranges = []suspect.Range{{Repository: "example-org/ledger", Commits: 47, URL: compare}}
	a.Suspects[0].Inside = []verdict.InnerCommit{{InnerCommit: suspect.InnerCommit{Repository: "example-org/ledger", PullRequest: 212, Change: suspect.Change{Title: "Reject stale cursors"}}, Link: link.Strong}}
	a.Suspects = append(a.Suspects, verdict.Suspect{Suspect: suspect.Suspect{Kind: suspect.VersionInput, Input: "hashicorp/aws", Before: "6.1.0", After: "6.2.0"}})
	digest := overview.Digest{Incidents: []overview.Incident{{Jobs: []string{"nightly"}, Analysis: a}}}
	for _, d := range []report.Document{report.Analysis(a), report.PullBody(proposalOf(a)), report.Digest(digest)} {
		holds(t, firstLines(d.Text(false), 12), "#501 brings 47 commits of ledger; the likeliest is ledger#212 Reject stale cursors")
		holds(t, d.Markdown(unlimited), "]("+compare+")")
		holds(t, d.Text(false), compare)
	}
	holds(t, report.Analysis(a).Text(false), "Also different since the last pass - hashicorp/aws 6.1.0 → 6.2.0")
}

func proposalOf(a *analyser.Analysis) report.Proposal {
	return report.Proposal{Origin: a.Repository, Change: a.Suspects[0].Commit(), Revert: *a.Revert, Analysis: a}
}

func TestAPullRequestIsReadyToMergeOnlyOnceItIsTested(t *testing.T) {
	t.Parallel()
	a := rig.Tell(t, fx.Guilty.Tell)
	firstScreen := func() string { return firstLines(report.PullBody(proposalOf(a)).Text(false), 14) }
	holds(t, firstScreen(), "a strong lead, but no proof", "webhook denied the request", "Since Sun 7 Jun", "Tested Not yet: no build has run with this revert", "a person must decide")
	lacks(t, strings.ToLower(firstScreen()), "ready to merge")

	trial := incident.TrialRun{BuildRef: history.BuildRef{ID: "77", Result: prow.Pending}, Trial: history.Trial{Reverts: a.Suspects[0].Commits}}
	a.History.Trials = []incident.TrialRun{trial}
	a.Suspects[0].Link = link.Weak
	a.Suspects[0].Against = []string{"It may be an outage."}
	holds(t, firstScreen(), "only a weak lead", "build 77 is running", "Against: It may be an outage.")

	a.Action = verdict.Revert
	a.Suspects[0].ProvenBy = verdict.ByRefusal
	holds(t, firstScreen(), "Proven by the error")
	a.Suspects[0].ProvenBy = verdict.ByTest
	holds(t, firstScreen(), "Tested, and ready to merge")
}

func TestAKeyLineLinksToItsCopyInTheConsoleLog(t *testing.T) {
	t.Parallel()
	a := rig.Tell(t, fx.Terraform.Tell)
	a.Failure.Lines[0].ConsoleLine = 41
	holds(t, report.Brief(a).Markdown(unlimited), "no default value.`]("+a.Build.URL+"#1:build-log.txt%3A41)")
}

func TestOnlyTheRepositorysOwnPullRequestsBecomeLinks(t *testing.T) {
	t.Parallel()
	a := rig.Tell(t, fx.Guilty.Tell)
	own := a.Repository.URL + "/pull/900"
	a.Next = "Review " + own + ", not https://elsewhere.example/pull/1, #999 or #503."
	d := report.Brief(a)
	holds(t, page(t, d), `href="`+own+`"`, `href="`+a.Repository.URL+`/pull/503"`)
	lacks(t, page(t, d), `href="https://elsewhere`, "/pull/999")
	// A link from a comment would leave a note on a suspect's pull request.
	lacks(t, d.Markdown(unlimited), "/pull/503")
}

func TestUntrustedTextIsNeverMarkup(t *testing.T) {
	pieces := []string{"`", "```", "\n", "\r", " ", "|", "*", "_", "\\", "<img src=x>", "</code>", "[a](http://evil.example)", "![", "\x1b[2J", "\n::error::", "&lt;", "x"}
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	a := rig.Tell(t, fx.Guilty.Tell)
	// tags puts text wherever a stranger's could stand, and counts the HTML tags that come of Markdown and of the page.
	tags := func(t interface{ Fatal(...any) }, text string) (markdown, page int) {
		observation := &a.Timelines[0].Observations[0]
		for _, field := range []*string{&a.Failure.Lines[0].Text, &a.Failure.Tests[0], &a.Suspects[0].Title, &observation.Reason, &a.Timelines[0].Name} {
			*field = text
		}
		a.Patch = " " + text
		words := strings.ReplaceAll(text, "`", "``") // a single one marks code
		a.Diagnosis = &verdict.Diagnosis{Cause: verdict.DiagnosedOutside, Confidence: verdict.High, Suspect: text, Title: text, Summary: words, Next: words, Evidence: []verdict.Quotation{{Path: text, Text: text}}}
		d := report.Analysis(a)
		var fromMarkdown, direct bytes.Buffer
		if renderer.Convert([]byte(d.Markdown(unlimited)), &fromMarkdown) != nil || d.HTML(&direct) != nil {
			t.Fatal("rendering fails")
		}
		for line := range strings.Lines(d.Text(false)) {
			if strings.ContainsAny(line, "\x1b\r") || strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Fatal("a terminal would obey ", line)
			}
		}
		// A patch has a span for each of its lines.
		return strings.Count(fromMarkdown.String(), "<"), strings.Count(direct.String(), "<") - 2*strings.Count(direct.String(), "<span")
	}
	wantMarkdown, wantPage := tags(t, "x")
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pieces"), "")
		if markdown, page := tags(t, text); markdown != wantMarkdown || page != wantPage {
			t.Fatalf("%q makes %d and %d tags, not %d and %d", text, markdown, page, wantMarkdown, wantPage)
		}
	})
}

func TestMarkdownKeepsToItsLimitAndToItsAnswer(t *testing.T) {
	a := rig.Tell(t, fx.Guilty.Tell)
	a.Revert.MaskedPatch = strings.Repeat("+a long line\n", 10_000)
	text := report.Analysis(a).Markdown(20_000)
	if len(text) > 20_000 || strings.Count(text, "```")%2 != 0 {
		t.Errorf("the text is too long, or leaves a fence open:\n%s", text)
	}
	holds(t, text, "left out", "admission webhook")
}
