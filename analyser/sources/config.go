package sources

import (
	"regexp"
	"strings"
)

// An Entry is one item of the configuration's `sources`.
type Entry struct {
	// Repository is its owner/name.
	Repository string `yaml:"repository"`
	// Images are the names of those that it builds, in which * is any text.
	Images []string `yaml:"images"`
	// CloneURL is a git address or a local clone. Default: its address on the configured GitHub.
	CloneURL string `yaml:"clone_url"`
}

// builds reports whether the entry lists an image, which is named without its tag.
func (e Entry) builds(image string) bool {
	for _, pattern := range e.Images {
		expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		if matched, _ := regexp.MatchString("(?i)^"+expression+"$", image); matched {
			return true
		}
	}
	return false
}
