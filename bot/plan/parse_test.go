package plan

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/internal/inert"
)

func TestParseCalls(t *testing.T) {
	for comment, want := range map[string][]Call{
		"/ci-analyser help": {{"help", ""}},
		"\uFEFF/CI-Analyzer  Dismiss  Not The Cause \r\nBye": {{"dismiss", "Not The Cause"}},
		"Try:\n/ci-analyser recheck\n\n /ci-analyser rebase": {{"recheck", ""}, {"rebase", ""}},
		"/ci-analyser":                                       {{"", ""}},
		"```\r\nx\r\n```\r\n/ci-analyser help":               {{"help", ""}},
		"say /ci-analyser help":                              nil,
		"/ci-analysers help":                                 nil,
		"> /ci-analyser help":                                nil,
		"    /ci-analyser help":                              nil,
		"````\r\n```\r\n/ci-analyser help\r\n````":           nil,
		"`a\n/ci-analyser help\nb`":                          nil,
		"<blockquote>\n\n/ci-analyser help\n\n</blockquote>": nil,
		"/ci-analyser dismiss `x` is fine":                   {{"dismiss", "`x` is fine"}},
		"~~~\n/ci-analyser help":                             nil,
		"<!--\n/ci-analyser help -->":                        nil,
	} {
		if diff := cmp.Diff(want, parseCalls(comment), cmp.AllowUnexported(Call{})); diff != "" {
			t.Errorf("%q:\n%s", comment, diff)
		}
	}
}

func FuzzParseCalls(f *testing.F) {
	f.Add("a\r\n/ci-analyser revert --whole\n```\n/ci-analyser help")
	f.Fuzz(func(t *testing.T, comment string) {
		if calls := parseCalls(comment); len(calls) > maxCommands {
			t.Errorf("%d commands", len(calls))
		}
		if calls := parseCalls(inert.GitHub(comment)); len(calls) > 0 {
			t.Errorf("quoted by the bot, it still holds %v", calls)
		}
	})
}
