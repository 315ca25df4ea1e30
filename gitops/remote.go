package gitops

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// credentials is a token and the address under which git may send it.
type credentials struct{ token, url string }

// basic returns the token as it appears in an Authorization header.
func (c credentials) basic() string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + c.token))
}

func (c credentials) redact(text string) string { return redact.String(text, c.basic(), c.token) }

// A setting is one key of git's configuration.
type setting struct{ key, value string }

// configEnv returns variables that give git the settings. They are numbered
// from first, so that they can follow those that the user has set.
func configEnv(first int, settings []setting) []string {
	var env []string
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", first+i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", first+i, s.value))
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(first+len(settings)))
}

// env configures git to send the token.
func (c credentials) env() []string {
	if c.token == "" || c.url == "" {
		return nil
	}
	section := "http." + strings.TrimSuffix(c.url, "/") + "/."
	usersCount, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	return configEnv(usersCount, []setting{
		{section + "extraHeader", ""}, // headers accumulate, and an empty one clears them
		{section + "extraHeader", "Authorization: Basic " + c.basic()},
		{section + "followRedirects", "false"}, // git would send the header to the new address
	})
}

// run runs a git command that reaches a remote, with the token and the user's
// configuration. It keeps secrets out of the error.
func (c credentials) run(ctx context.Context, g git, args ...string) (string, error) {
	g.userConfig = true
	g.repair = nil // a remote's refusal is no sign of a damaged cache
	out, err := g.withEnv(c.env()...).run(ctx, args...)
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		return out, err
	}
	switch {
	case strings.Contains(exit.message, "returned error: 30"):
		// A renamed repository redirects. A public one needs no token there.
		if out, err := g.run(ctx, args...); err == nil {
			return out, nil
		}
		exit.message = "the repository has moved, and the token does not follow redirects: use its new address"
	case strings.Contains(exit.message, "could not read Username"):
		exit.message = "the server wants other credentials: the name is wrong, or the token is missing, mistyped or expired"
	default:
		exit.message = c.redact(exit.message)
	}
	return out, exit
}

// A remote is a repository on a server, as its first answer described it.
type remote struct {
	url           string
	credentials   credentials
	blobless      bool   // fetch commits and trees only
	private       bool   // it cannot be read without credentials
	defaultBranch string // empty if it has none
	exampleID     string // any of its commits; the length tells the hash function
}

var (
	// These read the output of "git ls-remote --symref":
	//
	//	ref: refs/heads/main	HEAD
	//	9db069e8…	HEAD
	headRefLine = regexp.MustCompile(`(?m)^ref: refs/heads/(.+)\tHEAD$`)
	idOfRefLine = regexp.MustCompile(`(?m)^[0-9a-f]+\b`)
)

// contact asks a server about a repository: first anonymously, to learn whether
// it is private. Temp is a folder that holds no repository and no .netrc.
func contact(ctx context.Context, opts Options, temp string) (remote, error) {
	r := remote{url: opts.Location, credentials: credentials{opts.Token, opts.TokenURL}}
	noRepository := git{dir: temp}
	refs, err := listAnonymously(ctx, noRepository, opts)
	if err != nil && opts.Anonymous {
		return remote{}, fmt.Errorf("it cannot be read without credentials: %w", err)
	}
	if err != nil {
		refs, err = r.credentials.run(ctx, noRepository, listRefs(opts.Location, opts.Branch)...)
		if err != nil {
			return remote{}, err
		}
		r.private = true
	}
	if head := headRefLine.FindStringSubmatch(refs); head != nil {
		r.defaultBranch = head[1]
	}
	r.exampleID = idOfRefLine.FindString(refs)
	return r, nil
}

func listRefs(url, branch string) []string {
	return []string{"ls-remote", "--symref", "--", url, "HEAD", "refs/heads/" + branch}
}

var (
	// anonymousURL matches an address that has no user's name in it and is not for SSH.
	anonymousURL = regexp.MustCompile(`^(file://|(https?|git)://[^/@]+(/|$))`)
	// networkSetting matches the lines of "git config --get-urlmatch" that say how to reach a server.
	networkSetting = regexp.MustCompile(`(?m)^(http\.(?:proxy\w*|sslca\w+|sslverify|sslbackend|sslversion|version)) (.*)$`)
)

// listAnonymously lists a remote's refs with no token, key, credential helper
// or .netrc. Of the user's configuration it
// keeps rewritten addresses, proxies and certificate authorities.
func listAnonymously(ctx context.Context, g git, opts Options) (string, error) {
	user := git{dir: g.dir, userConfig: true}
	url, err := user.runLine(ctx, "ls-remote", "--get-url", "--", opts.Location)
	if err != nil {
		return "", err
	}
	if !anonymousURL.MatchString(url) {
		return "", errors.New("its address is for SSH or names a user")
	}
	config, _ := user.run(ctx, "config", "--get-urlmatch", "http", url) // fails if nothing is set
	var settings []setting
	for _, line := range networkSetting.FindAllStringSubmatch(config, -1) {
		settings = append(settings, setting{line[1], line[2]})
	}
	anonymous := g.withEnv(configEnv(0, settings)...).withEnv("HOME="+g.dir, "NETRC=", "SSH_ASKPASS=")
	return anonymous.run(ctx, listRefs(url, opts.Branch)...)
}

// clone makes a bare copy of the remote.
func (r remote) clone(ctx context.Context, into git) error {
	if err := into.init(ctx, r.exampleID); err != nil {
		return err
	}
	return r.update(ctx, into)
}

// update fetches every branch and tag.
func (r remote) update(ctx context.Context, into git) error {
	return r.fetch(ctx, into, []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}, "--prune", "--update-shallow")
}

// fetch fetches refspecs, or objects by their ids.
func (r remote) fetch(ctx context.Context, into git, wanted []string, options ...string) error {
	// A blobless fetch records its remote's name in the clone. Naming the
	// remote here keeps the address, which may hold a password, out of it.
	const name = "ci-analyser"
	args := []string{
		"-c", "remote." + name + ".url=" + r.url,
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin",
	}
	if r.blobless {
		args = append(args, "--filter=blob:none")
	}
	if wholeID.MatchString(wanted[0]) {
		// A server that is told which commits are here assumes that their blobs are too.
		args = append([]string{"-c", "fetch.negotiationAlgorithm=noop"}, args...)
	}
	args = append(append(args, options...), name)
	_, err := r.credentials.run(ctx, into.withStdin(strings.Join(wanted, "\n")+"\n"), args...)
	return err
}
