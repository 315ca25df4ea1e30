package images

import (
	_ "crypto/sha256" // reference.Parse accepts only digests whose hash is linked
	"iter"
	"regexp"
	"strings"

	"github.com/distribution/reference"
)

// parts is a reference taken apart. Any part may be missing.
type parts struct{ name, tag, digest string }

// split is lenient where reference.Parse is not: it must take a tag alone, a
// template, and the mistyped value that broke the build.
func split(ref string) parts {
	shape := ref
	if templated(ref) {
		shape = variables.ReplaceAllStringFunc(ref, func(v string) string { return strings.Repeat("x", len(v)) })
	}
	var p parts
	if at := strings.IndexByte(shape, '@'); at >= 0 {
		ref, shape, p.digest = ref[:at], shape[:at], ref[at+1:]
	}
	if colon := strings.LastIndexByte(shape, ':'); colon > strings.LastIndexByte(shape, '/') {
		ref, p.tag = ref[:colon], ref[colon+1:]
	}
	p.name = ref
	return p
}

func (p parts) version() string { return p.tag + p.digest }

func (p parts) component() string {
	last := p.name[strings.LastIndexByte(p.name, '/')+1:]
	if strings.ContainsAny(last, "{}$") || isHost(p.name) {
		return ""
	}
	return last
}

func isHost(s string) bool { return !strings.Contains(s, "/") && strings.ContainsAny(s, ".:") }

func hasHost(name string) bool {
	first, _, found := strings.Cut(name, "/")
	return found && isHost(first)
}

// Same reports whether two references mean one image: they are equal or share a
// digest. A tag alone matches only a commit id, or where the places are related.
func Same(a, b string, related bool) bool {
	p, q := split(a), split(b)
	switch {
	case p.digest != "" || q.digest != "":
		return p.digest == q.digest
	case p.name != "" && q.name != "":
		return a == b
	}
	return p.tag != "" && p.tag == q.tag && (related || commitID.MatchString(p.tag))
}

// Name returns a reference's registry and repository.
func Name(ref string) string { return split(ref).name }

// Version returns a reference's digest, or else its tag.
func Version(ref string) string {
	p := split(ref)
	if p.digest != "" {
		return p.digest
	}
	return p.tag
}

var (
	// A release number, a date, a build number or a commit.
	fixedTag  = regexp.MustCompile(`^v?\d+(\.\d+)*$|\d+[._-]\d+[._-]\d+|\d{4}|(^|[._-])g?[0-9a-f]{7,}($|[._-])`)
	commitID  = regexp.MustCompile(`[0-9a-f]{7}`)
	movingTag = regexp.MustCompile(`(?i)(^|[._-])(latest|snapshot)$`)
)

// Mutable reports whether a reference has no digest and a tag that people move,
// such as "latest" or a branch's name.
func Mutable(ref string) bool {
	p := split(ref)
	return p.digest == "" && p.tag != "" && !templated(p.tag) && (movingTag.MatchString(p.tag) || !fixedTag.MatchString(p.tag))
}

var (
	wellFormed = regexp.MustCompile(`^[\w:@][\w.:/@+-]*$`)
	notAnImage = regexp.MustCompile(`(?i)://|^arn:|^ami-|^:?(true|false|yes|no|none)$|^[\d.]+$|^(github|gitlab)\.com/|\.(git|png|jpe?g|svg|gif|ico|webp|iso|qcow2|img|ya?ml)$`)
	registries = regexp.MustCompile(`^(registry[.-]|[^/]*(quay\.io|docker\.io|cr\.io|\.pkg\.dev|\.ecr\.|mcr\.microsoft\.com))`)
	versionTag = regexp.MustCompile(`\d\.\d|^v\d|[0-9a-f]{7}|^latest$`)
)

// couldBeImage judges a value whose key says that it is an image.
func couldBeImage(ref string) bool {
	if templated(ref) {
		ref = variables.ReplaceAllString(ref, "x")
	}
	return wellFormed.MatchString(ref) && !notAnImage.MatchString(ref)
}

// isReference judges a word by itself. Taints, addresses and paths look much
// the same, so it needs a registry or a version unless it was announced as an image.
func isReference(word string, announced bool) bool {
	if !hasVersion(word) || strings.ContainsAny(word, " \n{$") || !announced && !strings.ContainsAny(word, "/@") {
		return false
	}
	p := split(word)
	if p.version() == "" || p.name == "sha256" || isHost(p.name) {
		return false
	}
	if !announced && p.digest == "" && !versionTag.MatchString(p.tag) && !registries.MatchString(word) {
		return false
	}
	_, err := reference.Parse(word)
	return err == nil && !notAnImage.MatchString(word)
}

// underVariableRegistry judges a value such as "{{ .registry }}/web:1.2".
func underVariableRegistry(value string, announced bool) bool {
	last := strings.LastIndex(value, "}/")
	return last > 0 && !strings.Contains(value, "\n") && strings.ContainsAny(value[:1], "{$") &&
		isReference(variables.ReplaceAllString(value[:last+1], "x")+value[last+1:], announced)
}

// hasVersion reports whether s has a colon that could lead to a tag or a digest's digits.
func hasVersion(s string) bool {
	for _, rest, found := strings.Cut(s, ":"); found && rest != ""; _, rest, found = strings.Cut(rest, ":") {
		if inWord(rest[0]) && rest[0] != '/' {
			return true
		}
	}
	return false
}

// A word is a run of the characters that references are made of.
type word struct {
	text     string
	start    int
	previous string // the word before it on its line
}

// words yields the words of s that are outside comments.
func words(s string) iter.Seq[word] {
	return func(yield func(word) bool) {
		previous := ""
		for i := 0; i < len(s); i++ {
			start := i
			for i < len(s) && inWord(s[i]) {
				i++
			}
			if text := strings.TrimRight(s[start:i], ".:"); text != "" {
				bare := strings.TrimPrefix(text, "docker://")
				complete := i == len(s) || s[i] != '$' && s[i] != '{'
				if complete && !yield(word{bare, start + len(text) - len(bare), previous}) {
					return
				}
				previous = text
			}
			switch {
			case i == len(s):
			case s[i] == '\\' && i+1 < len(s) && s[i+1] != '"':
				i++
			case s[i] == '\n':
				previous = ""
			case s[i] == '#' && (i == 0 || s[i-1] <= ' '):
				for i+1 < len(s) && s[i+1] != '\n' {
					i++
				}
			}
		}
	}
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || '-' <= c && c <= ':' || '@' <= c && c <= 'Z' || c == '_'
}
