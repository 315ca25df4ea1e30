package gitops

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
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

// run runs a git command that contacts a server, with the token and the user's configuration.
func (c credentials) run(ctx context.Context, g git, wait patience, args ...string) (string, error) {
	g.userConfig = true
	out, err := c.reach(ctx, g.withEnv(c.env()...), wait, args...)
	if err == nil || !strings.Contains(err.Error(), "returned error: 30") {
		return out, err
	}
	// A renamed repository redirects. A public one needs no token there.
	out, err = c.reach(ctx, g, wait, args...)
	if errors.Is(err, fs.ErrPermission) {
		err = refused(serverError{errors.New("the repository has moved, and the token does not follow redirects: use its new address")})
	}
	return out, err
}

// A remote is a repository on a server, as its first answer described it.
type remote struct {
	url           string
	credentials   credentials
	anonymous     bool   // use no credentials of any kind
	blobless      bool   // fetch commits and trees only
	private       bool   // it is not known to be public
	doubt         error  // why it is not known to be private either, or nil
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

// contact asks a server about a repository: first anonymously, since success
// shows that it is public. Temp is a folder that holds no repository and no .netrc.
func contact(ctx context.Context, opts Options, temp string) (remote, error) {
	r := remote{url: opts.Location, credentials: credentials{opts.Token, opts.TokenURL}, anonymous: opts.Anonymous}
	noRepository := git{dir: temp}
	listRefs := []string{"ls-remote", "--symref", "--", r.url, "HEAD", "refs/heads/" + opts.Branch}
	refs, anonymousErr := runAnonymously(ctx, noRepository, r.url, forListing, listRefs...)
	err := anonymousErr
	if err != nil && !opts.Anonymous && !errors.Is(err, errSilent) {
		refs, err = r.credentials.run(ctx, noRepository, forListing, listRefs...)
	}
	serverAnswered := err == nil || errors.Is(err, fs.ErrPermission)
	if anonymousErr != nil && serverAnswered {
		r.private, r.doubt = isPrivate(ctx, opts, anonymousErr)
	}
	if err != nil {
		return remote{}, r.explain(err)
	}
	if head := headRefLine.FindStringSubmatch(refs); head != nil {
		r.defaultBranch = head[1]
	}
	r.exampleID = idOfRefLine.FindString(refs)
	return r, nil
}

// isPrivate decides about a remote that could not be read anonymously. GitHub
// throttles with the same 401 that it gives for a private one, so only its API can tell.
// With an error nothing is known, and the result is true.
func isPrivate(ctx context.Context, opts Options, anonymousErr error) (bool, error) {
	if opts.IsPublic != nil {
		public, err := opts.IsPublic(ctx, opts.Token)
		return !public, err
	}
	if serverIsBusy.MatchString(anonymousErr.Error()) {
		return true, anonymousErr
	}
	return true, nil
}

// explain lets a refusal stand only if the remote is known to be private. Any other is throttling, and will pass.
func (r remote) explain(err error) error {
	switch {
	case !errors.Is(err, fs.ErrPermission) || !isServersFault(err):
		return err
	case r.doubt != nil:
		return serverError{fmt.Errorf("it is private, or the server is limiting downloads: %w", r.doubt)}
	case !r.private:
		return serverError{errors.New("it is public, but the server is limiting anonymous downloads")}
	}
	return err
}

var (
	// anonymousURL matches an address that has no user's name in it and is not for SSH.
	anonymousURL = regexp.MustCompile(`^(file://|(https?|git)://[^/@]+(/|$))`)
	// networkSetting matches the lines of "git config --get-urlmatch" that say how to reach a server.
	networkSetting = regexp.MustCompile(`(?m)^(http\.(?:proxy\w*|sslca\w+|sslverify|sslbackend|sslversion|version)) (.*)$`)
)

// runAnonymously runs a git command that contacts an address, with no token, key, credential helper
// or .netrc. Of the user's configuration it keeps rewritten addresses, proxies and certificate authorities.
func runAnonymously(ctx context.Context, g git, address string, wait patience, args ...string) (string, error) {
	user := git{dir: g.dir, userConfig: true}
	url, err := user.runLine(ctx, "ls-remote", "--get-url", "--", address)
	if err != nil {
		return "", err
	}
	if !anonymousURL.MatchString(url) {
		return "", refused(errors.New("its address is for SSH or names a user"))
	}
	config, _ := user.run(ctx, "config", "--get-urlmatch", "http", url) // fails if nothing is set
	settings := []setting{{"url." + url + ".insteadOf", address}}
	for _, line := range networkSetting.FindAllStringSubmatch(config, -1) {
		settings = append(settings, setting{line[1], line[2]})
	}
	anonymous := g.withEnv(configEnv(0, settings)...).withEnv("HOME="+g.dir, "NETRC=", "SSH_ASKPASS=")
	return credentials{}.reach(ctx, anonymous, wait, args...)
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
	into = into.withStdin(strings.Join(wanted, "\n") + "\n")
	var err error
	if !r.anonymous {
		_, err = r.credentials.run(ctx, into, forTransfer, args...)
	}
	// An organisation's single sign-on can refuse a token what it gives to anybody.
	tokenMayHinder := !r.private && errors.Is(err, fs.ErrPermission)
	if r.anonymous || tokenMayHinder {
		_, err = runAnonymously(ctx, into, r.url, forTransfer, args...)
	}
	return r.explain(err)
}
