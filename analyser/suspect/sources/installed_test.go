package sources

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// moves records that the last pass installed something at 2.9.0, and the first failure at 3.0.1.
func (w *world) moves(kind, name string) {
	pass, failed := &w.question.LastPass, &w.question.FirstFailure
	pass.Versions = append(pass.Versions, versions.Version{Kind: kind, Name: name, Version: "2.9.0"})
	failed.Versions = append(failed.Versions, versions.Version{Kind: kind, Name: name, Version: "3.0.1"})
}

func TestWhenAFailureLinksAVersion(t *testing.T) {
	const python, goModule, provider, tool = "Python package", "Go module", "Terraform provider", "tool"
	for _, c := range []struct {
		kind, name string
		// failure is a key line, and then the lines of its context.
		failure string
		want    link.Strength
	}{
		{provider, "example/dns", "Error: the provider registry.example.com/example/dns does not support zones", link.Strong},
		{provider, "example/dns", "Error: Unsupported block type\n  with provider[\"registry.example.com/example/dns\"],", link.Weak},
		{provider, "example/dns", "Error: Unsupported argument\n  on main.tf line 4, in resource \"dns_zone\" \"main\":", link.Weak},
		{provider, "example/dns", "Error: inconsistent result after apply\n  with module.edge.dns_zone.main[0],", link.Weak},
		{provider, "example/dns", "Error: inconsistent result after apply\n  with module.dns_edge.other_zone.main,", link.None},
		{provider, "example/dns", "Error: updating zone: StatusCode: 400, api error InvalidParameter\n  with dns_zone.main,", link.None},
		{provider, "example/dns", "Error: waiting for zone to be created\n  with dns_zone.main,", link.None},
		{provider, "example/dns", "Error: No valid credentials found\n  with provider[\"registry.example.com/example/dns\"],", link.None},
		{provider, "example/dns", `Error: Unsupported argument "credentials" with provider["registry.example.com/example/dns"],`, link.Weak},
		{python, "typing-extensions", "ImportError: cannot import name 'Self' from 'typing_extensions'", link.Strong},
		{python, "requests", "requests 3.0.1 requires a newer interpreter", link.Strong},
		{python, "requests", "AttributeError: module 'requests' has no attribute 'get'", link.Weak},
		{python, "requests", `File "/venv/site-packages/requests/api.py", line 4`, link.Weak},
		{python, "requests", "Too many requests. GET /v1/requests failed", link.None},
		{python, "pydantic", "pydantic_core is missing", link.None},
		{goModule, "example.com/paging", "panic at /go/pkg/mod/example.com/paging@v3.0.1/cursor.go:12", link.Weak},
		{tool, "helm", "helm upgrade failed", link.Weak},
		{tool, "go", "api_test.go:41: the call did not go through", link.None},
		{tool, "go", "go.mod requires go >= 4 (running go 3.0.1)", link.Strong},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.moves(c.kind, c.name)
			lines := strings.Split(c.failure, "\n")
			w.failsWith(lines[0])
			w.failure.Lines[0].Context = lines
			moved := w.only(w.ask())
			if got := link.Strongest(w.matcher.Reasons(moved.Change)); got != c.want {
				t.Errorf("%q: got %s, want %s", c.failure, got, c.want)
			}
		})
	}
}

func TestAnOutageLinksNoVersion(t *testing.T) {
	w := newWorld(t)
	w.moves("Go module", "example.com/paging")
	w.failsWith("example.com/paging 3.0.1: 503 Service Unavailable")
	w.failure.Infrastructure = true
	w.failure.Lines[0].Kind = "service"
	moved := w.only(w.ask())
	equal(t, nil, w.matcher.Reasons(moved.Change))
}

func TestAVersionThatACommitSetIsThatCommits(t *testing.T) {
	for name, change := range map[string]suspect.Change{
		"pin": {Pins: []gitops.PinChange{{Kind: gitops.KindVersion, Before: "v2.9.0", After: "v3.0.1"}}},
		"lock file": {Edited: []suspect.EditedFile{suspect.NewEditedFile(gitops.FileDiff{
			File: "requirements.txt", Removed: []gitops.DiffLine{{Text: "page-turner==2.9.0"}}, Added: []gitops.DiffLine{{Text: "page-turner==3.0.1"}},
		}, "", "")}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.moves("Python package", "page-turner")
			w.failsWith("page_turner has no attribute next")

			got := w.only(w.ask(suspect.Suspect{Kind: suspect.CommitInput, Change: change}))

			equal(t, suspect.CommitInput, got.Kind)
			equal(t, link.Strong, link.Strongest(w.matcher.Reasons(got.Change)))
		})
	}
}

func TestAdviceOnAVersionQuotesNoPrivateLog(t *testing.T) {
	w := newWorld(t)
	w.moves("Python package", "page-turner")
	w.question.LastPass.Private = true

	got := w.only(w.ask())

	equal(t, privacy.Private, got.Private)
	equal(t, "Pin the version that passed.", got.Advice)
}

func TestOfManyVersionsTheLinkedOneIsKept(t *testing.T) {
	w := newWorld(t)
	for i := range 2 * maxVersions {
		w.moves("RPM package", fmt.Sprint("lib-", i))
	}
	w.failsWith("lib-150 is incompatible")

	answer := w.ask()

	equal(t, maxVersions, len(answer.Suspects))
	equal(t, "lib-150", answer.Suspects[0].Input)
	equal(t, 1, len(answer.Findings))
}
