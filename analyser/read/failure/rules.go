package failure

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

//go:embed rules.yaml
var builtIn []byte

// An Extension adds to the embedded rules, which have the same form. Each string
// in a list is a [Pattern].
type Extension struct {
	// Infrastructure is tried in order, before the embedded entries.
	Infrastructure []Outage `yaml:"infrastructure,omitempty"`
	// Noise is never a key line.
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
	// Symptoms say what went wrong but not why, and rank a line down. A cause
	// that lies within a symptom's match is not one.
	Symptoms []string `yaml:"symptoms,omitempty"`
	// Timeouts are the symptoms that say that time ran out.
	Timeouts []string `yaml:"timeouts,omitempty"`
	// Waits say what a program is waiting for.
	Waits []string `yaml:"waits,omitempty"`
	// Summaries only repeat that something else failed, as "BUILD FAILED" does.
	Summaries []string `yaml:"summaries,omitempty"`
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
	// ServerError also asks that the line reports an HTTP status of 429 or 5xx.
	ServerError bool `yaml:"server_error,omitempty"`
	// PublicHost also asks that the line names a public host, such as "get.example.com".
	PublicHost bool `yaml:"public_host,omitempty"`
	// NotInAssertion leaves out a test's failure message, which is about the product under test.
	NotInAssertion bool `yaml:"not_in_assertion,omitempty"`
	// Operator is like Match, but only for what Prow or ci-operator itself reports.
	// From a step, the same words are about the cluster under test.
	Operator []string `yaml:"operator,omitempty"`
	// Reasons are last elements of ci-operator's reason for failing the job.
	Reasons []string `yaml:"reasons,omitempty"`
}

// An OutageKind is what reports say about an [Outage].
type OutageKind struct{ Kind, Check string }

// Rules read builds. They are safe for concurrent use.
type Rules struct {
	noise, harmless, crashes, errors, trouble, causes patterns
	symptoms, timeouts, waits, summaries              patterns
	assertions, recoveries, teardown                  patterns

	outages   []outage
	literals  []string
	prefilter *logs.Prefilter // for logs inside other files
}

// An outage is an [Outage] with its patterns compiled.
type outage struct {
	Outage
	match, with, unless, operator patterns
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
	var errs []error
	compile := func(lists ...[]string) (compiled patterns) {
		for _, source := range slices.Concat(lists...) {
			p, err := CompilePattern(source)
			compiled = append(compiled, p)
			errs = append(errs, err)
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
		timeouts:   compile(more.Timeouts, base.Timeouts),
		waits:      compile(more.Waits, base.Waits),
		summaries:  compile(more.Summaries, base.Summaries),
		assertions: compile(more.Assertions, base.Assertions),
		recoveries: compile(more.Recoveries, base.Recoveries),
		teardown:   compile(more.Teardown, base.Teardown),
		literals:   slices.Concat(troubleLiterals, sectionLiterals, runnerLiterals, operatorLiterals, more.literals()),
	}
	for i, o := range slices.Concat(more.Infrastructure, base.Infrastructure) {
		if o.Kind == "" || o.Check == "" || len(o.Match)+len(o.Operator)+len(o.Reasons) == 0 {
			errs = append(errs, fmt.Errorf("infrastructure entry %d needs a kind, a check and something to match", i+1))
		}
		r.outages = append(r.outages, outage{o, compile(o.Match), compile(o.With), compile(o.Unless), compile(o.Operator)})
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("failure rules: %w", err)
	}
	r.prefilter = logs.NewPrefilter(r.literals)
	return r, nil
}

// literals returns the longest fixed part of each pattern that makes a line
// suspicious, so that such a line is found anywhere in a log.
func (e Extension) literals() (literals []string) {
	sources := slices.Concat(e.Crashes, e.Errors, e.Trouble, e.Causes, e.Timeouts)
	for _, o := range e.Infrastructure {
		sources = append(sources, o.Match...)
	}
	for _, source := range sources {
		parts := strings.Split(strings.Trim(source, "^$"), "*")
		if longest := slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }); len(longest) >= 4 {
			literals = append(literals, longest)
		}
	}
	return literals
}

// Literals returns the strings that mark the lines which a [Log] needs, for [logs.NewPrefilter].
func (r *Rules) Literals() []string { return slices.Clone(r.literals) }

// serverError is an HTTP status of 429 or 5xx, by its number or by its name.
var serverError = regexp.MustCompile(`(?:status|code|error|http\S*|response|returned|answered)\W{1,4}(?:50[0-4]|429)\b|` +
	`too many requests|internal server error|bad gateway|service unavailable|gateway time-?out`)

// publicHost is a host name of two or three labels, with no port. What a job
// deploys has a longer name, such as "api.ci-x7k2p.example.com", or a local one.
var publicHost = regexp.MustCompile(`(?:://|(?:lookup|host:?|resolve|enotfound|connect\w* to) ['"]?)(?:[a-z0-9-]+\.){1,2}(?:com|org|net|io|dev|sh|co|app|cloud)(?::443)?(?:$|[^\w.:-]|:\D)`)

// outageIn returns the outage that a statement shows, or the zero value.
func (r *Rules) outageIn(s *statement, fromOperator bool) OutageKind {
	for i := range r.outages {
		o := &r.outages[i]
		shown := o.isShownBy(s) || fromOperator && o.operator.match(s.search)
		if shown && !o.unless.match(s.search) {
			return OutageKind{o.Kind, o.Check}
		}
	}
	return OutageKind{}
}

func (o *outage) isShownBy(s *statement) bool {
	if !o.match.match(s.search) || o.NotInAssertion && s.isAssertion() {
		return false
	}
	if o.ServerError && !serverError.MatchString(s.search.lower) {
		return false
	}
	if o.PublicHost && !publicHost.MatchString(s.search.lower) {
		return false
	}
	return len(o.with) == 0 || o.with.match(s.search)
}

// statedOutage returns the outage that ci-operator's reason stands for, unless a key line rules it out.
func (r *Rules) statedOutage(reason string, lines []Line) OutageKind {
	for _, o := range r.outages {
		rulesOut := func(line Line) bool { return o.unless.match(newSearchText(line.Text)) }
		if slices.Contains(o.Reasons, reason) && !slices.ContainsFunc(lines, rulesOut) {
			return OutageKind{o.Kind, o.Check}
		}
	}
	return OutageKind{}
}
