package inert

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

var live = regexp.MustCompile(`(?m)^\s*/|(^|\W)@\w|#\d|(?i:(close|fix|resolve)\w*[: ]+(\w+/\w+)?#)|/issues/\d|\b[A-Z]{2,}-\d+\b|<!--|\x1b|\r`)

func TestGitHubLeavesNothingLiveAndLooksTheSame(t *testing.T) {
	for _, text := range []string{
		"/close", "a\n  /jira refresh", "ping @octocat and (@org/team)", "Fixes #12", "resolved: org/repo#3",
		"closes https://github.com/org/repo/issues/4", "OCPBUGS-123: crash", "<!-- ci-analyser {} -->",
	} {
		got := GitHub(text)
		if live.MatchString(got) || strings.ReplaceAll(got, joiner, "") != text {
			t.Errorf("GitHub(%q) = %q", text, got)
		}
	}
}

func TestGitHubLeavesImagesAndNamesWhole(t *testing.T) {
	for _, text := range []string{"quay.io/org/app@sha256:0a", "e2e-1781757822", "fixed the pod a/b"} {
		if got := GitHub(text); got != text {
			t.Errorf("GitHub(%q) = %q", text, got)
		}
	}
}

func FuzzGitHub(f *testing.F) {
	f.Add("x\r/hold\x1b[0m @\u200buser @@a")
	f.Fuzz(func(t *testing.T, text string) {
		if got := GitHub(text); live.MatchString(got) && !regexp.MustCompile(`(?i)close|fix|resolve`).MatchString(got) {
			t.Errorf("GitHub(%q) = %q", text, got)
		}
	})
}

// runnerObeys follows the runner's ActionCommand.TryParse and TryParseV2.
func runnerObeys(text string) bool {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			return true
		}
	}
	return false
}

func FuzzActions(f *testing.F) {
	for _, text := range []string{"::add-mask::a", "a\n\t ::error::b", "\u00a0\u3000:::x", "failed ###[error]x ##[group]", `\##[`, "std::vector"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(strings.ToValidUTF8(text, ""), joiner, "")
		got := Actions(text)
		if runnerObeys(got) || strings.ReplaceAll(got, joiner, "") != text {
			t.Errorf("Actions(%q) = %q", text, got)
		}

		encoded, _ := json.Marshal(text)
		document := ActionsJSON(string(encoded))
		var decoded string
		if err := json.Unmarshal([]byte(document), &decoded); err != nil || decoded != text || runnerObeys(document) {
			t.Errorf("ActionsJSON(%s) = %s", encoded, document)
		}
	})
}
