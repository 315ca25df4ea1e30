package failure_test

import (
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

// allocated returns how many bytes f allocates.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestMemoryDoesNotGrowWithAText(t *testing.T) {
	const lines = 1 << 20
	text := strings.Repeat("ordinary output, 1 of so many\n", lines)
	const failed = `<testcase name="pays"><failure>error: the till is short</failure></testcase>`
	r := newReader(t, failure.Extension{})
	for name, c := range map[string]struct{ before, after string }{
		"output":    {`<testcase name="opens"><system-out>`, "</system-out></testcase>" + failed},
		"CDATA":     {`<testcase name="opens"><system-out><![CDATA[<a>`, "]]></system-out></testcase>" + failed},
		"comment":   {`<!--`, "-->" + failed},
		"attribute": {`<testcase name="opens" note="`, `"/>` + failed},
		"failure":   {`<testcase name="pays"><failure>`, "error: the till is short</failure></testcase>"},
	} {
		report := io.MultiReader(strings.NewReader("<testsuite>"+c.before), strings.NewReader(text), strings.NewReader(c.after+"</testsuite>"))
		var got failure.Record
		size := allocated(func() { got = r.rules.Assemble([]failure.File{r.rules.Read("artifacts/junit.xml", report)}) })
		if line := got.Failure.Lines[0]; line.Text != "error: the till is short" || line.Line != lines+1 {
			t.Errorf("%s: got %q at line %d", name, line.Text, line.Line)
		}
		if size > uint64(len(text))/2 {
			t.Errorf("%s: allocated %d bytes for a text of %d", name, size, len(text))
		}
	}
}

func TestJUnitAsRunnersWriteIt(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for body, want := range map[string]string{
		`<failure><![CDATA[a < b && c &amp; d]]></failure>`:                       "a < b && c &amp; d",
		`<failure message = 'want a > b, got "no"'/>`:                             `want a > b, got "no"`,
		`<failure>the till<!-- of shop 1 --> is &lt;short&gt;</failure>`:          "the till is <short>",
		"<failure>\uFFFD[31mthe till is short\uFFFD[0m\x00</failure>":             "the till is short",
		`<failure message="Failed"/><system-out>the till is short</system-out>`:   "the till is short",
		`<error>the till is short</error><system-out>counting coins</system-out>`: "the till is short",
	} {
		report := "<testsuite><testcase\r\n name=\"pays\">" + body + "</testcase></testsuite>"
		// One byte at a time puts a boundary inside every delimiter.
		got := r.rules.Assemble([]failure.File{r.rules.Read("artifacts/junit.xml", iotest.OneByteReader(strings.NewReader(report)))})
		if !slices.Equal(texts(got.Failure), []string{want}) || !slices.Equal(got.Failure.Tests, []string{"pays"}) {
			t.Errorf("%s: got %q in %q", body, texts(got.Failure), got.Failure.Tests)
		}
	}
}

func TestAGinkgo1CaseIsOneMessage(t *testing.T) {
	got := newReader(t, failure.Extension{}).read(file("artifacts/junit.xml", `<testsuite><testcase name="the till opens"><failure>shop/till.go:8`,
		"the drawer stayed shut", "Expected", "    &lt;int&gt;: 0", "to be positive", "shop/help.go:2</failure></testcase></testsuite>"))
	if text := got.Failure.Lines[0].Text; text != "the drawer stayed shut Expected <int>: 0 to be positive" {
		t.Errorf("got %q", text)
	}
}
