package conditions_test

import (
	"encoding/xml"
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/internal/logs/logstest"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// escapes are the layers that the dialects' own unescaper takes off.
var escapes = []logstest.Layer{
	{Name: "indent", Wrap: logstest.Prefixed("    ")},
	{Name: "Ansible", Wrap: logstest.EachLine(func(line string) string { return "    " + logstest.Quoted(line) + "," })},
	{Name: "logfmt", Wrap: logstest.EachLine(func(line string) string { return `time="2031-05-06T08:00:00Z" level=info msg=` + strconv.Quote(line) })},
	{Name: "JSON log", Wrap: func(text string) string { return `{"level":"info","msg":` + logstest.Quoted(text) + "}\n" }},
	{Name: "string", Wrap: func(text string) string { return logstest.Quoted(text) + "\n" }},
	{Name: "field", Wrap: func(text string) string {
		return `{"rc":1,"stdout":` + logstest.Quoted(text) + `,"changed":false}` + "\n"
	}},
	{Name: "CDATA", Wrap: func(text string) string {
		return `<testcase name="keeps Available=True"><system-out><![CDATA[` + text + "]]></system-out></testcase>\n"
	}},
	{Name: "XML", Wrap: func(text string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text))
		return `<testcase name="Degraded=False"><failure message="" type="failed">` + escaped.String() + "</failure></testcase>\n"
	}},
}

var layers = slices.Concat(logstest.Carriers, logstest.Headers, escapes)

func TestEverySampleInEveryLayer(t *testing.T) {
	for _, s := range samples(t) {
		for _, layer := range slices.Concat(layers, logstest.Files) {
			if diff := cmp.Diff(s.want, list(read(layer.Wrap(s.text)))); diff != "" {
				t.Errorf("%s in %s: %s", s.name, layer.Name, diff)
			}
		}
	}
}

func TestStacksOfLayersChangeNothing(t *testing.T) {
	all := samples(t)
	rapid.Check(t, func(t *rapid.T) {
		s := all[rapid.IntRange(0, len(all)-1).Draw(t, "sample")]
		text := s.text
		nameOf := func(l logstest.Layer) string { return l.Name }
		stack := rapid.SliceOfNDistinct(rapid.SampledFrom(layers), 2, 3, nameOf).Draw(t, "layers")
		for _, layer := range append(stack, rapid.SliceOfN(rapid.SampledFrom(logstest.Files), 0, 1).Draw(t, "file")...) {
			text = layer.Wrap(text)
		}
		if diff := cmp.Diff(s.want, list(read(text))); diff != "" {
			t.Fatalf("%s in %s\n%s", diff, s.name, text)
		}
	})
}

// pairs lists what was seen as "name Type=Status".
func pairs(timelines []conditions.Timeline, named bool) (seen []string) {
	for _, t := range timelines {
		for _, o := range t.Observations {
			if pair := o.Type + "=" + o.Status; named {
				seen = append(seen, t.Name+" "+pair)
			} else {
				seen = append(seen, pair)
			}
		}
	}
	slices.Sort(seen)
	return slices.Compact(seen)
}

func TestWrappingLosesNoCondition(t *testing.T) {
	atColumn := func(_ string, width int) int { return width }
	atSpace := func(line string, width int) int { return strings.LastIndexByte(line[:width], ' ') + 1 }
	for _, s := range samples(t) {
		if !slices.Contains([]string{"jsonpath", "hypershift", "hypershift-v2", "rosa", "go-positional", "go-keyed", "monitor", "installer"}, s.name) {
			continue
		}
		for _, width := range []int{80, 100, 120} {
			for name, cut := range map[string]func(string, int) int{"column": atColumn, "space": atSpace} {
				text := logstest.EachLine(func(line string) (wrapped string) {
					for len(line) > width {
						n := cut(line, width)
						if n == 0 {
							break
						}
						wrapped, line = wrapped+line[:n]+"\n", line[n:]
					}
					return wrapped + line
				})(s.text)
				if diff := cmp.Diff(pairs(read(s.text), true), pairs(read(text), true)); diff != "" {
					t.Errorf("%s at a %s of %d: %s", s.name, name, width, diff)
				}
			}
		}
	}
}

func TestCuttingInventsNoStatus(t *testing.T) {
	for _, s := range samples(t) {
		// What makes a condition an expectation can be cut off with the rest.
		if slices.Contains([]string{"yaml-list", "gomega", "gomega-map", "expectations-and-lookalikes"}, s.name) {
			continue
		}
		whole := pairs(read(s.text), false)
		for at := range len(s.text) {
			for _, part := range []string{s.text[:at], s.text[at:]} {
				if first, _, _ := strings.Cut(part, "\n"); strings.HasSuffix(first, "=True") && len(strings.Fields(first)) == 1 {
					continue // nothing is left to tell it from a statement
				}
				for _, pair := range pairs(read(part), false) {
					conditionType, _, _ := strings.Cut(pair, "=")
					contradicts := func(other string) bool { return strings.HasPrefix(other, conditionType+"=") }
					if !slices.Contains(whole, pair) && slices.ContainsFunc(whole, contradicts) {
						t.Errorf("%s cut after %q: invented %s", s.name, s.text[max(0, at-40):at], pair)
					}
				}
			}
		}
	}
}

func TestLinesAsWideAsATerminalAreNotTakenForWrapped(t *testing.T) {
	for _, s := range samples(t) {
		for width := range 100 {
			for _, prefix := range []string{strings.Repeat(" ", width), "[pod/" + strings.Repeat("a", width) + "] "} {
				if diff := cmp.Diff(s.want, list(read(logstest.Prefixed(prefix)(s.text)))); diff != "" {
					t.Errorf("%s behind %q: %s", s.name, prefix, diff)
				}
			}
		}
	}
}
