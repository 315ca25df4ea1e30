package pins_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

// spellings write an image. A value stands between < and >, and its line may get
// comments: above it at ^ and beside it at ~.
var spellings = []string{
	"^image: <NAME:TAG>~",
	"^jobImage: &anchor <NAME:TAG>~",
	"image:\n  ^repository: <NAME>~\n  pullPolicy: Always\n  ^tag: <TAG>~",
	"^image:~\n  name: <NAME>\n  ^tag: <TAG@DIGEST>~",
	"image:\n  ^digest: <DIGEST>~",
	"^image_tag: <TAG>~",
	"^image: {repository: <NAME>, tag: <TAG>}~",
	"images:\n^- name: web\n  ^newName: <NAME>~\n  ^newTag: <TAG>~",
	"env:\n^- name: HELPER_IMAGE\n  ^value: <NAME:TAG>~",
	"parameters:\n- name: image.tag\n  ^value: <TAG>~",
	"annotations:\n  ^example.com/operator-image: <NAME@DIGEST>~",
	"args:\n- --verbose\n^- --image=NAME:TAG~",
	"values: |\n  é: ü\n  image:\n    ^tag: <TAG>~",
	"patch: |-\n  - op: replace\n    path: /spec/containers/0/image\n    ^value: <NAME:TAG>~",
	"config.json: >\n  {\"image\": \"NAME:TAG\"}",
	"{{- if .on }}\nname: {{ .a }}-{{ .b | quote }}\n^image: <NAME:TAG>~\n{{- end }}",
	"revision: TAG\nimage:\n  repository: <NAME>\n  tag: <TAG>~",
}

// write draws one way of writing the given release of an image, under a key.
func write(t *rapid.T, key, spelling string, release int) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	quote := pick("", "'", `"`)
	fill := strings.NewReplacer(
		"NAME", pick("shop/web", "r.example:5000/shop/web"),
		"TAG", fmt.Sprintf(pick("1.%d0", "v%d.0.0", "000%d", "2026-06-1%d", "12e4%d"), release),
		"DIGEST", "sha256:"+strings.Repeat(fmt.Sprint(release), 64),
		"<", quote, "~", pick("", "  ", " # naïve", "\t# a: b"), "^", "")
	var out strings.Builder
	out.WriteString(key + ":\n")
	for line := range strings.Lines(spelling + "\n") {
		if indent, _, marked := strings.Cut(line, "^"); marked {
			out.WriteString(strings.ReplaceAll(pick("", "# why\n", "# "+key+"\n# image: old:1\n"), "#", "  "+indent+"#"))
		}
		if !strings.HasSuffix(line, ": >\n") {
			line = strings.ReplaceAll(line, ">", quote)
		}
		out.WriteString("  " + fill.Replace(line))
	}
	return out.String()
}

func TestRevertGivesBackTheOriginalBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after []string
		changed := 0
		for i, spelling := range rapid.SliceOfN(rapid.SampledFrom(spellings), 1, 4).Draw(t, "spellings") {
			key := fmt.Sprint("app", i)
			text := write(t, key, spelling, 1)
			before = append(before, text)
			if rapid.Bool().Draw(t, "changes") {
				text = write(t, key, spelling, 2)
				changed++
			}
			after = append(after, text)
		}
		encode := encodings[rapid.SampledFrom(slices.Sorted(maps.Keys(encodings))).Draw(t, "encoding")]
		old, bad := parse(t, encode(strings.Join(before, ""))), parse(t, encode(strings.Join(after, "")))
		changes, err := pins.Compare(old, bad)
		changes = slices.DeleteFunc(changes, func(c pins.Change) bool { return c.Kind != pins.Image })
		if err != nil || len(changes) != changed {
			t.Fatalf("Compare = %v, %v; want %d changes in\n%s", changes, err, changed, bad.Content())
		}

		// Since the change, the file has been reordered and has gained the same release elsewhere.
		promoted := write(t, "production", rapid.SampledFrom(spellings).Draw(t, "promoted"), 2)
		before = append(before, promoted)
		after = append(after, promoted)
		var now, want string
		for _, i := range rapid.Permutation([]int{0, 1, 2, 3, 4}[:len(after)]).Draw(t, "order") {
			now += after[i]
			want += before[i]
		}
		file := pins.ChangedFile{Path: "values.yaml", Before: old, After: bad, Now: parse(t, encode(now))}
		outcome, err := pins.Revert([]pins.ChangedFile{file}, "")
		if err != nil {
			t.Fatalf("%v\n%s\nto\n%s", err, now, want)
		}
		if got := reverted(outcome, file); got != encode(want) {
			t.Fatalf("reverted\n%s\nto\n%s\nwant\n%s", now, got, want)
		}
	})
}
