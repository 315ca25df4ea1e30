package gitops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// stopDelay is how long git has to tidy up after being asked to stop.
const stopDelay = 2 * time.Second

// git is a way to run the git program.
type git struct {
	dir   string // the repository
	user  bool   // read the user's configuration, for proxies, keys and credential helpers
	env   []string
	input string
}

var (
	// settings override any configuration that would run a program or outlive a command.
	settings = []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.attributesFile=" + os.DevNull, "-c", "core.fsmonitor=false",
		"-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false",
		"-c", "core.abbrev=12", "-c", "diff.renameLimit=5000",
	}
	environment = []string{
		"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_LITERAL_PATHSPECS=1", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh",
	}
	// usersOwn matches the variables through which a user reaches remotes.
	usersOwn = regexp.MustCompile(`^GIT_(SSH|SSL_|PROXY_|ASKPASS|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_))`)
)

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_EXEC_PATH=") && (!g.user || !usersOwn.MatchString(v))
	})
	if !g.user {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
	}
	if g.dir != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+g.dir)
	}
	cmd.Env = slices.Concat(cmd.Env, environment, g.env)
	cmd.WaitDelay = stopDelay
	stopWithChildren(cmd)
	return cmd
}

// A failure is what git said when it did not succeed.
type failure struct {
	status  int
	message string
}

func (f *failure) Error() string { return "git: " + f.message }

// saidNo reports whether err is status 1, by which git answers "no match" or "conflict".
func saidNo(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == 1
}

// run returns what git printed, even when it fails.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if g.input != "" {
		cmd.Stdin = strings.NewReader(g.input)
	}
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return "", ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		words := strings.FieldsFunc(stderr.String(), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
		message := strings.TrimPrefix(strings.Join(words, " "), "fatal: ")
		return stdout.String(), &failure{exit.ExitCode(), message}
	} else if err != nil {
		return "", fmt.Errorf("running git, of which 2.39 or later is needed: %w", err)
	}
	return stdout.String(), nil
}

// line is run for an answer of one line.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(out, "\n"), nil
}

func (g git) reading(input string) git {
	g.input = input
	return g
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// init creates an empty repository for ids as long as the example.
func (g git) init(ctx context.Context, example string) error {
	format := "sha1"
	if len(example) == 2*sha256.Size {
		format = "sha256"
	}
	_, err := g.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format)
	return err
}

func (g git) commit(ctx context.Context, rev string) (string, error) {
	id, err := g.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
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
