package conditions_test

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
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

func eachLine(change func(string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return out.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(line string) string { return prefix + line })
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

var layers = map[string]func(string) string{
	"colour":  eachLine(func(line string) string { return "\x1b[1;31m" + line + "\x1b[0m" }),
	"CRLF":    eachLine(func(line string) string { return line + "\r" }),
	"indent":  prefixed("    "),
	"time":    prefixed("2031-05-06T08:00:00.123456789Z "),
	"bracket": prefixed("[2031-05-06 08:00:00] "),
	"clock":   prefixed("08:00:00 "),
	"logrus":  prefixed("\x1b[36mINFO\x1b[0m[2031-05-06T08:00:00Z] "),
	"klog":    prefixed("I0506 08:00:00.000001    42 dump.go:7] "),
	"pod":     prefixed("[pod/feeder-0/main] "),
	"stern":   prefixed("feeder-5d8f7c9b64-x2k9q main "),
	"compose": prefixed("feeder_1  | "),
	"source":  prefixed("    dump_test.go:12: "),
	"quote":   prefixed("> "),
	"journal": prefixed("May 06 08:00:00 pond feeder[42]: "),
	"Python":  prefixed("2031-05-06 08:00:00,123 - feeder - INFO - "),
	"Ansible": eachLine(func(line string) string { return "    " + quoted(line) + "," }),
	"logfmt":  eachLine(func(line string) string { return `time="2031-05-06T08:00:00Z" level=info msg=` + strconv.Quote(line) }),
	"go test": eachLine(func(line string) string {
		return `{"Action":"output","Test":"TestAll","Output":` + quoted(line+"\n") + "}"
	}),
	"JSON log": func(text string) string { return `{"level":"info","msg":` + quoted(text) + "}\n" },
	"string":   func(text string) string { return quoted(text) + "\n" },
	"field":    func(text string) string { return `{"rc":1,"stdout":` + quoted(text) + `,"changed":false}` + "\n" },
	"CDATA": func(text string) string {
		return `<testcase name="keeps Available=True"><system-out><![CDATA[` + text + "]]></system-out></testcase>\n"
	},
	"XML": func(text string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text))
		return `<testcase name="Degraded=False"><failure message="" type="failed">` + escaped.String() + "</failure></testcase>\n"
	},
}

func TestLayersChangeNothing(t *testing.T) {
	all := samples(t)
	rapid.Check(t, func(t *rapid.T) {
		s := all[rapid.IntRange(0, len(all)-1).Draw(t, "sample")]
		text := s.text
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(layers))), 1, 3, rapid.ID).Draw(t, "layers") {
			text = layers[name](text)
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
				text := eachLine(func(line string) (wrapped string) {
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
		// What makes a condition a wish can be cut off with the rest.
		if slices.Contains([]string{"yaml-list", "gomega", "wishes-and-lookalikes"}, s.name) {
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
				if diff := cmp.Diff(s.want, list(read(prefixed(prefix)(s.text)))); diff != "" {
					t.Errorf("%s behind %q: %s", s.name, prefix, diff)
				}
			}
		}
	}
}
