package images

import (
	"path"
	"strings"
)

// A Kind says what a pin is the version of.
type Kind string

// The kinds of pin.
const (
	Image        Kind = "image"
	Chart        Kind = "chart"   // a Helm chart
	Ref          Kind = "ref"     // a git commit, tag or branch
	Module       Kind = "module"  // a Terraform module or provider
	OtherVersion Kind = "version" // any other key that names a version
)

// VersionOf returns a pin's value without its name or source. For an image that
// is its digest, or else its tag.
func VersionOf(kind Kind, value string) string {
	if kind == Image {
		return Version(value)
	}
	if at := strings.LastIndexByte(value, '@'); at >= 0 {
		return value[at+1:]
	}
	return value
}

// Spells reports whether a line holds what sets a pin's value apart from its
// other value: its tag, digest or version or, if those are equal, its name.
func Spells(line string, kind Kind, value, other string) bool {
	if kind != Image {
		return containsToken(line, VersionOf(kind, value))
	}
	this, that := split(value), split(other)
	switch {
	case this.tag != that.tag && containsToken(line, this.tag):
		return true
	case this.digest != that.digest && containsToken(line, strings.TrimPrefix(this.digest, "sha256:")):
		return true
	}
	onlyNameTells := this.version() == "" || this.version() == that.version()
	return onlyNameTells && this.name != "" && containsToken(line, path.Base(this.name))
}

// containsToken reports whether a line holds a token that is not part of a
// longer one: "1.2" is in "web:1.2", but not in "1.2.3" or "1.2-rc1".
func containsToken(line, token string) bool {
	if token == "" {
		return false
	}
	for from := 0; ; {
		at := strings.Index(line[from:], token)
		if at < 0 {
			return false
		}
		start := from + at
		end := start + len(token)
		startsHere := start == 0 || !inToken(line[start-1])
		endsHere := end == len(line) || !inToken(line[end])
		if startsHere && endsHere {
			return true
		}
		from = start + 1
	}
}

func inToken(c byte) bool { return isAlphanumeric(c) || strings.IndexByte("._-", c) >= 0 }

func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
