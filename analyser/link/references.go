package link

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// A reference is an image's, taken apart. Any part may be missing.
type reference struct{ host, repository, tag, digest string }

func parseReference(text string) reference {
	name, tag, digest := gitops.SplitImage(text)
	ref := reference{repository: name, tag: tag, digest: digest}
	if host, rest, found := strings.Cut(name, "/"); found && (strings.ContainsAny(host, ".:") || host == "localhost") {
		ref.host, ref.repository = host, rest
	}
	ref.repository = strings.TrimPrefix(ref.repository, "library/")
	return ref
}

// referenceWord matches a word with a colon in it, and any scheme before it. Its group is the word.
var referenceWord = regexp.MustCompile(`(?:\w+://)?([\w./@-]*\w:[\w./@:+-]*\w)`)

// referencesIn returns the words of text that can be an image with a tag or a digest.
func referencesIn(text string) []reference {
	var found []reference
	for _, match := range referenceWord.FindAllStringSubmatch(text, -1) {
		if ref := parseReference(match[1]); ref.tag != "" || ref.digest != "" {
			found = append(found, ref)
		}
	}
	return found
}

// isDeployedAs reports whether a log's reference is the image that a pin spells. A digest is the
// same under any name. A pin may leave out the host, or even the name, which is then one of names.
func (ref reference) isDeployedAs(pin reference, names []name) bool {
	switch {
	case pin.digest != "":
		return ref.digest == pin.digest
	case pin.tag == "" || ref.tag != pin.tag:
		return false
	case pin.repository == "":
		return slices.ContainsFunc(names, func(n name) bool { return n.text == path.Base(ref.repository) })
	}
	return ref.repository == pin.repository && (pin.host == "" || cmp.Or(ref.host, "docker.io") == pin.host)
}

// holdsPin reports whether a clue holds a value of an edit's pin. A version that
// is not an image's counts only beside the name of what it is the version of.
func (c *clue) holdsPin(e edit, value string) bool {
	if e.pin.Kind == gitops.KindImage {
		pin := parseReference(value)
		return slices.ContainsFunc(c.images, func(ref reference) bool { return ref.isDeployedAs(pin, e.allNames()) })
	}
	holdsVersion := whole.Name.In(c.Text, value) || value != "" && whole.Name.In(c.Text, "v"+value)
	return holdsVersion && whole.Name.In(c.Text, e.pin.Component)
}

// movesRegistry reports whether a pin's image now comes from another host.
func (e edit) movesRegistry() bool {
	before, after := parseReference(e.pin.Before), parseReference(e.pin.After)
	return before.repository != "" && before.host != after.host
}
