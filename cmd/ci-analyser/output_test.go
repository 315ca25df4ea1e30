package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/app"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// liveCommand matches what a GitHub Actions runner would obey.
var liveCommand = regexp.MustCompile(`(?m)^\s*::|##\[`)

func TestNoOutputHoldsAnActionsCommand(t *testing.T) {
	t.Parallel()
	const message = "Error: the hook said ##[add-mask]a"
	s := newShell(t)
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass, fx.Outcome{State: "failure", Provision: "::group::setup\n" + message + "\n  ::error::failed b"})
	job := fleet.JobDir(fx.Nightly)
	for _, format := range formats {
		stdout, stderr := s.exits(exitDone, "analyse", job, "--verbose", "-o", format)
		if liveCommand.MatchString(stdout+stderr) || !strings.Contains(stdout, "add-mask") {
			t.Errorf("as %s it prints:\n%s%s", format, stdout, stderr)
		}
	}
	var decoded any
	s.json(&decoded, "analyse", job)
	if encoded, _ := json.Marshal(decoded); !strings.Contains(string(encoded), message) {
		t.Errorf("the JSON does not parse to the log's text: %s", encoded)
	}
	if _, stderr := s.exits(exitUsage, "analyse", "no ##[error]such folder"); liveCommand.MatchString(stderr) {
		t.Errorf("the error is %s", stderr)
	}
}

func TestVerboseExplainsOnStandardErrorAndMasksSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t, fx.Guilty.Tell)
	s.configure("")
	s.set("GITHUB_TOKEN=" + fakegithub.Token)
	stdout, stderr := s.exits(exitDone, "analyse", nightlyURL, "--verbose")
	holds(t, stdout, "What was checked", "✓ has-window")
	holds(t, stderr, "build-log.txt", "git", "reading a build", "took=")
	if stdout, stderr := s.exits(exitDone, "analyse", nightlyURL); stderr != "" || strings.Contains(stdout, "has-window") {
		t.Errorf("without the flag it prints:\n%s%s", stdout, stderr)
	}
}

func TestTheVerboseLogMasksEveryKindOfValue(t *testing.T) {
	t.Setenv("CI", "true")
	var log strings.Builder
	a := &cli{stderr: &log, App: new(app.App), policy: privacy.Policy{Secrets: []string{fakegithub.Token}}}
	a.verboseLogger().With("token", fakegithub.Token).Debug("saw\n::error::"+fakegithub.Token,
		"args", []string{"fetch", "https://bot:letmein@example.com/a"}, "error", os.NewSyscallError("##[x]", os.ErrClosed), "status", 200)
	holds(t, log.String(), "fetch https://bot:[redacted]@example.com/a", "status=200")
	if liveCommand.MatchString(log.String()) || strings.Contains(log.String(), fakegithub.Token) {
		t.Errorf("the log is %s", &log)
	}
}

func TestAVerboseLogInCINamesNothingFromAPrivateBuild(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(f *fx.Fleet) {
		f.Nights(fx.Pass, fx.Outcome{State: "failure", Provision: "aws s3 cp s3://tenant-logs/a.tar.gz .\nerror: the cluster never became ready"})
	})
	s.configure("gcs: {credentials: key.json}\n")
	_, stderr := s.exits(exitDone, "analyse", nightlyURL, "--verbose")
	holds(t, stderr, "tenant-logs")
	s.set("CI=true")
	stdout, stderr := s.exits(exitDone, "analyse", nightlyURL, "--verbose")
	holds(t, stderr, "reading a build", "status=200")
	if strings.Contains(stdout+stderr, "tenant-logs") {
		t.Errorf("it prints:\n%s%s", stdout, stderr)
	}
}

func TestAClosedPipeLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	temporary := t.TempDir()
	s.set("TMPDIR=" + temporary)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	var stderr strings.Builder
	cmd := s.command("demo", "terraform")
	cmd.Stdout = writer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil || stderr.Len() > 0 {
		t.Errorf("it ends with %v and %q", err, &stderr)
	}
	if left, _ := filepath.Glob(temporary + "/*"); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}
}
