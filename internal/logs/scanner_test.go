package logs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
)

// recorder follows a line that ends in a backslash onto the next.
type recorder struct{ lines []string }

func (r *recorder) HandleLine(l Line) bool {
	r.lines = append(r.lines, fmt.Sprintf("%d %s", l.Number, l.Text))
	return bytes.HasSuffix(l.Text, []byte(`\`))
}

func TestScannerAgreesWithANaiveSearchHoweverTheTextArrives(t *testing.T) {
	sets := [][]string{{"error", "fail"}, {"failed to", "Degraded"}}
	prefilter := NewPrefilter(sets...)
	words := []string{"ERROR", "erro", "fail", "ed to", "degraded", " ", "x", "é", "\n", "\n", "\\\n"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), "")
		got := []*recorder{{}, {}}
		s := NewScanner(prefilter, got[0], got[1])
		written := rapid.IntRange(0, len(text)).Draw(t, "written")
		for piece := range slices.Chunk([]byte(text[:written]), rapid.IntRange(1, 40).Draw(t, "piece")) {
			_, _ = s.Write(piece)
		}
		_, _ = s.ReadFrom(strings.NewReader(text[written:]))
		s.Flush()
		for i, set := range sets {
			want, follow, number := &recorder{}, false, 0
			for line := range strings.Lines(text) {
				number++
				holds := func(literal string) bool { return strings.Contains(strings.ToLower(line), strings.ToLower(literal)) }
				if follow || slices.ContainsFunc(set, holds) {
					follow = want.HandleLine(Line{Number: number, Text: []byte(strings.TrimSuffix(line, "\n"))})
				}
			}
			if diff := cmp.Diff(want.lines, got[i].lines); diff != "" {
				t.Fatalf("handler %d (-want +got):\n%s", i, diff)
			}
		}
	})
}

func TestReadFromNumbersLinesAcrossMoreBlocksThanItReadsAhead(t *testing.T) {
	var text strings.Builder
	var want []string
	for n := 1; text.Len() < 3*blocksAhead*blockSize; n++ {
		fmt.Fprintf(&text, "an error in line %d\n", n)
		want = append(want, fmt.Sprintf("%d an error in line %[1]d", n))
	}
	r := &recorder{}
	n, err := NewScanner(NewPrefilter([]string{"error"}), r).ReadFrom(strings.NewReader(text.String()))
	if err != nil || n != int64(text.Len()) || !slices.Equal(r.lines, want) {
		t.Errorf("read %d of %d bytes (%v), and got %d lines that differ from the %d given", n, text.Len(), err, len(r.lines), len(want))
	}
}

func TestScannerCutsAnEndlessLineAndKeepsCounting(t *testing.T) {
	r := &recorder{}
	s := NewScanner(NewPrefilter([]string{"error"}), r)
	for range MaxLine>>20 + 3 {
		_, _ = s.Write(bytes.Repeat([]byte("x"), 1<<20))
	}
	_, _ = s.Write([]byte("\nerror after it\n"))
	if want := []string{"2 error after it"}; s.Cut() != 1 || !slices.Equal(r.lines, want) {
		t.Errorf("cut %d lines and got %q, want 1 and %q", s.Cut(), r.lines, want)
	}
}

func TestTailRunsBackwardsThroughALongFile(t *testing.T) {
	const lines = 400_000
	s := NewScanner(NewPrefilter())
	for n := 1; n <= lines; n++ {
		_, _ = fmt.Fprintf(s, "line %d\n", n)
	}
	next := lines
	for line := range s.Tail() {
		if want := fmt.Sprint("line ", next); line.Number != next || string(line.Text) != want {
			t.Fatalf("line %d is %q, want %q", line.Number, line.Text, want)
		}
		next--
	}
	if next == 0 || lines-next < 10_000 {
		t.Errorf("the tail holds %d of %d lines", lines-next, lines)
	}
}
