package gitops

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// auth is a token and the addresses that may see it.
type auth struct{ token, url string }

func (a auth) basic() string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + a.token))
}

func (a auth) redact(text string) string { return redact.String(text, a.basic(), a.token) }

// environment configures git to send the token, after whatever the user's own variables configure.
func (a auth) environment() []string {
	if a.token == "" || a.url == "" {
		return nil
	}
	section := "http." + strings.TrimSuffix(a.url, "/") + "/."
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	var env []string
	for _, setting := range [][2]string{
		{"extraHeader", ""}, // headers accumulate, and an empty one clears them
		{"extraHeader", "Authorization: Basic " + a.basic()},
		{"followRedirects", "false"}, // git would take the header along
	} {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, section+setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

// run runs a git command that reaches a remote, and keeps secrets out of its error.
func (a auth) run(ctx context.Context, g git, args ...string) (string, error) {
	g.user = true
	out, err := g.with(a.environment()...).run(ctx, args...)
	if err != nil && strings.Contains(err.Error(), "returned error: 30") {
		// A renamed repository redirects. A public one needs no token there.
		if out, anonymous := g.run(ctx, args...); anonymous == nil {
			return out, nil
		}
		err = &failure{message: "the repository has moved, and the token does not follow redirects: use its new address"}
	}
	if f, ok := errors.AsType[*failure](err); ok {
		f.message = a.redact(f.message)
		if strings.Contains(f.message, "could not read Username") {
			f.message = "the server wants other credentials: the name is wrong, or the token is missing, mistyped or expired"
		}
	}
	return out, err
}

var (
	remoteHead = regexp.MustCompile(`(?m)^ref: refs/heads/(.+)\tHEAD$`)
	remoteID   = regexp.MustCompile(`(?m)^[0-9a-f]+\b`)
)

// mirror returns an up-to-date copy of a remote, and the branch to read. The
// cache only saves time: whatever is wrong with it, a fresh copy takes its place.
func (r *Repo) mirror(ctx context.Context, opts Options) (git, string, error) {
	fresh := git{dir: filepath.Join(r.temp, "mirror.git")}
	refs, err := r.auth.run(ctx, fresh, "ls-remote", "--symref", "--", opts.Location, "HEAD", "refs/heads/"+opts.Branch)
	if err != nil {
		return git{}, "", err
	}
	branch, example := opts.Branch, remoteID.FindString(refs)
	if head := remoteHead.FindStringSubmatch(refs); branch == "" && head != nil {
		branch = head[1]
	} else if branch == "" {
		return git{}, "", errors.New("it has no default branch: name one")
	}
	if opts.CacheDir != "" {
		if cached, err := r.cached(ctx, opts, example); err == nil || ctx.Err() != nil {
			return cached, branch, err
		}
	}
	return fresh, branch, r.clone(ctx, fresh, opts.Location, example)
}

func (r *Repo) cached(ctx context.Context, opts Options, example string) (git, error) {
	sum := sha256.Sum256([]byte(opts.Location))
	dir, err := filepath.Abs(filepath.Join(opts.CacheDir, fmt.Sprintf("%x.git", sum[:12])))
	if err != nil {
		return git{}, err
	}
	cache := git{dir: dir}
	_, absent := os.Stat(dir)
	if absent == nil && intact(ctx, cache) {
		return cache, r.fetch(ctx, cache, opts.Location)
	}
	if err := errors.Join(ctx.Err(), os.MkdirAll(opts.CacheDir, 0o700)); err != nil {
		return git{}, err
	}
	// The clone gets its name only once it is whole.
	staging, err := os.MkdirTemp(filepath.Dir(dir), "staging-")
	if err != nil {
		return git{}, err
	}
	defer os.RemoveAll(staging)
	staged := git{dir: filepath.Join(staging, "new.git")}
	if err := r.clone(ctx, staged, opts.Location, example); err != nil {
		return git{}, err
	}
	if absent == nil {
		_ = os.Rename(dir, filepath.Join(staging, "damaged")) // fails if another run got there first
	}
	if os.Rename(staged.dir, dir) != nil { // another run was quicker
		return cache, r.fetch(ctx, cache, opts.Location)
	}
	return cache, nil
}

func (r *Repo) clone(ctx context.Context, into git, url, example string) error {
	if err := into.init(ctx, example); err != nil {
		return err
	}
	return r.fetch(ctx, into, url)
}

// fetch keeps every object in a pack, whose checksum is quick to verify.
func (r *Repo) fetch(ctx context.Context, into git, url string) error {
	_, err := r.auth.run(ctx, into, "-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--prune", "--update-shallow",
		"--no-write-fetch-head", "--no-recurse-submodules", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	return err
}

// intact reports whether a cached clone has all its objects, undamaged. A full
// fsck would take as long as cloning again.
func intact(ctx context.Context, cache git) bool {
	folder := filepath.Join(cache.dir, "objects", "pack")
	files, err := os.ReadDir(folder)
	if err != nil {
		return false
	}
	for _, file := range files {
		id, ext, _ := strings.Cut(strings.TrimPrefix(file.Name(), "pack-"), ".")
		sum := sha1.New()
		if len(id) == 2*sha256.Size {
			sum = sha256.New()
		}
		if wholeID.MatchString(id) && (ext == "pack" || ext == "idx") && !endsInChecksum(filepath.Join(folder, file.Name()), sum) {
			return false
		}
	}
	_, err = cache.run(ctx, "rev-list", "--objects", "--all", "--quiet")
	return err == nil
}

func endsInChecksum(name string, sum hash.Hash) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	if _, err := io.CopyN(sum, file, info.Size()-int64(sum.Size())); err != nil {
		return false
	}
	trailer, err := io.ReadAll(file)
	return err == nil && bytes.Equal(trailer, sum.Sum(nil))
}
