package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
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
		for _, want := range []string{"TestCreateCluster", "Sun 7 Jun", "Revert the images of #501", "culprit", "build-log.txt:13", "Conditions", "ledger-api", "v0.1.60"} {
			var found bool
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("%s: %q is missing, or out of order, in:\n%s", form, want, text)
			}
		}
	}
}

func TestTextAnswersInThreeLinesAndFitsATerminal(t *testing.T) {
	for _, incident := range []fx.Incident{fx.Guilty, fx.Innocent} {
		d := report.Analysis(rig.Tell(t, incident.Tell))
		lines := strings.Split(d.Text(false), "\n")
		for i, label := range []string{"Failed ", "Since ", "Do "} {
			if !strings.HasPrefix(lines[i], label) {
				t.Errorf("line %d is %q", i+1, lines[i])
			}
		}
		if i := slices.IndexFunc(lines, func(line string) bool { return ansi.StringWidth(line) > 80 || strings.Contains(line, "\x1b") }); i >= 0 {
			t.Errorf("this line is too wide, or coloured: %q", lines[i])
		}
		if coloured := d.Text(true); coloured == d.Text(false) || ansi.Strip(coloured) != d.Text(false) {
			t.Errorf("colour changes the text:\n%s", ansi.Strip(coloured))
		}
	}
}

func TestUntrustedTextIsNeverMarkup(t *testing.T) {
	pieces := []string{"`", "```", "\n", "\r", " ", "|", "*", "_", "\\", "<img src=x>", "</code>", "[a](http://evil.example)", "![", "\x1b[2J", "\n::error::", "&lt;", "x"}
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	a := rig.Tell(t, fx.Guilty.Tell)
	tags := func(t interface{ Fatal(...any) }, text string) (markdown, page int) {
		a.Failure.Lines[0].Text, a.Failure.Tests[0], a.Suspects[0].Title, a.Patch = text, text, text, " "+text
		a.Timelines[0].Observations[0].Reason, a.Timelines[0].Name = text, text
		a.Explanation = &analyser.Explanation{Claims: []analyser.Claim{{Kind: "next", Text: text}}}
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
	a.Patch = strings.Repeat("+a long line\n", 10_000)
	text := report.Analysis(a).Markdown(20_000)
	if len(text) > 20_000 || strings.Count(text, "```")%2 != 0 || !strings.Contains(text, "left out") || !strings.Contains(text, "admission webhook") {
		t.Errorf("the text is:\n%s", text)
	}
}

func TestSlackIsEscapedAndWithinItsLimits(t *testing.T) {
	a := rig.Tell(t, fx.Guilty.Tell)
	a.Failure.Lines[0].Text = "<!channel> & `<https://evil.example|click>`"
	var digest analyser.Digest
	for i := range 200 {
		digest.Jobs = append(digest.Jobs, analyser.JobStatus{Short: fmt.Sprint("job-", i), State: analyser.Failed})
		digest.Incidents = append(digest.Incidents, analyser.Incident{Jobs: []string{"job"}, Analysis: a})
	}
	message := report.Slack(digest, nil, nil)
	if len(message.Blocks) > 50 || len(message.Blocks[0].Text.Text) > 2000 || !strings.Contains(message.Text, "200 failed") {
		t.Errorf("the message has %d blocks, and starts %+v", len(message.Blocks), message.Blocks[0])
	}
	for _, block := range message.Blocks {
		if text := block.Text.Text; len(text) > 3000 || strings.Contains(text, "<!channel") || strings.Contains(text, "<https://evil") {
			t.Errorf("a block is %q", text)
		}
	}
	if body, _ := json.Marshal(message); !bytes.Contains(body, []byte("190 more incidents")) {
		t.Error("what was left out is not counted")
	}
}
