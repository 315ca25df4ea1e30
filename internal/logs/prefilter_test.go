package logs

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPrefilterFindsLiteralsAtEveryOffset(t *testing.T) {
	literals := []string{"True", "fail", "error", "failed to", "─ "}
	prefilter := NewPrefilter(literals)
	words := slices.Concat(literals, []string{"true", "FAIL", "erro", " ", "x", "é", "\x00", "0123456789abcdefg"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), "")
		inSameCase := prefilter.Literals([]byte(text))
		if got := prefilter.MatchesCase([]byte(text)); got != (len(inSameCase) > 0) {
			t.Errorf("MatchesCase is %v, but Literals gives %q", got, inSameCase)
		}
		counts := map[string]int{}
		for start, literal := range prefilter.Find([]byte(text)) {
			counts[literal]++
			if !strings.EqualFold(text[start:start+len(literal)], literal) {
				t.Errorf("%q is not at offset %d", literal, start)
			}
		}
		for _, literal := range literals {
			if want := strings.Count(strings.ToLower(text), strings.ToLower(literal)); counts[literal] != want {
				t.Errorf("Find gives %q %d times, want %d", literal, counts[literal], want)
			}
			if slices.Contains(inSameCase, literal) != strings.Contains(text, literal) {
				t.Errorf("Literals gives %q, which is wrong about %q", inSameCase, literal)
			}
		}
	})
}
