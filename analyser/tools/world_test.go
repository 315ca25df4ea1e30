package tools_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	password = "Vx4Kestrel9Kestrel9q"
	stepLog  = "artifacts/e2e/install/build-log.txt"
)

// A world is some builds in a folder, and the evidence about the last of them.
type world struct {
	t        testing.TB
	dir      string
	builds   []tree.Build
	evidence tree.Evidence
	sources  []tree.Repository
	// gathered counts the calls for the evidence, and analysed those for the sources.
	gathered, analysed int
}

func newWorld(t testing.TB) *world { return &world{t: t, dir: t.TempDir()} }

func write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// build adds a build whose one step has passed or failed.
func (w *world) build(passed bool, files map[string]string) {
	w.t.Helper()
	dir := filepath.Join(w.dir, "nightly", strconv.Itoa(101+len(w.builds)))
	finished := fmt.Sprintf(`{"timestamp": 1780000000, "passed": %t}`, passed)
	write(w.t, dir, map[string]string{"finished.json": finished, "artifacts/e2e/install/finished.json": finished})
	write(w.t, dir, files)
	w.builds = append(w.builds, resolve(w.t, &prow.Client{}, dir))
}

func resolve(t testing.TB, client *prow.Client, target string) tree.Build {
	t.Helper()
	job, id, err := client.Resolve(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	build, err := job.Build(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	return tree.Build{Build: build, Folder: job, Path: tree.BuildPath(job.Name, id)}
}

func newScanner(t testing.TB, cache *scan.Cache) *scan.Scanner {
	t.Helper()
	scanner, err := scan.New(scan.Options{Cache: cache})
	if err != nil {
		t.Fatal(err)
	}
	return scanner
}

func (w *world) tree() *tree.Tree {
	earlier := w.builds[:len(w.builds)-1]
	return tree.New(newScanner(w.t, nil), w.builds[len(earlier)], func(context.Context) (tree.Evidence, error) {
		w.gathered++
		e := w.evidence
		e.Sources = func(context.Context) ([]tree.Repository, error) {
			w.analysed++
			return w.sources, nil
		}
		e.Builds = earlier
		e.Passes = slices.Clone(earlier)
		slices.Reverse(e.Passes)
		return e, nil
	})
}

// repository returns a way to open a repository, through a blobless copy if location is an address.
func repository(t *testing.T, location string) func(context.Context) (*gitops.Upstream, error) {
	return func(ctx context.Context) (*gitops.Upstream, error) {
		upstream, err := gitops.OpenUpstream(ctx, gitops.Options{Location: location})
		if err == nil {
			t.Cleanup(func() { _ = upstream.Close() })
		}
		return upstream, err
	}
}

// ask returns a tool's answer, or else its error.
func ask(t testing.TB, evidence *tree.Tree, name string, args tools.Arguments) string {
	t.Helper()
	tool, err := tools.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := tool.Run(t.Context(), evidence, args, tools.ModelBudget)
	if err != nil {
		return "error: " + err.Error()
	}
	if len(answer) > tools.ModelBudget {
		t.Errorf("%s %+v answered with %d bytes", name, args, len(answer))
	}
	return answer
}

// expect checks that an answer holds each text, except those that start with "!", which it must lack.
func expect(t testing.TB, answer string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if part, unwanted := strings.CutPrefix(text, "!"); strings.Contains(answer, part) == unwanted {
			t.Errorf("want %q in:\n%s", text, answer)
		}
	}
}

func tarGz(t testing.TB, files map[string]string) string {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o600})
		_, _ = archive.Write([]byte(files[name]))
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// numbered returns count lines, each with its number in place of any %d.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(format, "%d", strconv.Itoa(i+1)) + "\n")
	}
	return text.String()
}

// varied returns count lines, no two of one shape.
func varied(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "quota of %c%c%c is fine\n", 'g'+i%20, 'g'+i/20%20, 'g'+i/400)
	}
	return text.String()
}
