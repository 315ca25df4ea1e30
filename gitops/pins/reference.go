package pins

import (
	_ "crypto/sha256" // reference.Parse accepts only digests whose hash is linked
	"regexp"
	"strings"

	"github.com/distribution/reference"
)

// A Reference is an image's "name:tag@digest" taken apart. Any part may be missing.
type Reference struct{ Name, Tag, Digest string }

// SplitReference takes a reference apart. It is lenient: it must take a tag
// alone, a template, and the mistyped value that broke the build.
func SplitReference(s string) Reference {
	masked := s // a variable's own punctuation separates nothing
	if templated(s) {
		masked = variable.ReplaceAllStringFunc(s, func(v string) string { return strings.Repeat("x", len(v)) })
	}
	var ref Reference
	end := len(s)
	if at := strings.IndexByte(masked, '@'); at >= 0 {
		ref.Digest = s[at+1:]
		end = at
	}
	if colon := strings.LastIndexByte(masked[:end], ':'); colon > strings.LastIndexByte(masked[:end], '/') {
		ref.Tag = s[colon+1 : end]
		end = colon
	}
	ref.Name = s[:end]
	return ref
}

// version returns the tag and the digest run together, to tell whether there is either.
func (r Reference) version() string { return r.Tag + r.Digest }

func (r Reference) digestDigits() string { return strings.TrimPrefix(r.Digest, "sha256:") }

// component returns the name's last element, unless that is a variable or a host.
func (r Reference) component() string {
	last := r.Name[strings.LastIndexByte(r.Name, '/')+1:]
	if strings.ContainsAny(last, "{}$") || isHost(r.Name) {
		return ""
	}
	return last
}

func isHost(s string) bool { return !strings.Contains(s, "/") && strings.ContainsAny(s, ".:") }

func startsWithHost(name string) bool {
	first, _, found := strings.Cut(name, "/")
	return found && isHost(first)
}

var (
	// fixedTag matches a release number, a date, a build number or a commit.
	fixedTag  = regexp.MustCompile(`^v?\d+(\.\d+)*$|\d+[._-]\d+[._-]\d+|\d{4}|(^|[._-])g?[0-9a-f]{7,}($|[._-])`)
	movingTag = regexp.MustCompile(`(?i)(^|[._-])(latest|snapshot)$`)
	hasCommit = regexp.MustCompile(`[0-9a-f]{7}`)
)

// Mutable reports whether the reference has no digest and a tag that people
// move, such as "latest" or a branch's name.
func (r Reference) Mutable() bool {
	if r.Digest != "" || r.Tag == "" || templated(r.Tag) {
		return false
	}
	return movingTag.MatchString(r.Tag) || !fixedTag.MatchString(r.Tag)
}

// SameImage reports whether two references are equal or share a digest. A tag
// without a name matches only if it holds a commit's id, or if sameService is set.
func (r Reference) SameImage(other Reference, sameService bool) bool {
	switch {
	case r.Digest != "" || other.Digest != "":
		return r.Digest == other.Digest
	case r.Name != "" && other.Name != "":
		return r == other
	case r.Tag == "" || r.Tag != other.Tag:
		return false
	}
	return sameService || hasCommit.MatchString(r.Tag)
}

var (
	wellFormed    = regexp.MustCompile(`^[\w:@][\w.:/@+-]*$`)
	knownRegistry = regexp.MustCompile(`^(registry[.-]|[^/]*(quay\.io|docker\.io|cr\.io|\.pkg\.dev|\.ecr\.|mcr\.microsoft\.com))`)
	versionLike   = regexp.MustCompile(`\d\.\d|^v\d|[0-9a-f]{7}|^latest$`)
	// These match what a key called "image" may hold besides an image.
	notImageStart = regexp.MustCompile(`(?i)^(arn:|ami-|(github|gitlab)\.com/|:?(true|false|yes|no|none)$|[\d.]+$)`)
	fileSuffixes  = []string{".git", ".png", ".jpg", ".jpeg", ".svg", ".gif", ".ico", ".webp", ".iso", ".qcow2", ".img", ".yaml", ".yml"}
)

// isLookAlike reports whether a value is an address, a machine image, a flag, a number or a file.
func isLookAlike(s string) bool {
	return strings.Contains(s, "://") || notImageStart.MatchString(s) || hasAnySuffix(strings.ToLower(s), fileSuffixes...)
}

// couldBeImage judges a value whose key says that it is an image.
func couldBeImage(ref string) bool {
	if templated(ref) {
		ref = variable.ReplaceAllString(ref, "x")
	}
	return wellFormed.MatchString(ref) && !isLookAlike(ref)
}

// isReference judges a word by itself. Taints, addresses and paths look much the
// same, so it needs a path and a version or registry, unless its key calls it an image.
func isReference(word string, calledImage bool) bool {
	if !hasTagColon(word) || strings.ContainsAny(word, " \n{$") {
		return false
	}
	if !calledImage && !strings.ContainsAny(word, "/@") {
		return false
	}
	ref := SplitReference(word)
	if ref.version() == "" || ref.Name == "sha256" || isHost(ref.Name) {
		return false
	}
	looksVersioned := ref.Digest != "" || versionLike.MatchString(ref.Tag)
	if !calledImage && !looksVersioned && !knownRegistry.MatchString(word) {
		return false
	}
	_, err := reference.Parse(word)
	return err == nil && !isLookAlike(word)
}

// isTemplatedReference judges a value such as "{{ .registry }}/web:1.2" or
// `quay.io/web:{{ .tag | default "1.2" }}`.
func isTemplatedReference(value string, calledImage bool) bool {
	if strings.Contains(value, "\n") || !templated(value) {
		return false
	}
	value = withDefaults(value)
	registryEnd := strings.LastIndex(value, "}/") + 1
	if registryEnd > 0 && strings.ContainsAny(value[:1], "{$") {
		value = variable.ReplaceAllString(value[:registryEnd], "x") + value[registryEnd:]
	}
	return isReference(value, calledImage)
}

// hasTagColon reports whether s has a colon that could lead to a tag or a digest's digits.
func hasTagColon(s string) bool {
	for {
		_, rest, found := strings.Cut(s, ":")
		if !found || rest == "" {
			return false
		}
		if inReference(rest[0]) && rest[0] != '/' {
			return true
		}
		s = rest
	}
}
