package failure

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

//go:embed rules.yaml
var builtIn []byte

// An Extension adds to the embedded rules, which have the same form.
//
// A pattern matches whole words anywhere in a line, in any letter case. In it,
// "*" is any text, a leading "^" is the start of the line and a trailing "$" its end.
type Extension struct {
	// Infrastructure is tried in order, before the embedded entries.
	Infrastructure []Outage `yaml:"infrastructure,omitempty"`
	// Noise is never listed.
	Noise []string `yaml:"noise,omitempty"`
	// Harmless lines say that the run goes on: warnings and retries.
	Harmless []string `yaml:"harmless,omitempty"`
	// Crashes end a run, whatever else has failed.
	Crashes []string `yaml:"crashes,omitempty"`
	// Errors are lines that their program declared to be errors.
	Errors []string `yaml:"errors,omitempty"`
	// Trouble is wording that makes a line suspicious.
	Trouble []string `yaml:"trouble,omitempty"`
	// Causes say why something failed, and rank a line up.
	Causes []string `yaml:"causes,omitempty"`
	// Symptoms only say that something failed, and rank a line down. A cause
	// that lies within a symptom's match is not one.
	Symptoms []string `yaml:"symptoms,omitempty"`
	// Assertions are suspicious inside a failed test.
	Assertions []string `yaml:"assertions,omitempty"`
	// Recoveries say that a wait has ended well.
	Recoveries []string `yaml:"recoveries,omitempty"`
	// Teardown matches the names of steps that tidy up, for when their phase is not known.
	Teardown []string `yaml:"teardown,omitempty"`
}

// An Outage is one way in which infrastructure fails.
type Outage struct {
	Kind string `yaml:"kind"`
	// Check tells the reader what to look at.
	Check string `yaml:"check"`
	// A line shows the outage if it fits one of Match, one of With if there are
	// any, and none of Unless.
	Match  []string `yaml:"match,omitempty"`
	With   []string `yaml:"with,omitempty"`
	Unless []string `yaml:"unless,omitempty"`
	// Operator is like Match, but only for what ci-operator itself reports. From
	// a step, the same words are about the cluster under test.
	Operator []string `yaml:"operator,omitempty"`
	// Reasons are last elements of ci-operator's reason for failing the job.
	Reasons []string `yaml:"reasons,omitempty"`
}

// Rules read builds. They are safe for concurrent use.
type Rules struct {
	noise, harmless, crashes, errors, trouble phrases
	causes, symptoms, assertions, recoveries  phrases
	teardown                                  phrases

	outages  []outage
	literals []string
	sieve    *logs.Prefilter // for logs inside other files
}

type outage struct {
	kind, check                   string
	reasons                       []string
	match, with, unless, operator phrases
}

// troubleLiterals bring suspicious lines out of the middle of a log. The end of
// a log and the surroundings of a failure are kept whatever they say.
var troubleLiterals = []string{
	"fail", "error", "fatal", "panic", "timed out", "unable to", "could not", "cannot ",
	"denied", "refused", "BackOff", "xceeded", "xception", "OOMKill", "no such ", "t found",
}

// NewRules returns the embedded rules with more added.
func NewRules(more Extension) (*Rules, error) {
	var base Extension
	if err := yaml.Unmarshal(builtIn, &base); err != nil {
		return nil, fmt.Errorf("embedded failure rules: %w", err)
	}
	var faults []error
	compile := func(lists ...[]string) (compiled phrases) {
		for _, pattern := range slices.Concat(lists...) {
			p, err := compilePhrase(pattern)
			compiled, faults = append(compiled, p), append(faults, err)
		}
		return compiled
	}
	r := &Rules{
		noise:      compile(more.Noise, base.Noise),
		harmless:   compile(more.Harmless, base.Harmless),
		crashes:    compile(more.Crashes, base.Crashes),
		errors:     compile(more.Errors, base.Errors),
		trouble:    compile(more.Trouble, base.Trouble),
		causes:     compile(more.Causes, base.Causes),
		symptoms:   compile(more.Symptoms, base.Symptoms),
		assertions: compile(more.Assertions, base.Assertions),
		recoveries: compile(more.Recoveries, base.Recoveries),
		teardown:   compile(more.Teardown, base.Teardown),
		literals:   slices.Concat(troubleLiterals, runnerLiterals, operatorLiterals, more.literals()),
	}
	for i, o := range slices.Concat(more.Infrastructure, base.Infrastructure) {
		if o.Kind == "" || o.Check == "" || len(o.Match)+len(o.Operator)+len(o.Reasons) == 0 {
			faults = append(faults, fmt.Errorf("infrastructure entry %d needs a kind, a check and something to match", i+1))
		}
		r.outages = append(r.outages, outage{o.Kind, o.Check, o.Reasons, compile(o.Match), compile(o.With), compile(o.Unless), compile(o.Operator)})
	}
	if err := errors.Join(faults...); err != nil {
		return nil, fmt.Errorf("failure rules: %w", err)
	}
	r.sieve = logs.NewPrefilter(r.literals)
	return r, nil
}

// literals returns the longest fixed part of each pattern that makes a line
// suspicious, so that such a line is heard anywhere in a log.
func (e Extension) literals() (literals []string) {
	patterns := slices.Concat(e.Crashes, e.Errors, e.Trouble, e.Causes)
	for _, o := range e.Infrastructure {
		patterns = append(patterns, o.Match...)
	}
	for _, pattern := range patterns {
		parts := strings.Split(strings.Trim(pattern, "^$"), "*")
		if longest := slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }); len(longest) >= 4 {
			literals = append(literals, longest)
		}
	}
	return literals
}

// Literals returns what a [Log] needs to hear, for [logs.NewPrefilter].
func (r *Rules) Literals() []string { return slices.Clone(r.literals) }

// outageIn returns the outage that a line in lower case shows, or nil.
func (r *Rules) outageIn(lower string, fromOperator bool) *outage {
	for i := range r.outages {
		o := &r.outages[i]
		if (o.match.in(lower) && (len(o.with) == 0 || o.with.in(lower)) || fromOperator && o.operator.in(lower)) && !o.unless.in(lower) {
			return o
		}
	}
	return nil
}

// outageFor returns the outage that ci-operator's reason stands for, or nil.
func (r *Rules) outageFor(reason string) *outage {
	if i := slices.IndexFunc(r.outages, func(o outage) bool { return slices.Contains(o.reasons, reason) }); i >= 0 {
		return &r.outages[i]
	}
	return nil
}
