package pins_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

// A story is one section of a file in testdata. It holds the files of one
// commit, whose lines carry a four-column margin that says which versions have
// them. The columns are b(efore), a(fter), n(ow) and r(everted); a blank margin
// means all four, and a version with no lines is absent. "= PATH" starts a file;
// without it the file is values.yaml. Lines that start with ">" are what Compare
// and Revert should report. "--only NAME" limits the revert.
type story struct {
	name   string
	files  []*storyFile
	only   string
	report []string
}

type storyFile struct{ path, before, after, now, reverted string }

func stories(t testing.TB) []story {
	t.Helper()
	names, _ := filepath.Glob("testdata/*.txtar")
	var all []story
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, section := range archive.Files {
			all = append(all, parseStory(section))
		}
	}
	return all
}

func parseStory(section txtar.File) story {
	s := story{name: section.Name}
	for line := range strings.Lines(string(section.Data)) {
		if report, ok := strings.CutPrefix(line, "> "); ok {
			s.report = append(s.report, strings.TrimSpace(report))
			continue
		}
		if name, ok := strings.CutPrefix(line, "--only "); ok {
			s.only = strings.TrimSpace(name)
			continue
		}
		if path, ok := strings.CutPrefix(line, "= "); ok {
			s.files = append(s.files, &storyFile{path: strings.TrimSpace(path)})
			continue
		}
		if s.files == nil {
			s.files = []*storyFile{{path: "values.yaml"}}
		}
		f := s.files[len(s.files)-1]
		margin, text, _ := strings.Cut(line, "|")
		for i, version := range []*string{&f.before, &f.after, &f.now, &f.reverted} {
			if margin == "    " || margin[i] != ' ' {
				*version += text
			}
		}
	}
	return s
}

var encodings = map[string]func(string) string{
	"plain":           func(s string) string { return s },
	"BOM and CRLF":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"no last newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

const absent = "(absent)"

// reverted returns the content that a revert leaves a file with.
func reverted(outcome pins.Reverted, file pins.ChangedFile) string {
	result, edited := outcome.Edited[file.Path]
	if !edited {
		result = file.Now
	}
	if result == nil {
		return absent
	}
	return result.Content()
}

func describe(c pins.Change) string {
	text := c.Before + " => " + c.After
	if c.Kind != pins.Image {
		text = string(c.Kind) + " " + c.Component + " " + text
	}
	if c.AfterRevision != "" {
		text += ", built from " + c.BeforeRevision + " => " + c.AfterRevision
	}
	if c.FollowsImage {
		text += ", follows an image"
	}
	return strings.Join(strings.Fields(text), " ")
}

func TestStories(t *testing.T) {
	for _, s := range stories(t) {
		for name, encode := range encodings {
			t.Run(s.name+"/"+name, func(t *testing.T) { s.run(t, encode) })
		}
	}
}

func (s story) run(t *testing.T, encode func(string) string) {
	var files []pins.ChangedFile
	var changes []pins.Change
	for _, f := range s.files {
		version := func(content string) *pins.File {
			if content == "" {
				return nil
			}
			return pins.NewFile(f.path, encode(content))
		}
		file := pins.ChangedFile{Path: f.path, Before: version(f.before), After: version(f.after), Now: version(f.now)}
		files = append(files, file)
		if file.After != nil {
			found, err := pins.Compare(file.Before, file.After)
			if err != nil {
				t.Fatal(err)
			}
			changes = append(changes, found...)
		}
	}
	var report []string
	for _, c := range pins.Relate(changes) {
		report = append(report, describe(c))
	}
	outcome, err := pins.Revert(files, s.only)
	for _, skip := range outcome.Skipped {
		report = append(report, fmt.Sprintf("skipped %s, now %q", skip.Place, skip.Now))
	}
	if err != nil {
		report = append(report, "refused: "+err.Error())
	}
	if diff := cmp.Diff(s.report, report); diff != "" {
		t.Errorf("report (-want +got):\n%s", diff)
	}
	for i, f := range s.files {
		want := absent
		if f.reverted != "" {
			want = encode(f.reverted)
		}
		if diff := cmp.Diff(want, reverted(outcome, files[i])); err == nil && diff != "" {
			t.Errorf("%s (-want +got):\n%s", f.path, diff)
		}
	}
}

func TestOnlyAChangeOfMeaningIsLeftBehind(t *testing.T) {
	for _, c := range []struct {
		before, after string
		left          bool
	}{
		{"a: [x, y]\nb: one two\n", "# note\nb: 'one\n  two'\n\na:\n- x # why\n- \"y\"\n", false},
		{"a: 1.20", "a: '1.20'", true},
		{"a: [x, y]", "a: [y, x]", true},
		{"a: {{ .x }}", "a: {{ .y }}", true},
		{"{{ if .x }}\na: b\n{{ end }}\nc: d", "{{ if .x }}\na: b\nc: d\n{{ end }}", true},
		{"a: |\n  x\n  y\n", "a: |\n  x\n    y\n", true},
		{"a: \"é\\n\"", "a: \"ü\\n\"", true},
	} {
		after := parse(t, "image: web:2\n"+c.after)
		outcome, err := pins.Revert([]pins.ChangedFile{{Path: "values.yaml", Before: parse(t, "image: web:1\n"+c.before), After: after, Now: after}}, "")
		if err != nil || (len(outcome.LeftBehind) > 0) != c.left {
			t.Errorf("%q to %q leaves %v, %v; want left = %v", c.before, c.after, outcome.LeftBehind, err, c.left)
		}
	}
}

// FuzzRevert checks that no input panics, and that a revert leaves no changed image unaccounted for.
func FuzzRevert(f *testing.F) {
	for _, s := range stories(f) {
		for _, file := range s.files {
			f.Add(file.path, file.before, file.after, file.now)
			f.Add(file.path, file.before, "", file.now)
		}
	}
	f.Fuzz(func(t *testing.T, path, before, after, now string) {
		if after == "" { // random edits rarely make a plain bump
			after = strings.ReplaceAll(before, "1", "20")
		}
		file := pins.ChangedFile{Path: path, Before: pins.NewFile(path, before), After: pins.NewFile(path, after), Now: pins.NewFile(path, now)}
		changes, _ := pins.Compare(file.Before, file.After)
		// Comparing may copy one version's tree for the other, which must give what parsing does.
		compared, _ := file.After.Pins()
		parsed, _ := pins.NewFile(path, after).Pins()
		if diff := cmp.Diff(parsed, compared); diff != "" {
			t.Errorf("pins (-parsed +compared):\n%s", diff)
		}
		outcome, err := pins.Revert([]pins.ChangedFile{file}, "")
		changedImage := slices.ContainsFunc(changes, func(c pins.Change) bool { return c.Kind == pins.Image })
		isLock := strings.Contains(strings.ToLower(path), "lock")
		if err != nil || !changedImage || isLock {
			return
		}
		if len(outcome.Edited)+len(outcome.Skipped) == 0 {
			t.Errorf("of %v, nothing was undone or skipped", changes)
		}
	})
}
