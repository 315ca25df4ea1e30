package gitops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// stopDelay is how long git has to tidy up after being asked to stop.
const stopDelay = 2 * time.Second

// A git value runs the git program in one repository. Its with… methods return changed copies.
type git struct {
	dir        string // the repository; empty for a command that needs none
	userConfig bool   // read the user's configuration, for proxies, keys and credential helpers
	env        []string
	stdin      string
	// repair, if set, is called after a fatal error. If it returns true, the command runs once more.
	repair func(context.Context) bool
}

var (
	// fixedConfig overrides any configuration that would run a program or outlive a command.
	fixedConfig = []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.attributesFile=" + os.DevNull, "-c", "core.fsmonitor=false",
		"-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false",
		"-c", "core.abbrev=12", "-c", "diff.renameLimit=5000",
	}
	fixedEnv = []string{
		"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_LITERAL_PATHSPECS=1", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh",
	}
	// networkVariable matches the variables that say how to reach a server, and identify nobody.
	networkVariable = regexp.MustCompile(`^GIT_(EXEC_PATH=|PROXY_|HTTP_LOW_SPEED_|SSL_(CA|NO_VERIFY|VERSION|CIPHER))`)
	// userVariable matches the variables that hold the user's configuration and credentials.
	userVariable = regexp.MustCompile(`^GIT_(SSH|SSL_|ASKPASS|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_))`)
)

func (g git) withStdin(stdin string) git {
	g.stdin = stdin
	return g
}

func (g git) withEnv(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(fixedConfig, args)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return !g.inherits(variable) })
	if !g.userConfig {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
	}
	if g.dir != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+g.dir)
	}
	cmd.Env = slices.Concat(cmd.Env, fixedEnv, g.env)
	cmd.WaitDelay = stopDelay
	stopWithChildren(cmd)
	return cmd
}

// inherits reports whether git gets a NAME=value entry of this process's environment.
func (g git) inherits(variable string) bool {
	if !strings.HasPrefix(variable, "GIT_") || networkVariable.MatchString(variable) {
		return true
	}
	return g.userConfig && userVariable.MatchString(variable)
}

// An exitError is git's exit status and what it printed on standard error.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return "git: " + e.message }

// Git's exit statuses.
const (
	statusNo    = 1 // an answer such as "no match" or "conflict"
	statusFatal = 128
)

func exitedWith(err error, status int) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && exit.status == status
}

// run returns what git printed, even when it fails.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	out, err := g.runOnce(ctx, args...)
	if exitedWith(err, statusFatal) && g.repair != nil && g.repair(ctx) {
		return g.runOnce(ctx, args...)
	}
	return out, err
}

func (g git) runOnce(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	start := time.Now()
	err := cmd.Run()
	logCommand(ctx, args, start, cmd.ProcessState.ExitCode())
	if err == nil {
		return stdout.String(), nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return "", fmt.Errorf("running git, of which 2.39 or later is needed: %w", err)
	}
	words := strings.FieldsFunc(stderr.String(), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	return stdout.String(), &exitError{exit.ExitCode(), strings.TrimPrefix(strings.Join(words, " "), "fatal: ")}
}

// logCommand logs a finished command. It leaves out a diff's paths, of which there may be a thousand.
func logCommand(ctx context.Context, args []string, start time.Time, status int) {
	if !slog.Default().Enabled(ctx, slog.LevelDebug) {
		return
	}
	if end := slices.Index(args, "--"); end >= 0 && slices.Contains(args, "--patch") {
		args = args[:end]
	}
	slog.DebugContext(ctx, "git", "args", redact.String(strings.Join(args, " ")), "status", status, "took", time.Since(start).Round(time.Millisecond))
}

// runLine is run for a command that prints one line.
func (g git) runLine(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(out, "\n"), nil
}

// init creates an empty bare repository whose ids are as long as exampleID.
func (g git) init(ctx context.Context, exampleID string) error {
	format := "sha1"
	if len(exampleID) == 2*sha256.Size {
		format = "sha256"
	}
	_, err := g.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format)
	return err
}

var wholeID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// commitID returns the whole id of the commit that a revision names.
func (g git) commitID(ctx context.Context, rev string) (string, error) {
	id, err := g.runLine(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err == nil && !wholeID.MatchString(id) {
		return "", fmt.Errorf("%q is not one commit", rev)
	}
	return id, err
}

func (g git) isAncestor(ctx context.Context, older, newer string) bool {
	_, err := g.run(ctx, "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// records splits the output of a command run with -z.
func records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
