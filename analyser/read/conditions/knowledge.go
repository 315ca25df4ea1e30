package conditions

import (
	"github.com/ci-analyser/ci-analyser/internal/list"

	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions/dialect"
)

// MaxPhrases is how many phrases a configuration can add.
const MaxPhrases = 200

// An Extension adds to the built-in knowledge, whose schema it shares. Its
// conditions and phrases are tried first.
type Extension struct {
	System System `yaml:"system"`
	// Kinds gives each kind the other names that commands know it by.
	Kinds map[string][]string `yaml:"kinds"`
	// Phrases are the lines of particular test suites and tools.
	Phrases []dialect.Phrase `yaml:"phrases"`
	// Telltales lists, by kind, the types and reasons that give that kind away.
	Telltales map[string][]string `yaml:"telltales"`
	// ControlPlaneOperators count towards ControlPlaneUpgradeable.
	ControlPlaneOperators []string  `yaml:"control_plane_operators"`
	Conditions            []Meaning `yaml:"conditions"`
}

// A System is what makes a hosted cluster. A change to it is suspect when one is unhealthy.
type System struct {
	Images []string `yaml:"images"` // by their last path element
	Kinds  []string `yaml:"kinds"`
	// Groups gives the API group of each kind whose name other projects use too.
	Groups map[string]string `yaml:"groups"`
}

// A Meaning says how to judge some conditions.
type Meaning struct {
	Kinds   []string `yaml:"kinds"`   // default: any
	Types   []string `yaml:"types"`   // names, or *Suffix
	Reasons []string `yaml:"reasons"` // default: any

	Healthy  string        `yaml:"healthy"`  // True, False or never; empty for no sign of health
	Early    time.Duration `yaml:"early"`    // until what age an unhealthy value is normal
	Optional bool          `yaml:"optional"` // Unknown means that the feature is not in use
	Stage    int           `yaml:"stage"`    // causes have lower stages than their effects
	SetBy    []string      `yaml:"set_by"`   // the images to suspect
	Copies   string        `yaml:"copies"`   // the HostedCluster condition that it is derived from
}

// Knowledge is what is known about conditions. It is safe for concurrent use.
type Knowledge struct {
	facts      Extension
	vocabulary *dialect.Vocabulary
}

//go:embed knowledge.yaml
var knowledgeYAML []byte

var builtIn = sync.OnceValue(func() (e Extension) {
	if err := yaml.Unmarshal(knowledgeYAML, &e); err != nil {
		panic(err)
	}
	return e
})

// NewKnowledge returns the built-in knowledge with more added.
func NewKnowledge(more Extension) (*Knowledge, error) {
	if err := more.check(); err != nil {
		return nil, fmt.Errorf("conditions: %w", err)
	}
	facts := builtIn()
	facts.System.Images = slices.Concat(facts.System.Images, more.System.Images)
	facts.System.Kinds = slices.Concat(facts.System.Kinds, more.System.Kinds)
	facts.System.Groups = maps.Clone(facts.System.Groups)
	maps.Copy(facts.System.Groups, more.System.Groups)
	facts.ControlPlaneOperators = slices.Concat(facts.ControlPlaneOperators, more.ControlPlaneOperators)
	facts.Conditions = slices.Concat(more.Conditions, facts.Conditions)
	facts.Phrases = slices.Concat(more.Phrases, facts.Phrases)
	facts.Kinds = mergeLists(facts.Kinds, more.Kinds)
	facts.Telltales = mergeLists(facts.Telltales, more.Telltales)

	// A configured entry's types and kinds become words to look for, too.
	var types []string
	for _, m := range facts.Conditions {
		types = append(types, list.Where(m.Types, func(t string) bool { return !strings.HasPrefix(t, "*") })...)
	}
	for _, m := range more.Conditions {
		for _, kind := range m.Kinds {
			if !list.ContainsFold(slices.Collect(maps.Keys(facts.Kinds)), kind) {
				facts.Kinds[kind] = nil
			}
		}
	}
	k := &Knowledge{facts: facts}
	var err error
	k.vocabulary, err = dialect.NewVocabulary(facts.Kinds, types, facts.Phrases, func(conditionType, status string) bool {
		return k.isUnhealthy(hostedCluster, Observation{Type: conditionType, Status: status})
	})
	if err != nil {
		return nil, fmt.Errorf("conditions: %w", err)
	}
	return k, nil
}

func (e Extension) check() error {
	if len(e.Phrases) > MaxPhrases {
		return fmt.Errorf("there are %d phrases, and at most %d are allowed", len(e.Phrases), MaxPhrases)
	}
	for i, m := range e.Conditions {
		switch {
		case len(m.Types) == 0:
			return fmt.Errorf("entry %d has no types", i+1)
		case !list.ContainsFold([]string{"", "True", "False", "never"}, m.Healthy):
			return fmt.Errorf("%s: healthy is %q, but must be True, False or never", m.Types[0], m.Healthy)
		case m.Early < 0 || m.Stage < 0:
			return fmt.Errorf("%s: early and stage cannot be negative", m.Types[0])
		}
	}
	return nil
}

// mergeLists returns a new map with the lists of both.
func mergeLists(a, b map[string][]string) map[string][]string {
	merged := maps.Clone(a)
	for name, list := range b {
		merged[name] = slices.Concat(merged[name], list)
	}
	return merged
}

// System returns what makes a hosted cluster. The caller must not change it.
func (k *Knowledge) System() System { return k.facts.System }

// meaning returns the first entry that fits o; the zero Meaning is neutral.
func (k *Knowledge) meaning(kind string, o Observation) Meaning {
	for _, m := range k.facts.Conditions {
		if allows(m.Kinds, kind) && allows(m.Reasons, o.Reason) && slices.ContainsFunc(m.Types, o.isOfType) {
			return m
		}
	}
	return Meaning{}
}

// allows reports whether a value is in a list, or the list is empty and so allows any.
func allows(values []string, value string) bool {
	return len(values) == 0 || list.ContainsFold(values, value)
}

func (k *Knowledge) isUnhealthy(kind string, o Observation) bool {
	return k.meaning(kind, o).health(o.Status) == Unhealthy
}

func (o Observation) isOfType(pattern string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(o.Type, suffix)
	}
	return strings.EqualFold(o.Type, pattern)
}

// health judges a status by polarity alone.
func (m Meaning) health(status string) Health {
	switch {
	case m.Healthy == "", m.Optional && status == "Unknown":
		return Neutral
	case strings.EqualFold(m.Healthy, status):
		return Healthy
	}
	return Unhealthy
}

// kindOf returns t's kind, going by telltales if the text gave none.
func (k *Knowledge) kindOf(t Timeline) string {
	if t.Kind != "" {
		return t.Kind
	}
	for _, kind := range slices.Sorted(maps.Keys(k.facts.Telltales)) {
		signs := k.facts.Telltales[kind]
		isSign := func(o Observation) bool { return slices.Contains(signs, o.Type) || slices.Contains(signs, o.Reason) }
		if slices.ContainsFunc(t.Observations, isSign) {
			return kind
		}
	}
	return ""
}
