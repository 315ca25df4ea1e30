package failure_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/tools/txtar"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

var update = flag.Bool("update", false, "rewrite the want section of each file in testdata")

// A reader reads builds the way that the scan package does.
type reader struct {
	rules     *failure.Rules
	prefilter *logs.Prefilter
}

func newReader(t testing.TB, more failure.Extension) reader {
	t.Helper()
	rules, err := failure.NewRules(more)
	if err != nil {
		t.Fatal(err)
	}
	return reader{rules, logs.NewPrefilter(rules.Literals())}
}

func (r reader) read(files ...txtar.File) failure.Record {
	var read []failure.File
	var listing []prow.File
	for _, f := range files {
		listing = append(listing, prow.File{Name: f.Name, Size: int64(len(f.Data))})
		if !failure.RoleOf(f.Name).IsLog() {
			read = append(read, r.rules.Read(f.Name, bytes.NewReader(f.Data)))
			continue
		}
		log := r.rules.NewLog(f.Name)
		scanner := logs.NewScanner(r.prefilter, log)
		for block := range slices.Chunk(f.Data, 32<<10) {
			_, _ = scanner.Write(block)
		}
		scanner.Flush()
		read = append(read, log.Close(scanner.Tail()))
	}
	return r.rules.Assemble(read, listing...)
}

func file(name string, lines ...string) txtar.File {
	return txtar.File{Name: name, Data: []byte(strings.Join(lines, "\n") + "\n")}
}

func console(lines ...string) txtar.File { return file("build-log.txt", lines...) }

func texts(f *failure.Failure) (texts []string) {
	for _, line := range f.Lines {
		texts = append(texts, line.Text)
	}
	return texts
}

// summary writes a record as the "want" section of a file in testdata does.
func summary(r failure.Record) string {
	var b strings.Builder
	fmt.Fprintln(&b, "result:", r.Result)
	for _, s := range r.Steps {
		fmt.Fprintf(&b, "step: %s (%s) %s\n", s.Name, strings.TrimSpace(s.Phase+" "+s.Short), s.Result)
	}
	for _, name := range r.Passed {
		fmt.Fprintln(&b, "passed:", name)
	}
	for _, g := range r.Gaps {
		fmt.Fprintf(&b, "gap: %s: %s (blinding: %t)\n", g.Path, g.Reason, g.Blinding)
	}
	describe := func(title string, f failure.Failure) {
		fmt.Fprintf(&b, "%s: step %q, tests %q, infrastructure %q\n", title, f.Step, f.Tests, f.Kind)
		for _, l := range f.Lines {
			if l.Guess {
				l.Text = "(guess) " + l.Text
			}
			fmt.Fprintf(&b, "  %s:%d: %s\n", l.Path, l.Line, l.Text)
			if l.ConsoleLine != 0 && l.Path != "build-log.txt" {
				fmt.Fprintln(&b, "  in the console at line", l.ConsoleLine)
			}
		}
		if f.Generic {
			fmt.Fprintln(&b, "  generic")
		}
		if p := f.LastProgress; p != nil {
			fmt.Fprintf(&b, "  last progress: %s:%d: %s\n", p.Path, p.Line, p.Text)
		}
		if f.OpenNext != "" {
			fmt.Fprintln(&b, "  open next:", f.OpenNext)
		}
		for _, l := range f.Locations {
			fmt.Fprintln(&b, strings.TrimRight(fmt.Sprintf("  location: %s:%d %s", l.File, l.Line, l.Function), " "))
		}
	}
	if r.Failure != nil {
		describe("failure", *r.Failure)
	}
	for _, other := range r.Others {
		describe("also", other)
	}
	return b.String()
}

// builds returns the archives in testdata by path. The last file of each is the summary that it should get.
func builds(t testing.TB) map[string]*txtar.Archive {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	archives := map[string]*txtar.Archive{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		archives[path] = archive
	}
	return archives
}

func TestBuilds(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for path, archive := range builds(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			files, want := archive.Files[:len(archive.Files)-1], &archive.Files[len(archive.Files)-1]
			record := r.read(files...)
			if *update {
				want.Data = []byte(summary(record))
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(want.Data), summary(record)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			for name, same := range map[string]failure.Record{
				"reversed":      r.read(reversed(files)...),
				"through JSON":  throughJSON(t, record),
				"against green": record.Against(failure.Record{}),
			} {
				if diff := cmp.Diff(record, same, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(failure.Failure{}, "ByTest")); diff != "" {
					t.Errorf("%s (-want +got):\n%s", name, diff)
				}
			}
		})
	}
}

func reversed(files []txtar.File) []txtar.File {
	files = slices.Clone(files)
	slices.Reverse(files)
	return files
}

func throughJSON(t testing.TB, record failure.Record) (back failure.Record) {
	t.Helper()
	data, err := json.Marshal(record)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func filler(count int) string { return strings.Repeat("copying one more file\n", count) }

func TestResultOfAPlainLog(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for log, want := range map[string]prow.Result{
		"error: failed to execute wrapped command: exit status 2": prow.Failure,
		"sent+ exit 1":                         prow.Failure,
		"FAIL\texample.test/shop\t0.1s":        prow.Failure,
		"probe: exit status 1\n" + filler(5):   prow.Unknown,
		"+ EXIT_VALUE=0\nsweep: exit status 1": prow.Success,
	} {
		if got := r.read(console(log)).Result; got != want {
			t.Errorf("%q: got %s, want %s", log, got, want)
		}
	}
}

func TestFailureInTheMiddleOfAHugeLog(t *testing.T) {
	var chatter strings.Builder
	for i := range 60000 {
		fmt.Fprintf(&chatter, "sync of %s failed, retrying\n", strings.Map(func(c rune) rune { return c + 'a' - '0' }, fmt.Sprint(i)))
	}
	got := newReader(t, failure.Extension{}).read(console(
		chatter.String()+"=== RUN   TestSum", "    sum_test.go:9: the sum is 3", "--- FAIL: TestSum (0.01s)", chatter.String()))
	if line := got.Failure.Lines[0]; line.Text != "sum_test.go:9: the sum is 3" || line.Line != 60002 || len(got.Shapes) > 20000 {
		t.Errorf("got %+v and %d shapes", line, len(got.Shapes))
	}
}

func TestLongLineKeepsItsCause(t *testing.T) {
	padding := strings.Repeat("é and so on ", 200)
	for _, line := range []string{
		"error: " + padding + `secret "till" not found ` + padding,
		"error: " + strings.Repeat(padding, 50) + `secret "till" not found`,
	} {
		got := newReader(t, failure.Extension{}).read(console(line)).Failure.Lines[0].Text
		hasStartAndCause := strings.HasPrefix(got, "error: ") && strings.Contains(got, `secret "till" not found`)
		if len(got) > 1000 || !utf8.ValidString(got) || !hasStartAndCause {
			t.Errorf("got %d bytes: %s", len(got), got)
		}
	}
}

func TestRoles(t *testing.T) {
	for _, c := range []struct {
		path string
		role failure.Role
		step string
	}{
		{"build-log.txt", failure.ConsoleLog, ""},
		{"finished.json", failure.Ignored, ""},
		{"podinfo.json", failure.PodInfo, ""},
		{"artifacts/junit_job.xml", failure.OperatorJUnit, ""},
		{"artifacts/test/build-log.txt", failure.StepLog, ""},
		{"artifacts/test/artifacts/junit.xml", failure.TestJUnit, ""},
		{"artifacts/smoke/run/build-log.txt", failure.StepLog, "smoke-run"},
		{"artifacts/smoke/run/finished.json", failure.StepFinished, "smoke-run"},
		{"artifacts/smoke/run/artifacts/JUnit/monitor.XML", failure.TestJUnit, "smoke-run"},
		{"artifacts/smoke/run/artifacts/domain.xml", failure.Ignored, "smoke-run"},
		{"artifacts/smoke/run/artifacts/other/build-log.txt", failure.Ignored, "smoke-run"},
		{"artifacts/smoke/run/artifacts/apply.FAILED.log", failure.FailedLog, "smoke-run"},
	} {
		if role, step := failure.RoleOf(c.path), failure.StepOf(c.path); role != c.role || step != c.step {
			t.Errorf("%s: got role %d and step %q, want %d and %q", c.path, role, step, c.role, c.step)
		}
	}
}

func FuzzRead(f *testing.F) {
	paths := []string{
		"build-log.txt", "artifacts/smoke/run/build-log.txt", "artifacts/ci-operator.log", "artifacts/junit.xml",
		"artifacts/junit_operator.xml", "artifacts/ci-operator-step-graph.json", "artifacts/smoke/run/finished.json",
		"podinfo.json", "artifacts/smoke/run/artifacts/apply.FAILED.log",
	}
	for _, archive := range builds(f) {
		for _, file := range archive.Files {
			f.Add(file.Data)
		}
	}
	r := newReader(f, failure.Extension{})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range paths {
			record := r.read(txtar.File{Name: path, Data: data})
			if diff := cmp.Diff(summary(record), summary(throughJSON(t, record))); diff != "" {
				t.Errorf("%s through JSON:\n%s", path, diff)
			}
			if record.Failure == nil {
				continue
			}
			if headline := record.Failure.Headline(); len(headline) > 300 || !utf8.ValidString(headline) {
				t.Errorf("%s: bad headline %q", path, headline)
			}
			for _, line := range record.Failure.Lines {
				isPlain := len(line.Text) <= 1000 && line.Text == logs.Plain(line.Text)
				isInFile := line.Line >= 1 && line.Line <= bytes.Count(data, []byte("\n"))+bytes.Count(data, []byte("\r"))+1
				if !isPlain || !isInFile && path != "podinfo.json" {
					t.Errorf("%s: bad line %+v", path, line)
				}
			}
		}
	})
}
