package sources

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/fixtures/fakequay"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

const ledgerImage = "registry.example.com/example/ledger"

func pin(image, before, after string) gitops.PinChange {
	return gitops.PinChange{Kind: gitops.KindImage, Component: path.Base(image), Before: image + ":" + before, After: image + ":" + after}
}

func bump(pins ...gitops.PinChange) suspect.Suspect {
	return suspect.Suspect{Kind: suspect.CommitInput, Change: suspect.Change{Pins: pins}}
}

// ledger makes a repository of four commits. The third adds ErrStaleCursor, and the fourth uses an older name.
func (w *world) ledger(name string) (*gittest.Repo, []string) {
	repo := w.newRepository(name)
	return repo, []string{
		repo.Commit("Start", gittest.Files{"store.go": "package ledger\n\nvar ErrStoreClosed error\n"}),
		repo.Commit("Update the linter", gittest.Files{"lint.yaml": "strict: true\n"}),
		repo.Commit("Page through results (#212)", gittest.Files{"page.go": "package ledger\n\nvar ErrStaleCursor error\n"}),
		repo.Commit("Retry on start", gittest.Files{"retry.go": "package ledger\n\nvar retried = ErrStoreClosed\n"}),
	}
}

func TestABumpIsLinkedByWhatACommitInsideIntroduced(t *testing.T) {
	w := newWorld(t)
	_, commits := w.ledger("example/ledger")
	w.Entries = []Entry{{Repository: "example/ledger", Images: []string{"registry.example.com/*"}}}
	w.failsWith("listing failed with ErrStaleCursor after ErrStoreClosed")
	api, worker := pin(ledgerImage, commits[0], commits[3]), pin(ledgerImage+"-worker", commits[0], commits[3])

	answer := w.ask(bump(api, worker, api))

	got := w.only(answer)
	equal(t, []suspect.Range{{
		Repository: "example/ledger", Before: commits[0], After: commits[3], Pin: api.After, Commits: 3, Direction: gitops.Forward,
		URL: w.GitHub + "/example/ledger/compare/" + commits[0] + "..." + commits[3],
	}}, got.Ranges)
	equal(t, 3, len(got.Inside))
	equal(t, []string{"Page through results"}, w.linked(got))
	equal(t, nil, append(got.Notes, summaries(answer.Findings)...))
	equal(t, w.github.requests.Load()-2, w.github.withToken.Load()) // all but the anonymous listing of refs
}

func TestCommentsNameTheCommitsOfTwoDigests(t *testing.T) {
	w := newWorld(t)
	_, commits := w.ledger("example/ledger")
	w.Entries = []Entry{{Repository: "example/ledger", Images: []string{ledgerImage}}}
	digests := gitops.PinChange{
		Kind: gitops.KindImage, Before: ledgerImage + "@sha256:1111", After: ledgerImage + "@sha256:2222",
		BeforeRevision: commits[1], AfterRevision: commits[3][:7],
	}

	inside := w.only(w.ask(bump(digests))).Inside

	equal(t, []string{commits[3], commits[2]}, list.Map(inside, func(c suspect.InnerCommit) string { return c.ID }))
}

func TestABumpIsNotLinkedByWhatIsNotInTheImage(t *testing.T) {
	w := newWorld(t)
	repo := w.newRepository("example/ledger")
	first := repo.Commit("Start", nil)
	repo.Commit("Add samples", gittest.Files{"testdata/alerts.json": `["NodeDiskFull"]`, "README.md": "See NodeDiskFull.\n"})
	repo.Commit("Add a unit test", gittest.Files{"store_test.go": "var ErrStoreClosed error\n"})
	last := repo.Commit("Add the failing test", gittest.Files{"test/e2e/list.go": "func TestList(t *testing.T) {\n\tlist()\n}\n"})
	w.Entries = []Entry{{Repository: "example/ledger", Images: []string{ledgerImage + "*"}, CloneURL: repo.Dir}}
	w.failsWith("NodeDiskFull caused ErrStoreClosed", "TestList")
	w.checksOut("example/ledger", last, last)

	equal(t, nil, w.linked(w.only(w.ask(bump(pin(ledgerImage, first, last))))))
	equal(t, 2, len(w.linked(w.only(w.ask(bump(pin(ledgerImage+"-e2e", first, last)))))))
}

func TestANameThatOtherServicesPrintTooIsNoLink(t *testing.T) {
	w := newWorld(t)
	w.deploys("service: billing-queue\n", "service: billing-queue\n")
	repo := w.newRepository("example/ledger")
	first := repo.Commit("Start", gittest.Files{"flags.go": `flag("page-size")` + "\n"})
	repo.Commit("Call billing", gittest.Files{"billing.go": `dial("billing-queue")` + "\n"})
	last := repo.Commit("Drop a flag", gittest.Files{"flags.go": gittest.Deleted})
	w.Entries = []Entry{{Repository: "example/ledger", Images: []string{ledgerImage}, CloneURL: repo.Dir}}
	for failure, want := range map[string][]string{
		"billing-queue is full":     nil,
		"page-size is too large":    nil,
		"unknown flag: --page-size": {"Drop a flag"},
	} {
		w.failsWith(failure)
		equal(t, want, w.linked(w.only(w.ask(bump(pin(ledgerImage, first, last))))))
	}
}

func TestWhatABumpSaysAboutItsRange(t *testing.T) {
	w := newWorld(t)
	repo, commits := w.ledger("example/ledger")
	repo.Git("tag", "v1.4.0", commits[1])
	repo.Git("tag", "latest", commits[3])
	repo.Git("checkout", "--quiet", "-b", "release", commits[0])
	backport := repo.Commit("Backport", nil)
	w.Entries = []Entry{{Repository: "example/ledger", Images: []string{ledgerImage}}}
	for _, c := range []struct {
		before, after string
		commits       int
		note          string
	}{
		{"1.4.0", "v1.4.0-2-g" + commits[3][:7], 2, ""},
		{"4.22-" + commits[0][:10], "sha-" + commits[1][:8], 1, ""},
		{commits[3], "v1.4.0", 2, "It moves ledger backwards, and takes out 2 commits."},
		{commits[3], backport, 1, "It moves ledger sideways"},
		{"1.4.0", commits[1], 0, "Both versions of ledger name the same commit."},
		{"1.4.0", "latest", 0, "The commits of ledger were not read: the tag latest names no commit."},
		{"1.4.0", "0123abc", 0, "The commits of ledger were not read: its repository has no commit for the tag 0123abc."},
	} {
		got := w.Bumps(t.Context(), []gitops.PinChange{pin(ledgerImage, c.before, c.after)})[0]
		if len(got.Inside) != c.commits || !strings.HasPrefix(got.Note, c.note) || c.note == "" && got.Note != "" {
			t.Errorf("%s to %s: %d commits and the note %q", c.before, c.after, len(got.Inside), got.Note)
		}
		for _, inner := range got.Inside {
			equal(t, strings.Contains(c.note, "backwards"), inner.Removed)
		}
	}
}

func TestAGitRefIsOpenedLikeAnImage(t *testing.T) {
	w := newWorld(t)
	repo, commits := w.ledger("example/modules")
	repo.Git("tag", "network/v2", commits[1])
	ref := func(source string) gitops.PinChange {
		return gitops.PinChange{Kind: gitops.KindRef, Source: source, Before: commits[0], After: "network/v2"}
	}

	bumps := w.Bumps(t.Context(), []gitops.PinChange{ref("git::" + w.GitHub + "/example/modules.git//network"), ref("https://git.example.com/example/modules")})

	equal(t, []string{"Update the linter"}, titles(bumps[0].Inside))
	equal(t, suspect.Bump{}, bumps[1])
}

func TestLabelsNameTheRepositoryAndTheCommit(t *testing.T) {
	w := newWorld(t)
	_, commits := w.ledger("example/ledger")
	quay := fakequay.New(t)
	for tag, origin := range map[string]registry.Origin{
		"first":     {Source: w.GitHub + "/example/ledger.git", Revision: commits[0]},
		"second":    {Source: w.GitHub + "/example/ledger", Revision: commits[2]},
		"inherited": {Source: w.GitHub + "/example/ledger", Revision: strings.Repeat("9", 40)},
		"elsewhere": {Source: "https://git.example.com/example/ledger", Revision: commits[2]},
	} {
		quay.Publish("example/ledger:"+tag, passStarted, map[string]string{"vcs-url": origin.Source, "vcs-ref": origin.Revision})
	}
	notes := func(after string) string {
		return strings.Join(w.only(w.ask(bump(pin(quay.Host+"/example/ledger", "first", after)))).Notes, " ")
	}

	pushes := quay.Requests.Load()
	contains(t, notes("second"), "no entry under sources lists it")
	equal(t, pushes, quay.Requests.Load())

	w.Registry = registry.New(registry.Hosts{quay.Host})
	got := w.only(w.ask(bump(pin(quay.Host+"/example/ledger", "first", "second"))))
	equal(t, []string{"Page through results", "Update the linter"}, titles(got.Inside))
	contains(t, notes("inherited"), "its repository has no commit for the tag inherited")
	contains(t, notes("elsewhere"), "no entry under sources lists it")
	contains(t, notes("gone"), "the image's labels could not be read, as "+quay.Host+" does not have it")
}

func TestASourceThatFailsCostsOnlyItsOwnEvidence(t *testing.T) {
	w := newWorld(t)
	repo, commits := w.ledger("example/ledger")
	var bumps []suspect.Suspect
	for _, name := range []string{"slow", "gone", "ledger"} {
		w.Entries = append(w.Entries, Entry{Repository: "example/" + name, Images: []string{"*/" + name}})
		bumps = append(bumps, bump(pin("registry.example.com/"+name, commits[0], commits[1])))
	}
	w.Entries[2].CloneURL = repo.Dir
	w.ask() // sets the matcher
	ctx, cancel := context.WithTimeout(t.Context(), 9*time.Second)
	defer cancel()

	answer := w.Suspects(ctx, w.question, bumps)

	equal(t, nil, ctx.Err())
	equal(t, []string{"Not seen: the commits of slow.", "Not seen: the commits of gone."}, summaries(answer.Findings))
	contains(t, answer.Suspects[0].Notes[0], "did not answer in time")
	equal(t, unread.Problems{{State: unread.Unavailable, Reason: "the commits of slow could not be fetched"}}, answer.Unread)
	equal(t, []string{"Update the linter"}, titles(answer.Suspects[2].Inside))
}

func TestTextFromARepositoryIsMaskedAndBounded(t *testing.T) {
	w := newWorld(t)
	const secret = "the-bots-own-secret"
	repo := w.newRepository("example/private-ledger")
	first := repo.Commit("Start", nil)
	files := gittest.Files{"run.sh": "login " + secret + "\n"}
	for i := range 8 {
		files[fmt.Sprintf("tables/%d.csv", i)] = strings.Repeat(strings.Repeat("0,", 100)+"\n", 1000)
	}
	last := repo.Commit("Use \x1b[31m"+secret+strings.Repeat(" more", 1000), files)
	w.Entries = []Entry{{Repository: "example/private-ledger", Images: []string{ledgerImage}}}
	w.Secrets = []string{secret}

	got := w.only(w.ask(bump(pin(ledgerImage, first, last))))

	inner := got.Inside[0]
	equal(t, []privacy.Origin{true, true}, []privacy.Origin{inner.Private, got.Ranges[0].Private})
	equal(t, maxTitle, len(inner.Title))
	size := 0
	for _, file := range inner.Edited {
		for _, line := range file.Lines() {
			size += len(line.Text)
		}
	}
	script := inner.Edited[0]
	if size == 0 || size > maxCommitBytes {
		t.Errorf("kept %d bytes of the diff", size)
	}
	if text := inner.Title + script.Quote(script.Lines()[0]); strings.Contains(text, secret) || strings.Contains(text, "\x1b") {
		t.Error("the secret or the escape got through")
	}
}

func TestReadsTheDiffsOfOnlyTheBestCommits(t *testing.T) {
	w := newWorld(t)
	repo := w.newRepository("example/ledger")
	first := repo.Commit("Start", nil)
	last := repo.Commit("Expire the paging cursor", gittest.Files{"cursor.go": "var ErrStaleCursor error\n"})
	for i := range diffsPerInterval + 2 {
		last = repo.Commit("Update a dependency", gittest.Files{"deps.txt": fmt.Sprintln(i)})
	}
	w.Entries = []Entry{{Repository: "example/ledger", Images: []string{ledgerImage}, CloneURL: repo.Dir}}
	w.failsWith("listing failed with ErrStaleCursor")

	got := w.only(w.ask(bump(pin(ledgerImage, first, last))))

	read := 0
	for _, inner := range got.Inside {
		read += len(inner.Edited)
	}
	equal(t, diffsPerInterval, read)
	equal(t, []string{"Expire the paging cursor"}, w.linked(got))
}

func TestImagePatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"Registry.example.com/example/ledger": true, "registry.example.com/*": true, "*/example/led*r": true, "*": true,
		"example/ledger": false, "registry.example.com/example/ledger-*": false, "*/ledger*ledger": false,
	} {
		if got := (Entry{Images: []string{pattern}}).builds(ledgerImage); got != want {
			t.Errorf("%s: got %t", pattern, got)
		}
	}
}

func TestOffersTheImagesThatACheckedOutRepositoryBuilds(t *testing.T) {
	w := newWorld(t)
	_, commits := w.ledger("example/ledger")
	images := []gitops.Image{
		{Reference: "quay.io/example/ledger:" + commits[1]}, {Reference: "quay.io/example/billing:g0123abc"},
		{Reference: "registry.example.com/tools:20260301"}, {Reference: ":1.2"},
	}
	equal(t, []string{"quay.io", "*.quay.io", "registry.example.com"}, OfferRegistries(images))
	equal(t, []Entry{
		{Repository: "example/ledger", Images: []string{"quay.io/example/ledger"}},
		{Repository: UnknownRepository, Images: []string{"quay.io/example/billing"}},
	}, w.OfferEntries(t.Context(), []string{"example/ledger", "an unnamed repository"}, images, false))
}

func FuzzTagsAndAddresses(f *testing.F) {
	for _, seed := range []string{"v1.4.0-3-g1a2b3c4", "git@git.example.com:example/ledger.git", "https://git.example.com/../ledger"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, revision := range revisionsIn(text) {
			if !strings.Contains("v"+text, revision) {
				t.Errorf("the revision %q is not in the tag", revision)
			}
		}
		// A name becomes the path of an address on GitHub, and must stay under it.
		if _, name := splitAddress(text); name != "" && (path.Clean("/"+name) != "/"+name || strings.Count(name, "/") != 1) {
			t.Errorf("the name %q is not owner/name", name)
		}
	})
}
