package images_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/ci-analyser/ci-analyser/gitops/images"
)

// A story is one section of a file in testdata: a YAML file whose lines carry a
// four-column margin that says which versions have them. The columns are
// b(efore), a(fter), n(ow) and r(everted); a blank margin means all four. Lines
// that start with ">" are what Compare and Revert should report.
type story struct {
	name                         string
	before, after, now, reverted string
	report                       []string
}

func stories(t testing.TB) []story {
	t.Helper()
	files, _ := filepath.Glob("testdata/*.txtar")
	var all []story
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, section := range archive.Files {
			s := story{name: section.Name}
			for line := range strings.Lines(string(section.Data)) {
				if report, ok := strings.CutPrefix(line, "> "); ok {
					s.report = append(s.report, strings.TrimSpace(report))
					continue
				}
				margin, text, _ := strings.Cut(line, "|")
				for i, version := range []*string{&s.before, &s.after, &s.now, &s.reverted} {
					if margin == "    " || margin[i] != ' ' {
						*version += text
					}
				}
			}
			all = append(all, s)
		}
	}
	return all
}

var encodings = map[string]func(string) string{
	"plain":           func(s string) string { return s },
	"BOM and CRLF":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"no last newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

func TestStories(t *testing.T) {
	for _, s := range stories(t) {
		for name, encode := range encodings {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				before, after, now := parse(t, encode(s.before)), parse(t, encode(s.after)), parse(t, encode(s.now))
				changes, err := images.Compare(before, after)
				if err != nil {
					t.Fatal(err)
				}
				var report []string
				for _, c := range changes {
					report = append(report, strings.TrimSpace(c.Before+" => "+c.After))
				}
				outcome, err := images.Revert(before, after, now)
				for _, skip := range outcome.Skipped {
					report = append(report, fmt.Sprintf("skipped %s, now %q", skip.Place, skip.Now))
				}
				if err != nil {
					report = append(report, "refused: "+err.Error())
				} else if diff := cmp.Diff(encode(s.reverted), string(outcome.File.Bytes())); diff != "" {
					t.Errorf("reverted file (-want +got):\n%s", diff)
				}
				if diff := cmp.Diff(s.report, report); diff != "" {
					t.Errorf("report (-want +got):\n%s", diff)
				}
			})
		}
	}
}

// FuzzRevert checks that no input panics, and that a revert that skips nothing leaves nothing to revert.
func FuzzRevert(f *testing.F) {
	for _, s := range stories(f) {
		f.Add([]byte(s.before), []byte(s.after), []byte(s.now))
	}
	f.Fuzz(func(t *testing.T, b, a, n []byte) {
		var files [3]*images.File
		for i, src := range [][]byte{b, a, n} {
			var err error
			if files[i], err = images.Parse(src); err != nil {
				return
			}
			images.Meaning(src)
		}
		changes, _ := images.Compare(files[0], files[1])
		outcome, err := images.Revert(files[0], files[1], files[2])
		if err != nil {
			return
		}
		undone, _ := images.Compare(outcome.File, files[2])
		if len(undone)+len(outcome.Skipped) != len(changes) {
			t.Errorf("of %v, undid %v and skipped %v", changes, undone, outcome.Skipped)
		}
	})
}
