package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/app"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegcs"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

const (
	module        = "github.com/ci-analyser/ci-analyser"
	root          = "../.."
	defaultConfig = app.DefaultConfig
	nightlyURL    = "https://prow.example.com/job-history/gs/" + fx.Bucket + "/logs/" + fx.Nightly
	// nowhere refuses connections, and stands for every service that a test does not start.
	nowhere = "http://127.0.0.1:1"
)

// binary is the built command.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "ci-analyser-test-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "ci-analyser")
		// Unlike go build, go run keeps the linked program in the build cache. This copies it from there.
		build := exec.Command("go", "run", "-exec", "cp", ".", binary) //nolint:noctx // there is no test yet to take a context from
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// A shell runs the command in an empty folder, with a home of its own and only the variables that a test sets.
type shell struct {
	t     testing.TB
	dir   string
	env   []string
	stdin string
}

func newShell(t testing.TB) *shell {
	t.Helper()
	s := &shell{t: t, dir: t.TempDir()}
	s.set("PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "TMPDIR="+t.TempDir())
	for _, service := range []string{"STORAGE_EMULATOR_HOST", "GITHUB_API_URL", "GITHUB_SERVER_URL", "OPENAI_BASE_URL"} {
		s.set(service + "=" + nowhere)
	}
	return s
}

func (s *shell) set(variables ...string) { s.env = append(s.env, variables...) }

func (s *shell) write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *shell) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), binary, args...)
	cmd.Dir = s.dir
	cmd.Env = s.env
	cmd.Stdin = strings.NewReader(s.stdin)
	return cmd
}

// exits runs the command, checks its exit code, and returns what it printed.
func (s *shell) exits(want int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.t.Fatal(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		s.t.Fatalf("%q exits with %d, not %d:\n%s%s", args, got, want, &out, &errs)
	}
	if strings.Contains(out.String()+errs.String(), fakegithub.Token) {
		s.t.Errorf("%q prints the token", args)
	}
	return out.String(), errs.String()
}

// ok runs a command that must succeed, and returns its standard output.
func (s *shell) ok(args ...string) string {
	s.t.Helper()
	stdout, _ := s.exits(exitDone, args...)
	return stdout
}

// json runs a command that must succeed, and decodes its output into result.
func (s *shell) json(result any, args ...string) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.ok(append(args, "--output", "json")...)), result); err != nil {
		s.t.Fatal(err)
	}
}

// holds checks for each part, however the text is wrapped.
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(strings.NewReplacer("│", "", "┃", "", "\u2060", "").Replace(text)), " ")
	for _, part := range parts {
		if !strings.Contains(flat, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// A site is a fleet on the emulator and the loopback GitHub, with a shell that is pointed at them.
type site struct {
	*shell
	fleet  *fx.Fleet
	gcs    *fakegcs.Server
	github *fakegithub.Server
}

// newSite builds a fleet with story, and serves its builds and its repository on loopback.
func newSite(t *testing.T, story func(*fx.Fleet)) site {
	t.Helper()
	s := site{shell: newShell(t), fleet: rig.Fleet(t), gcs: fakegcs.Serve(t)}
	story(s.fleet)
	s.gcs.Upload(fx.Bucket, "", s.fleet.Results)
	s.github = fakegithub.Start(t, fx.Repository, s.fleet.Clone, fakegithub.MachineUser)
	s.set("STORAGE_EMULATOR_HOST="+s.gcs.URL, "GITHUB_API_URL="+s.github.URL, "GITHUB_SERVER_URL="+s.github.URL)
	return s
}

// configure writes a configuration for the nightly job, with more keys at its top level.
func (s site) configure(more string) {
	s.write(defaultConfig, fmt.Sprintf("repository: %s\nfork: %s\n%sjobs:\n  - url: %s\n", fx.Repository, fakegithub.MachineUser.Fork, more, nightlyURL))
}

// night runs the nightly job once more, and uploads the build.
func (s site) night(outcome fx.Outcome) fx.Build {
	build := s.fleet.Nights(outcome)
	s.gcs.Upload(fx.Bucket, build.Dir, filepath.Join(s.fleet.Results, build.Dir))
	return build
}
