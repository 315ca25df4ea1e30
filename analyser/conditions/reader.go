package conditions

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ci-analyser/ci-analyser/analyser/conditions/dialect"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

const (
	// MaxResources is how many resources are kept of one file. Past it, healthy
	// ones go first and hosted clusters last.
	MaxResources = 500
	// MaxMessage is how many bytes of a message are kept.
	MaxMessage = 1000
	// unnamedReach is how many lines apart conditions without a name can be, and
	// still be taken for those of one resource.
	unnamedReach = 200
)

// Literals returns what a [Reader] must hear, for [logs.NewPrefilter].
func Literals() []string { return dialect.Literals() }

// A Reader gathers the timelines in one file of any kind. It is a [logs.Handler].
type Reader struct {
	path      string
	parser    *dialect.Parser
	timelines []*Timeline
	current   map[identity]*entry
	truncated bool
}

type identity struct{ kind, namespace, name string }

type entry struct {
	*Timeline
	lastLine int
}

// NewReader returns a reader whose observations cite path.
func NewReader(path string) *Reader {
	r := &Reader{path: path, current: map[identity]*entry{}}
	r.parser = dialect.NewParser(vocabulary(), r.record)
	return r
}

// HandleLine reads a line, and reports whether it needs the next one too.
func (r *Reader) HandleLine(line logs.Line) bool { return r.parser.HandleLine(line) }

// Close returns the file's timelines. Truncated is set if [MaxResources] or
// [MaxObservations] cost more than resources that were healthy throughout.
func (r *Reader) Close() (timelines []Timeline, truncated bool) {
	r.parser.Flush()
	for _, t := range r.timelines {
		timelines = append(timelines, *t)
	}
	return Merge(timelines), r.truncated
}

func (r *Reader) record(s dialect.Sighting) {
	t := r.timelineOf(s)
	t.Created = cmp.Or(t.Created, s.Created)
	if s.Release.Image != "" && (s.Type == "Progressing" || t.Release.Image == "") {
		t.Release = Release(s.Release)
	}
	o := Observation{
		Type: s.Type, Status: s.Status, Reason: s.Reason, Message: s.Message, Path: r.path, Line: s.Line,
		Time: cmp.Or(s.Since, s.Seen), Closing: s.Closing,
	}
	if !s.Seen.Before(s.Since) {
		o.LastSeen = s.Seen
	}
	if s.Waited != nil {
		o.Age = new(Age(*s.Waited))
		o.LastAge = o.Age
	}
	if len(o.Message) > MaxMessage {
		o.Message = strings.ToValidUTF8(o.Message[:MaxMessage], "")
	}
	r.truncated = t.add(o) || r.truncated
}

func (r *Reader) timelineOf(s dialect.Sighting) *Timeline {
	e := r.current[identity{s.Kind, s.Namespace, s.Name}]
	if e == nil || s.Name == "" && s.Line > e.lastLine+unnamedReach {
		if len(r.timelines) == MaxResources {
			r.evict()
		}
		id := identity{strings.Clone(s.Kind), strings.Clone(s.Namespace), strings.Clone(s.Name)}
		e = &entry{Timeline: &Timeline{Kind: id.kind, Namespace: id.namespace, Name: id.name}}
		r.current[id], r.timelines = e, append(r.timelines, e.Timeline)
	}
	e.lastLine = s.Line
	return e.Timeline
}

// evict drops the fifth of the resources that matter least, oldest first.
func (r *Reader) evict() {
	k, worth := Knowledge{builtIn().Extension}, map[*Timeline]int{}
	for _, t := range r.timelines {
		kind := k.kindOf(*t)
		if slices.ContainsFunc(t.Observations, func(o Observation) bool { return k.meaning(kind, o).health(o.Status) == Unhealthy }) {
			worth[t] += 2
		}
		if (Timeline{Kind: kind}).Hosted() {
			worth[t]++
		}
	}
	byWorth := slices.SortedStableFunc(slices.Values(r.timelines), func(a, b *Timeline) int { return worth[a] - worth[b] })
	for _, t := range byWorth[:MaxResources/5] {
		r.truncated, worth[t] = r.truncated || worth[t] > 1, -1
	}
	maps.DeleteFunc(r.current, func(_ identity, e *entry) bool { return worth[e.Timeline] < 0 })
	r.timelines = slices.DeleteFunc(r.timelines, func(t *Timeline) bool { return worth[t] < 0 })
}

// vocabulary is the part of the built-in knowledge that reading needs.
var vocabulary = sync.OnceValue(func() dialect.Vocabulary {
	k := Knowledge{builtIn().Extension}
	v := dialect.Vocabulary{
		Kinds: map[string]string{},
		Types: map[string]string{},
		Unhealthy: func(conditionType, status string) bool {
			return k.meaning(hostedCluster, Observation{Type: conditionType}).health(status) == Unhealthy
		},
	}
	for kind, aliases := range builtIn().Kinds {
		for _, alias := range append([]string{kind, kind + "s"}, aliases...) {
			v.Kinds[strings.ToLower(alias)] = kind
		}
	}
	for _, m := range k.facts.Conditions {
		for _, name := range m.Types {
			v.Types[strings.ToLower(name)] = name
		}
	}
	return v
})
