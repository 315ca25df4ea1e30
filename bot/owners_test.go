package bot

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
)

func TestOwnersAsPeopleWriteThem(t *testing.T) {
	for name, files := range map[string]gittest.Files{
		"Windows": {"OWNERS": "\uFEFFApprovers: \r\n- \"@ada \"\r\n- bo\r\n"},
		"aliases": {"OWNERS": "approvers: [Team, nobody]", "OWNERS_ALIASES": "aliases:\n  team: {ada, bo}\n  nobody:\n"},
		"filters": {"OWNERS": "filters:\n  '.*':\n    approvers: [ada, bo]\n  '\\.md$':\n    approvers: [cy]\n"},
	} {
		source := gittest.New(t)
		source.Commit("Own", files)
		repo, err := gitops.Open(t.Context(), gitops.Options{Location: source.Dir})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := readOwners(t.Context(), repo, "."); err != nil || !cmp.Equal(got.approvers, []string{"ada", "bo"}) {
			t.Errorf("%s: the approvers are %q, %v", name, got.approvers, err)
		}
		_ = repo.Close()
	}
}
