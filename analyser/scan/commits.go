package scan

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"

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

// maxMarks bounds the commits kept from one file.
const maxMarks = 20

type marker struct {
	*regexp.Regexp
	other bool
}

type markers []marker

// newMarkers puts more before the built-in ones.
func newMarkers(more []CommitMarker) (markers, error) {
	var builtIn []CommitMarker
	if err := yaml.Unmarshal(commitsYAML, &builtIn); err != nil {
		return nil, err
	}
	var all markers
	for _, m := range slices.Concat(more, builtIn) {
		pattern, err := regexp.Compile(m.Pattern)
		if err != nil {
			return nil, err
		}
		if prefix, _ := pattern.LiteralPrefix(); len(prefix) < 4 || max(pattern.SubexpIndex("commit"), pattern.SubexpIndex("repository")) < 0 {
			return nil, fmt.Errorf("%q must start with four plain characters, and have a group (?P<commit>…) or (?P<repository>…)", m.Pattern)
		}
		all = append(all, marker{pattern, m.Other})
	}
	return all, nil
}

func (ms markers) literals() []string {
	literals := make([]string, len(ms))
	for i, m := range ms {
		literals[i], _ = m.LiteralPrefix()
	}
	return literals
}

// A mark is a checkout, with the rank of the marker that found it.
type mark struct {
	prow.Checkout
	rank int
}

type markReader struct {
	markers markers
	path    string
	named   string // the repository last mentioned without a commit
	marks   []mark
}

func (r *markReader) HandleLine(line logs.Line) bool {
	if len(r.marks) == maxMarks {
		return false
	}
	text := logs.Plain(string(line.Text))
	for rank, m := range r.markers {
		match := m.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		repository, commit := string(m.ExpandString(nil, "$repository", text, match)), string(m.ExpandString(nil, "$commit", text, match))
		if commit == "" {
			r.named = repository
			continue
		}
		if m.other {
			repository = cmp.Or(repository, r.named, "an unnamed repository")
		}
		r.marks = append(r.marks, mark{prow.Checkout{Repository: repository, Commit: commit, Path: r.path, Line: line.Number, Other: m.other}, rank})
	}
	return false
}

// checkouts returns each commit once, best evidence first.
func checkouts(marks []mark) []prow.Checkout {
	slices.SortStableFunc(marks, func(a, b mark) int { return a.rank - b.rank })
	var all []prow.Checkout
	for _, m := range marks {
		if !slices.ContainsFunc(all, func(c prow.Checkout) bool { return c.Commit == m.Commit }) {
			all = append(all, m.Checkout)
		}
	}
	return all
}
