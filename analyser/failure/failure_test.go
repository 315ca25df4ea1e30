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

	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

var update = flag.Bool("update", false, "rewrite the want section of each file in testdata")

// A reader reads builds the way that the scan package does.
type reader struct {
	rules *failure.Rules
	sieve *logs.Prefilter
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
	for _, f := range files {
		if !failure.RoleOf(f.Name).IsLog() {
			read = append(read, r.rules.Read(f.Name, bytes.NewReader(f.Data)))
			continue
		}
		log := r.rules.NewLog(f.Name)
		scanner := logs.NewScanner(r.sieve, log)
		for block := range slices.Chunk(f.Data, 32<<10) {
			_, _ = scanner.Write(block)
		}
		scanner.Flush()
		read = append(read, log.Close(scanner.Tail()))
	}
	return r.rules.Assemble(read)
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
			fmt.Fprintf(&b, "  %s:%d: %s%s\n", l.Path, l.Line, map[bool]string{true: "(guess) "}[l.Guess], l.Text)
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
				"CRLF":          r.read(withCRLF(files)...),
				"through JSON":  throughJSON(t, record),
				"against green": record.Against(failure.Record{}),
			} {
				if diff := cmp.Diff(record, same, cmpopts.EquateEmpty()); diff != "" {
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

func withCRLF(files []txtar.File) (changed []txtar.File) {
	for _, f := range files {
		changed = append(changed, txtar.File{Name: f.Name, Data: bytes.ReplaceAll(f.Data, []byte("\n"), []byte("\r\n"))})
	}
	return changed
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

func TestColoursChangeNothing(t *testing.T) {
	r := newReader(t, failure.Extension{})
	coloured := strings.NewReplacer("<", "\x1b[1;31m", ">", "\x1b[0m")
	plain := strings.NewReplacer("<", "", ">", "")
	log := `<INFO>[2031-03-04T01:09:00Z] Logs for container test in pod smoke-run:
<• [FAILED] [0.002 seconds]>
<Cart >[It] <pays>

  <[FAILED] the till is short>
<INFO>[2031-03-04T01:09:00Z] Step smoke-run failed after 8m0s.   `
	want, got := r.read(console(plain.Replace(log))), r.read(console(coloured.Replace(log)))
	if diff := cmp.Diff(want, got); diff != "" || !slices.Equal(got.Failure.Tests, []string{"Cart [It] pays"}) {
		t.Errorf("tests %q, (-plain +coloured):\n%s", got.Failure.Tests, diff)
	}
}

func TestAgainst(t *testing.T) {
	const chronic, cause = "error: could not resolve host: stats-%d.example.com", "error: the till is short"
	r := newReader(t, failure.Extension{})
	step := func(passed bool, lines ...string) failure.Record {
		return r.read(
			file("artifacts/smoke/run/build-log.txt", lines...),
			file("artifacts/smoke/run/finished.json", fmt.Sprintf(`{"passed": %t}`, passed)))
	}
	red := step(false, cause, fmt.Sprintf(chronic, 1))
	red.Failure.Lines[0].Text = "redacted"
	before := summary(red)

	got := red.Against(step(true, fmt.Sprintf(chronic, 2))).Failure
	if !slices.Equal(texts(got), []string{cause, "redacted"}) || got.Lines[0].Usual || !got.Lines[1].Usual || got.Infrastructure {
		t.Errorf("beside a pass: %+v", got)
	}
	if got := red.Against(step(false, fmt.Sprintf(chronic, 2))).Failure; got.Lines[0].Usual || !got.Infrastructure {
		t.Errorf("beside a step that failed: %+v", got)
	}
	if summary(red) != before {
		t.Error("Against changed its receiver")
	}
}

func TestInfrastructure(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for line, want := range map[string]string{
		`Failed to pull image "quay.io/shop/till:v3": toomanyrequests`:                     "registry",
		`error: Get "https://registry.example.com/v2/": net/http: TLS handshake timeout`:   "registry",
		`Failed to pull image "quay.io/shop/till:v3": manifest unknown`:                    "",
		`error: the till, at quay.io/shop/till:v3, answered 503 Service Unavailable`:       "",
		`Error: Quota 'CPUS' exceeded. Limit: 24.0 in region north1`:                       "quota",
		`error: deployment "quota-keeper" exceeded its progress deadline`:                  "",
		`error: pods "till" is forbidden: exceeded quota: small`:                           "",
		`Job has failed: BackoffLimitExceeded`:                                             "",
		`Error: InsufficientInstanceCapacity: no m9.large in this zone`:                    "capacity",
		`error: 0/3 nodes are available: 3 Insufficient cpu`:                               "",
		`error: failed to acquire lease kube-system/till-leader`:                           "",
		`fatal: unable to access 'https://github.com/shop/till/': returned error: 502`:     "service",
		`curl: (6) Could not resolve host: till`:                                           "",
		`error: Get "https://api.shop.example.com:6443": dial tcp 10.0.0.7: i/o timeout`:   "",
		`Error: googleapi: Error 503: The service is currently unavailable, backendError`:  "service",
		`error: could not get a project: Boskos failed to answer`:                          "lease",
		`error: project shop-boskos-7 failed to start`:                                     "",
		`error: RPC failed; HTTP 502 curl 22`:                                              "service",
		`error: Get "https://registry.example.com/v2/": context deadline exceeded`:         "registry",
		`error: Get "https://images.apps.shop.example.com/v2/": context deadline exceeded`: "",
		`error: ping: till: Temporary failure in name resolution`:                          "",
		`error: got 1 retry of ThrottlingException, want 3`:                                "",
	} {
		got := r.read(console(line)).Failure
		if got.Kind != want || got.Infrastructure != (want != "") || (got.Check != "") != (want != "") {
			t.Errorf("%s: got kind %q, infrastructure %t, check %q; want kind %q", line, got.Kind, got.Infrastructure, got.Check, want)
		}
	}
}

func filler(count int) string { return strings.Repeat("copying one more file\n", count) }

func TestFirstLine(t *testing.T) {
	const down = "curl: (6) Could not resolve host: tools.example.com"
	r := newReader(t, failure.Extension{})
	for name, c := range map[string]struct {
		log        []string
		want, kind string
	}{
		"the start of a burst":       {[]string{down, "run.sh: line 4: /tmp/weigh: No such file or directory"}, down, "network"},
		"an outage that it survived": {[]string{down, filler(60), "error: the till is short"}, "error: the till is short", ""},
		"tidying up what was never made": {
			[]string{"error: the till is short", filler(10), "cp: cannot stat '/tmp/receipt': No such file or directory"}, "error: the till is short", "",
		},
		"BuildKit's prefix": {[]string{"#7 1.234 error: the till is short"}, "error: the till is short", ""},
	} {
		if got := r.read(console(c.log...)).Failure; got.Lines[0].Text != c.want || got.Kind != c.kind {
			t.Errorf("%s: got %q and kind %q", name, texts(got), got.Kind)
		}
	}
}

func TestVagueErrorBringsWhatCameBefore(t *testing.T) {
	got := newReader(t, failure.Extension{}).read(console(
		"weigh: the scales are odd:", "  left pan", "  right pan", "  both pans", "error: command exited with code 3")).Failure
	want := []string{"error: command exited with code 3", "both pans", "right pan"}
	if diff := cmp.Diff(want, texts(got)); diff != "" || got.Lines[0].Guess || !got.Lines[2].Guess {
		t.Errorf("%+v (-want +got):\n%s", got.Lines, diff)
	}
}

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

func TestExtension(t *testing.T) {
	r := newReader(t, failure.Extension{
		Infrastructure: []failure.Outage{{Kind: "lab", Check: "Ring the lab.", Match: []string{"^Rack * has NO power$"}}},
		Noise:          []string{"thumbnail*"},
	})
	got := r.read(console("rack 7 has no power", "rack 8 has no power cable", filler(200), "error: thumbnails failed")).Failure
	if got.Lines[0].Text != "rack 7 has no power" || slices.Contains(texts(got), "error: thumbnails failed") || got.Check != "Ring the lab." {
		t.Errorf("got %+v", got)
	}
}

func TestBadExtension(t *testing.T) {
	for want, more := range map[string]failure.Extension{
		`"^*" would match every line`: {Noise: []string{"^*"}},
		"entry 1 needs a kind":        {Infrastructure: []failure.Outage{{Match: []string{"no power"}}}},
	} {
		if _, err := failure.NewRules(more); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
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
	if line := got.Failure.Lines[0]; line.Text != "sum_test.go:9: the sum is 3" || line.Line != 60002 || len(got.Shapes) > 4000 {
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
		if len(got) > 1000 || !utf8.ValidString(got) || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, `secret "till" not found`) {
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
			for _, line := range record.Failure.Lines {
				if len(line.Text) > 1000 || line.Text != logs.Plain(line.Text) || line.Line < 1 || line.Line > bytes.Count(data, []byte("\n"))+1 {
					t.Errorf("%s: bad line %+v", path, line)
				}
			}
		}
	})
}
