package conditions

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions/dialect"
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

// Literals returns the literals of the lines that a [Reader] must be given, for [logs.NewPrefilter].
func (k *Knowledge) Literals() []string { return k.vocabulary.Literals() }

// A Reader gathers the timelines in one file of any kind. It is a [logs.Handler].
type Reader struct {
	knowledge *Knowledge
	path      string
	parser    *dialect.Parser
	timelines []*Timeline
	current   map[identity]*currentTimeline
	truncated bool
}

type identity struct{ kind, namespace, name string }

// A currentTimeline is the timeline that a resource's next condition goes to.
type currentTimeline struct {
	*Timeline
	lastLine int
}

// NewReader returns a reader whose observations cite path.
func (k *Knowledge) NewReader(path string) *Reader {
	r := &Reader{knowledge: k, path: path, current: map[identity]*currentTimeline{}}
	r.parser = dialect.NewParser(k.vocabulary, r.record)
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

func (r *Reader) record(c dialect.Condition) {
	t := r.timelineOf(c)
	t.Created = cmp.Or(t.Created, c.Created)
	if c.Release != nil && (c.Type == "Progressing" || t.Release.Image == "") {
		t.Release = Release(*c.Release)
	}
	o := Observation{
		Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message, Path: r.path, Line: c.Line,
		Time: cmp.Or(c.Since, c.Seen), Closing: c.Closing,
	}
	if !c.Seen.Before(c.Since) {
		o.LastSeen = c.Seen
	}
	if c.Waited != nil {
		o.Age = new(Age(*c.Waited))
		o.LastAge = o.Age
	}
	if len(o.Message) > MaxMessage {
		o.Message = strings.ToValidUTF8(o.Message[:MaxMessage], "")
	}
	r.truncated = t.add(o) || r.truncated
}

func (r *Reader) timelineOf(c dialect.Condition) *Timeline {
	e := r.current[identity{c.Kind, c.Namespace, c.Name}]
	if e == nil || c.Name == "" && c.Line > e.lastLine+unnamedReach {
		if len(r.timelines) == MaxResources {
			r.evict()
		}
		id := identity{strings.Clone(c.Kind), strings.Clone(c.Namespace), strings.Clone(c.Name)}
		e = &currentTimeline{Timeline: &Timeline{Kind: id.kind, Namespace: id.namespace, Name: id.name}}
		r.current[id] = e
		r.timelines = append(r.timelines, e.Timeline)
	}
	e.lastLine = c.Line
	return e.Timeline
}

// evict drops the fifth of the resources that matter least, oldest first.
func (r *Reader) evict() {
	const hostedWorth, unhealthyWorth = 1, 2
	worth := map[*Timeline]int{}
	for _, t := range r.timelines {
		kind := r.knowledge.kindOf(*t)
		if slices.ContainsFunc(t.Observations, func(o Observation) bool { return r.knowledge.isUnhealthy(kind, o) }) {
			worth[t] += unhealthyWorth
		}
		if (Timeline{Kind: kind}).Hosted() {
			worth[t] += hostedWorth
		}
	}
	byWorth := slices.SortedStableFunc(slices.Values(r.timelines), func(a, b *Timeline) int { return worth[a] - worth[b] })
	evicted := byWorth[:MaxResources/5]
	r.truncated = r.truncated || worth[evicted[len(evicted)-1]] >= unhealthyWorth
	maps.DeleteFunc(r.current, func(_ identity, e *currentTimeline) bool { return slices.Contains(evicted, e.Timeline) })
	r.timelines = slices.DeleteFunc(r.timelines, func(t *Timeline) bool { return slices.Contains(evicted, t) })
}
