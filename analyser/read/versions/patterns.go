package versions

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

//go:embed patterns.yaml
var builtInPatterns []byte

// A Pattern recognises a log line that states a version. patterns.yaml describes its fields.
type Pattern struct {
	Kind     string `yaml:"kind"`
	Pattern  string `yaml:"pattern"`
	Name     string `yaml:"name"`
	Contains string `yaml:"contains"`
	Follows  string `yaml:"follows"`
}

// A matcher is a compiled [Pattern].
type matcher struct {
	kind    string
	name    string // used if the expression has no group for it
	re      *regexp.Regexp
	literal string
	isList  bool // literal is in the line above those that re matches
}

// Patterns are the built-in patterns and a configuration's. They are safe for concurrent use.
type Patterns struct {
	matchers  []matcher
	prefilter *logs.Prefilter // finds their literals
}

// NewPatterns puts more before the built-in patterns, or says which of them is wrong.
func NewPatterns(more []Pattern) (*Patterns, error) {
	var builtIn []Pattern
	if err := yaml.Unmarshal(builtInPatterns, &builtIn); err != nil {
		return nil, err
	}
	var p Patterns
	for i, pattern := range slices.Concat(more, builtIn) {
		m, err := pattern.compile()
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		p.matchers = append(p.matchers, m)
	}
	p.prefilter = logs.NewPrefilter(p.Literals())
	return &p, nil
}

func (p Pattern) compile() (matcher, error) {
	// A YAML block scalar ends in a line feed, which no line holds.
	expression := strings.TrimRight(p.Pattern, "\n")
	re, err := regexp.Compile(expression)
	if err != nil {
		return matcher{}, err
	}
	m := matcher{
		kind:    cmp.Or(strings.TrimSpace(p.Kind), "tool"),
		name:    strings.TrimSpace(p.Name),
		re:      re,
		literal: cmp.Or(p.Follows, p.Contains, plainBeginning(expression)),
		isList:  p.Follows != "",
	}
	switch {
	case re.SubexpIndex("version") < 0:
		return m, errors.New("the pattern needs a group (?P<version>…)")
	case re.SubexpIndex("name") < 0 && m.name == "":
		return m, errors.New("give a name, or a group (?P<name>…) in the pattern")
	case p.Follows != "" && p.Contains != "":
		return m, errors.New("give contains or follows, not both")
	case len(m.literal) < logs.MinLiteral:
		return m, errors.New("start the pattern with four plain characters, or set contains to four or more that the line holds")
	}
	return m, nil
}

// plainBeginning returns the text that every match of an expression starts with.
func plainBeginning(expression string) string {
	// LiteralPrefix does not always look past an anchor.
	re, err := regexp.Compile(strings.TrimPrefix(expression, "^"))
	if err != nil {
		return ""
	}
	prefix, _ := re.LiteralPrefix()
	return prefix
}

// Literals returns the texts of which a line must hold one to interest a [Reader].
func (p *Patterns) Literals() []string {
	literals := make([]string, len(p.matchers))
	for i, m := range p.matchers {
		literals[i] = m.literal
	}
	return literals
}
