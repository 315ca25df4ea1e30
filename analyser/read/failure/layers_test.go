package failure_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs/logstest"
)

// wrapLogs returns the files with a change made to each plain log.
func wrapLogs(files []txtar.File, wrap func(string) string) []txtar.File {
	files = slices.Clone(files)
	for i, f := range files {
		if role := failure.RoleOf(f.Name); role.IsLog() && role != failure.OperatorLog {
			files[i].Data = []byte(wrap(string(f.Data)))
		}
	}
	return files
}

func TestEveryLayerOnEverySample(t *testing.T) {
	r := newReader(t, failure.Extension{})
	for path, archive := range builds(t) {
		files, want := archive.Files[:len(archive.Files)-1], string(archive.Files[len(archive.Files)-1].Data)
		for _, layer := range slices.Concat(logstest.Carriers, logstest.Files) {
			if diff := cmp.Diff(want, summary(r.read(wrapLogs(files, layer.Wrap)...))); diff != "" {
				t.Errorf("%s in %s (-want +got):\n%s", path, layer.Name, diff)
			}
		}
	}
}

func TestStackedLayersChangeNothing(t *testing.T) {
	r := newReader(t, failure.Extension{})
	archives := builds(t)
	random := rand.New(rand.NewPCG(1, 1))
	for _, path := range slices.Repeat(slices.Sorted(maps.Keys(archives)), 15) {
		archive := archives[path]
		files, want := archive.Files[:len(archive.Files)-1], string(archive.Files[len(archive.Files)-1].Data)
		var layers []logstest.Layer
		for _, i := range random.Perm(len(logstest.Carriers))[:2+random.IntN(2)] {
			layers = append(layers, logstest.Carriers[i])
		}
		var names []string
		for _, layer := range append(layers, logstest.Files[random.IntN(len(logstest.Files))]) {
			files = wrapLogs(files, layer.Wrap)
			names = append(names, layer.Name)
		}
		if diff := cmp.Diff(want, summary(r.read(files...))); diff != "" {
			t.Errorf("%s in %q (-want +got):\n%s", path, names, diff)
		}
	}
}
