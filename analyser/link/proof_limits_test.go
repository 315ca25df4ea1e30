package link_test

import (
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
)

func TestARefusalIsAboutTheVersionItself(t *testing.T) {
	const image = "quay.io/x/ledger:2"
	for line, want := range map[string]link.Proof{
		`rpc error: code = NotFound desc = failed to resolve reference "IMAGE": IMAGE: not found`:      link.Refusal,
		`pulling IMAGE: no match for platform in manifest: not found`:                                  link.Refusal,
		`pulling IMAGE: (Mirrors also failed: [mirror: EOF]): IMAGE: manifest unknown`:                 link.Refusal,
		`image IMAGE not allowed by the policy`:                                                        link.Refusal,
		`pulling IMAGE: (Mirrors also failed: [mirror: manifest unknown]): IMAGE: pinging server: EOF`: link.NoProof,
		`starting IMAGE: rpc error: code = NotFound desc = could not find container`:                   link.NoProof,
		`pulling IMAGE: invalid certificate chain`:                                                     link.NoProof,
		`pulling IMAGE: unsupported protocol scheme`:                                                   link.NoProof,
		`deploying IMAGE: not allowed to create pods`:                                                  link.NoProof,
		`error: IMAGE not found in the local cache`:                                                    link.NoProof,
	} {
		symptoms := link.Symptoms{Failure: failing(strings.ReplaceAll(line, "IMAGE", image))}
		if got := proofOf(t, symptoms, bump("ledger", "quay.io/x/ledger:1", image)); got != want {
			t.Errorf("%s: got %d, want %d", line, got, want)
		}
	}
}

func TestAMessageForAnOldErrorProvesNothing(t *testing.T) {
	const message = "the audit trail was not written"
	diffLines := func(text string) (lines []gitops.DiffLine) {
		for line := range strings.Lines(strings.ReplaceAll(text, "MESSAGE", message)) {
			lines = append(lines, gitops.DiffLine{Line: len(lines) + 1, Text: strings.TrimSpace(line)})
		}
		return lines
	}
	for _, tc := range []struct {
		file, removed, added string
		want                 link.Proof
	}{
		{"sync.sh", "", "if ! test -f audit; then\necho \"MESSAGE\"\nexit 1\nfi", link.Quotation},
		{"sync.sh", "", `echo "MESSAGE"`, link.NoProof},
		{"sync.sh", "flush", `flush || { echo "MESSAGE"; exit 1; }`, link.NoProof},
		{"sync.py", "raise", `raise RuntimeError("MESSAGE") from e`, link.NoProof},
		{"sync.go", "return flush()", "if err := flush(); err != nil {\nreturn fmt.Errorf(\"MESSAGE: %w\", err)\n}", link.NoProof},
		{"sync.go", "", `log.Errorf("MESSAGE")`, link.NoProof},
	} {
		diff := gitops.FileDiff{File: tc.file, Removed: diffLines(tc.removed), Added: diffLines(tc.added)}
		change := suspect.Change{Edited: []suspect.EditedFile{suspect.NewEditedFile(diff, "", "")}}
		if got := proofOf(t, link.Symptoms{Failure: failing(message)}, change); got != tc.want {
			t.Errorf("%q for %q: got %d, want %d", tc.added, tc.removed, got, tc.want)
		}
	}
}
