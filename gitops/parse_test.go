package gitops

import (
	"strings"
	"testing"
)

// FuzzGitOutput feeds the readers of git's output what only a hostile commit could.
func FuzzGitOutput(f *testing.F) {
	f.Add("diff --git a/a b/a\n--- a/a\n+++ \"b/\\303\\251\"\n@@ -1 +1,2 @@\n-x\n+y\n")
	f.Add("\n:100644 100644 a b R090\x00old\x00new\x00")
	f.Add("Merge pull request #1 from a/b\n\nTitle (#2)")
	f.Fuzz(func(t *testing.T, out string) {
		for _, file := range parseDiff(out) {
			for _, line := range file.Added {
				if len(line.Text) > MaxDiffLineLength {
					t.Errorf("kept a line of %d bytes", len(line.Text))
				}
			}
		}
		if touched, rest := parseRawDiff(records(out)); 2*len(touched)+len(rest) > len(records(out)) {
			t.Errorf("read %d files from %d records", len(touched), len(records(out)))
		}
		if name, number := parseMessage(out); strings.Contains(name, "\n") || number < 0 {
			t.Errorf("title = %q, %d", name, number)
		}
	})
}
