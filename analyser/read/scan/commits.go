package scan

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

//go:embed commits.yaml
var commitsYAML []byte

// A CommitMarker recognises a log line that tells which commit a build used.
// commits.yaml describes its fields.
type CommitMarker struct {
	Pattern string `yaml:"pattern"`
	Other   bool   `yaml:"other"`
}

// maxCheckouts bounds the checkouts kept from one log.
const maxCheckouts = 40

// A commitPattern is a compiled [CommitMarker].
type commitPattern struct {
	*regexp.Regexp
	other bool
}

// commitPatterns are best evidence first.
type commitPatterns []commitPattern

// compileMarkers compiles the configured markers, and then the built-in ones.
func compileMarkers(configured []CommitMarker) (commitPatterns, error) {
	var builtIn []CommitMarker
	if err := yaml.Unmarshal(commitsYAML, &builtIn); err != nil {
		return nil, err
	}
	var all commitPatterns
	for _, m := range slices.Concat(configured, builtIn) {
		pattern, err := regexp.Compile(m.Pattern)
		if err != nil {
			return nil, err
		}
		prefix, _ := pattern.LiteralPrefix()
		hasGroup := pattern.SubexpIndex("commit") >= 0 || pattern.SubexpIndex("repository") >= 0
		if len(prefix) < 4 || !hasGroup {
			return nil, fmt.Errorf("%q must start with four plain characters, and have a group (?P<commit>…) or (?P<repository>…)", m.Pattern)
		}
		all = append(all, commitPattern{pattern, m.Other})
	}
	return all, nil
}

// literals returns the plain text with which each marker starts.
func (ms commitPatterns) literals() []string {
	literals := make([]string, len(ms))
	for i, m := range ms {
		literals[i], _ = m.LiteralPrefix()
	}
	return literals
}

// A checkoutReader is a [logs.Handler] that collects the checkouts in one log.
type checkoutReader struct {
	markers commitPatterns
	path    string
	// lastNamed is the last repository that a line named without a commit.
	lastNamed prow.Checkout
	found     []rankedCheckout
}

func (r *checkoutReader) HandleLine(line logs.Line) (more bool) {
	if len(r.found) >= maxCheckouts {
		return false
	}
	text := line.Entry().Text
	for rank, m := range r.markers {
		match := m.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		group := func(name string) string { return string(m.ExpandString(nil, "$"+name, text, match)) }
		checkout := prow.Checkout{
			Repository: group("repository"), Commit: group("commit"), Branch: group("branch"),
			Path: r.path, Line: line.Number, Other: m.other,
		}
		switch {
		case checkout.Commit == "":
			checkout.Other = true
			r.lastNamed = checkout
		case m.other && checkout.Repository == "":
			checkout.Repository = cmp.Or(r.lastNamed.Repository, "an unnamed repository")
			checkout.Branch = r.lastNamed.Branch
		}
		if !slices.ContainsFunc(r.found, func(known rankedCheckout) bool { return sameCheckout(known.Checkout, checkout) }) {
			r.found = append(r.found, rankedCheckout{checkout, rank})
		}
	}
	return false
}

func sameCheckout(a, b prow.Checkout) bool {
	return a.Commit == b.Commit && strings.EqualFold(a.Repository, b.Repository)
}

// bestFirst returns each commit once, and each repository without one once, best evidence first.
func bestFirst(ranked []rankedCheckout) []prow.Checkout {
	slices.SortStableFunc(ranked, func(a, b rankedCheckout) int { return cmp.Compare(a.rank, b.rank) })
	var checkouts []prow.Checkout
	for _, r := range ranked {
		repeats := func(known prow.Checkout) bool {
			if r.Commit != "" {
				return known.Commit == r.Commit
			}
			return sameCheckout(known, r.Checkout)
		}
		if !slices.ContainsFunc(checkouts, repeats) {
			checkouts = append(checkouts, r.Checkout)
		}
	}
	return checkouts
}

// resolveCheckouts completes a build's checkouts from one another. A repository that is named
// without its owner, as in "Pinned fleet at …", gets the owner that the build gives it elsewhere.
// One that is named without a commit is dropped if it is the job's own, or has a commit elsewhere.
func resolveCheckouts(checkouts []prow.Checkout, build prow.Build) []prow.Checkout {
	fullNames := []string{build.Repository}
	for _, c := range checkouts {
		fullNames = append(fullNames, c.Repository)
	}
	placed := map[string]bool{strings.ToLower(build.Repository): true}
	for i, c := range checkouts {
		completes := func(name string) bool {
			return strings.Contains(name, "/") && strings.EqualFold(path.Base(name), c.Repository)
		}
		if at := slices.IndexFunc(fullNames, completes); at >= 0 {
			checkouts[i].Repository = fullNames[at]
		}
		if c.Commit != "" {
			placed[strings.ToLower(checkouts[i].Repository)] = true
		}
	}
	return slices.DeleteFunc(checkouts, func(c prow.Checkout) bool {
		return c.Commit == "" && (c.Repository == "" || placed[strings.ToLower(c.Repository)])
	})
}

// A rankedCheckout is a checkout with the position of the marker that found it. Lower is better evidence.
type rankedCheckout struct {
	prow.Checkout
	rank int
}
