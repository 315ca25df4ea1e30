package pins

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

// findVersionsInText records the versions within a scalar: those in addresses,
// and those that follow a flag or variable, as in "helm install --version 1.2.3".
func (f *File) findVersionsInText(n *node) {
	source := f.slice(n.token)
	images := len(n.children)
	hasDigit := strings.ContainsAny(n.value, "0123456789")
	if strings.Contains(n.value, "ref=") || hasDigit && strings.Contains(n.value, "://") {
		f.findAddresses(n)
	}
	flag := n.flagOrKey()
	followsFlag := strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=")
	if hasDigit && (followsFlag || lex.ContainsAny(n.value, "ersion", "ERSION")) {
		taken := n.pinRanges()
		for w := range words(source, inReference) {
			if followsFlag && w.text == n.value {
				w.previous = flag
			}
			if namesVersion(w) && !taken.overlaps(w.within(n)) {
				name := strings.TrimLeft(w.previous, "-")
				p := &place{kind: Version, value: w.text}
				if !strings.EqualFold(name, "version") {
					p.component = name
				}
				f.addWord(p, n, w, name)
			}
		}
	}
	if len(n.children) > images {
		f.finishWords(n)
	}
}

// namesVersion reports whether a word is a version given to a flag or a
// variable, rather than one that a sentence mentions.
func namesVersion(w word) bool {
	isArgument := w.assigned || strings.HasPrefix(w.previous, "--") || strings.HasSuffix(w.previous, "_VERSION")
	if !isArgument {
		return false
	}
	key := foldKey(w.previous)
	_, deployed := versionStem(key)
	return deployed && strings.HasSuffix(key, "version") && isVersion(w.text)
}

// findAddresses records the addresses within a scalar that hold a version.
func (f *File) findAddresses(n *node) {
	taken := n.pinRanges()
	for w := range words(f.slice(n.token), inAddress) {
		if flag, rest, found := strings.Cut(w.text, "="); found && !strings.Contains(flag, "/") {
			w.text = rest
			w.start += len(flag) + len("=")
		}
		a, ok := parseAddress(w.text)
		if !ok || taken.overlaps(w.within(n)) {
			continue
		}
		p := &place{kind: a.kind, value: a.version, source: a.unversioned, address: a.repository, component: lastElement(a.repository)}
		if f.format == script && n.label == "source" {
			p.kind = Module
		}
		f.addWord(p, n, w, p.component)
	}
}

// A versionedAddress is a URL or the like that holds a version.
type versionedAddress struct {
	kind        Kind
	version     string
	unversioned string // the address with "*" for the version
	repository  string
}

// addressForms each capture what precedes the version, and the version.
var addressForms = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	// https://github.com/example/web/config?ref=v1.2
	{Ref, regexp.MustCompile(`^([^?]*/[^?]*)\?(?:.*&)?(?:ref|version)=([^&]+)`)},
	// oci://ghcr.io/example/charts/web:1.2.3
	{Chart, regexp.MustCompile(`^(oci://[^/]+/[^:@]+)[:@](.+)$`)},
	// https://github.com/example/web/releases/download/v1.2/web.yaml
	{Ref, regexp.MustCompile(`^(https://[\w.]*github[\w.]*/.*?)/(v?\d+\.\d+(?:\.\d+)*(?:-(?:rc|alpha|beta)[.\d]*\d)?|[0-9a-f]{40})(?:/|\.tar|\.zip)`)},
	// https://example.com/downloads/web-1.2.3.tgz
	{Version, regexp.MustCompile(`^(https?://[^/]+/.*?)[/_-]?(v?\d+\.\d+\.\d+(?:-(?:rc|alpha|beta)[.\d]*\d)?)`)},
}

// forgeRepository matches the part of an address that names a repository, without a folder in it.
var forgeRepository = regexp.MustCompile(`^.*?\.git\b|^.*?(?:github|gitlab|bitbucket)[\w.]*[/:][^/]+/[^/]+|^.*?[^:/]//`)

func parseAddress(s string) (versionedAddress, bool) {
	mayHoldVersion := strings.Contains(s, "ref=") || strings.ContainsAny(s, "0123456789") && strings.Contains(s, "://")
	if !mayHoldVersion {
		return versionedAddress{}, false
	}
	for _, form := range addressForms {
		if m := form.pattern.FindStringSubmatch(s); m != nil {
			repository := strings.TrimPrefix(m[1], "git::")
			repository = strings.TrimRight(cmp.Or(forgeRepository.FindString(repository), repository), "/")
			// A download's file name often repeats the version, without its "v".
			unversioned := strings.ReplaceAll(strings.ReplaceAll(s, m[2], "*"), strings.TrimPrefix(m[2], "v"), "*")
			return versionedAddress{form.kind, m[2], unversioned, repository}, true
		}
	}
	return versionedAddress{}, false
}
