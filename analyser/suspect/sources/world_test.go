package sources

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/fixtures/gittest"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

const token = "an-invented-token"

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is missing from %q", part, text)
	}
}

// A gitHub serves repositories over git's HTTP protocol, on loopback.
type gitHub struct {
	url string
	// repositories are by owner/name. One whose name holds "private" wants the token, and "slow" never answers.
	repositories        map[string]*gittest.Repo
	requests, withToken atomic.Int32
}

func (g *gitHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.requests.Add(1)
	_, password, _ := r.BasicAuth()
	if password != "" {
		g.withToken.Add(1)
	}
	name, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), ".git")
	repo := g.repositories[name]
	switch {
	case strings.Contains(name, "slow"):
		<-r.Context().Done()
	case repo == nil, strings.Contains(name, "private") && password != token:
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	default:
		git, _ := exec.LookPath("git")
		r.URL.Path = rest
		backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repo.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
		backend.ServeHTTP(w, r)
	}
}

// A world is a finder, the GitHub that it is pointed at, and the question that a test builds up.
type world struct {
	*Finder
	t        *testing.T
	github   *gitHub
	question Question
	failure  failure.Failure
	matcher  *link.Matcher
}

// The first failure starts a day after the last pass.
var (
	passStarted    = time.Date(2026, 3, 3, 4, 0, 0, 0, time.UTC)
	failureStarted = passStarted.AddDate(0, 0, 1)
)

func newWorld(t *testing.T) *world {
	t.Parallel()
	github := &gitHub{repositories: map[string]*gittest.Repo{}}
	server := httptest.NewServer(github)
	t.Cleanup(server.Close)
	github.url = server.URL
	w := &world{t: t, github: github, Finder: &Finder{
		Registry: registry.New(nil),
		GitHub:   server.URL,
		GitOptions: func(location string) gitops.Options {
			return gitops.Options{Location: location, Token: token, TokenURL: server.URL}
		},
	}}
	t.Cleanup(w.Close)
	w.question.LastPass.Build = prow.Build{Started: passStarted, Finished: passStarted.Add(2 * time.Hour)}
	w.question.FirstFailure.Build = prow.Build{Started: failureStarted, Finished: failureStarted.Add(2 * time.Hour)}
	w.failsWith("exit status 1")
	return w
}

// newRepository puts an empty repository on the world's GitHub. Its first commit will be older than the last pass.
func (w *world) newRepository(name string) *gittest.Repo {
	repo := gittest.New(w.t)
	repo.Git("config", "uploadpack.allowFilter", "true")
	w.github.repositories[name] = repo
	return repo
}

// deploys makes a GitOps repository of one file of values, as the last pass and the first failure had it.
func (w *world) deploys(before, after string) { w.holds("ledger/values.yaml", before, after) }

func (w *world) holds(file, before, after string) {
	fleet := gittest.New(w.t)
	w.question.LastPass.Commit = fleet.Commit("Deploy", gittest.Files{file: before})
	w.question.FirstFailure.Commit = fleet.Commit("Later", gittest.Files{file: after})
	repo, err := gitops.Open(w.t.Context(), gitops.Options{Location: fleet.Dir})
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = repo.Close() })
	w.question.Repository = repo
	if w.question.Images, err = repo.Images(w.t.Context(), repo.Tip()); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) failsWith(line string, tests ...string) {
	w.failure = failure.Failure{Tests: tests, Lines: []failure.Line{{Text: line, Path: "build-log.txt", Line: 7}}}
}

// ask returns the finder's answer, given the suspects of the GitOps repository.
func (w *world) ask(found ...suspect.Suspect) Answer {
	w.matcher = link.NewMatcher(link.Symptoms{Failure: w.failure}, link.Deployment{Images: w.question.Images})
	w.question.Matcher = w.matcher
	return w.Suspects(w.t.Context(), w.question, found)
}

// only returns an answer's one suspect.
func (w *world) only(answer Answer) suspect.Suspect {
	w.t.Helper()
	if len(answer.Suspects) != 1 {
		w.t.Fatalf("want one suspect, got %+v", answer)
	}
	return answer.Suspects[0]
}

// linked returns the titles of the commits inside a suspect that have a strong link.
func (w *world) linked(got suspect.Suspect) []string {
	var titles []string
	for _, inner := range got.Inside {
		if link.Strongest(w.matcher.Reasons(inner.Change)) == link.Strong {
			titles = append(titles, inner.Title)
		}
	}
	return titles
}

func titles(inside []suspect.InnerCommit) []string {
	var all []string
	for _, inner := range inside {
		all = append(all, inner.Title)
	}
	return all
}

func summaries(findings []conditions.Finding) []string {
	var all []string
	for _, finding := range findings {
		all = append(all, finding.Summary)
	}
	return all
}
