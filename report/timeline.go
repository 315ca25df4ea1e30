package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// How much of the timelines an analysis shows. [Timelines] shows all.
const (
	maxResources   = 3
	maxLanes       = 8
	maxTransitions = 4
	maxMessage     = 300
)

// Timelines lists every observation of every resource.
func Timelines(a *analyser.Analysis) Document {
	d := Document{title: "Condition timelines"}
	if len(a.Timelines) == 0 {
		d.add("", Say("No condition with a stated status was found."))
	}
	d.add("Findings", findings(a)...)
	for _, t := range a.Timelines {
		var observations list
		for _, o := range t.Observations {
			entry := item{Tone: toneOf(o), Line: Say("%s%s%s", strong(o.String()), when(o), remark(o))}
			entry.Below = []block{excerpt{Source: fileLink(a, o.Path, o.Line), Text: inert.Line(o.Message, maxMessage)}}
			observations = append(observations, entry)
		}
		d.add(resource(t), chart{lanesOf(a, t)}, observations)
	}
	d.add("Not seen", gaps(a)...)
	return d
}

func resource(t conditions.Timeline) string {
	return cmp.Or(strings.TrimSpace(t.Kind+" "+t.Name), "An unnamed resource")
}

// lanes is one resource's conditions, a lane for each type, beside a passing build's.
type lanes struct {
	analysis *analyser.Analysis
	Title    string
	lanes    []lane
	more     int
	compared bool
}

type lane struct {
	kind          string
	seen, healthy []conditions.Observation
}

// lanesOf puts the news first, then whatever moved.
func lanesOf(a *analyser.Analysis, t conditions.Timeline) lanes {
	var types []string
	eventful := slices.DeleteFunc(slices.Clone(t.Observations), func(o conditions.Observation) bool { return toneOf(o) != bad && toneOf(o) != caution })
	for _, o := range slices.Concat(t.News(), eventful, t.Observations) {
		if !slices.Contains(types, o.Type) {
			types = append(types, o.Type)
		}
	}
	l := lanes{analysis: a, Title: resource(t), more: max(0, len(types)-maxLanes), compared: len(t.Healthy) > 0}
	for _, kind := range types[:len(types)-l.more] {
		other := func(o conditions.Observation) bool { return o.Type != kind }
		l.lanes = append(l.lanes, lane{kind, slices.DeleteFunc(slices.Clone(t.Observations), other), slices.DeleteFunc(slices.Clone(t.Healthy), other)})
	}
	return l
}

// timelines shows the resources that ended badly or, if none did, the first hosted cluster.
func timelines(a *analyser.Analysis) []block {
	var blocks []block
	for _, t := range a.Timelines {
		named := a.Failure != nil && t.Name != "" && slices.ContainsFunc(a.Failure.Lines, func(l failure.Line) bool { return strings.Contains(l.Text, t.Name) })
		if len(blocks) < maxResources && (len(t.Faults()) > 0 || named && len(t.News()) > 0 || len(blocks) == 0 && t.Hosted()) {
			blocks = append(blocks, lanesOf(a, t))
		}
	}
	if rest := len(a.Timelines) - len(blocks); rest > 0 && a.Failure != nil {
		blocks = append(blocks, Line{toned(faint, "Not shown: "+prose.Count(rest, "resource")+" with conditions, which the timeline command lists.")})
	}
	return blocks
}

func toneOf(o conditions.Observation) tone {
	switch {
	case o.Health == conditions.Healthy:
		return good
	case o.Health == conditions.Unhealthy && o.Final && !o.Usual:
		return bad
	case o.Health == conditions.Unhealthy, o.Health == conditions.Starting:
		return caution
	}
	return plain
}

func remark(o conditions.Observation) Span {
	switch {
	case toneOf(o) == bad && o.Closing:
		return toned(bad, " (still unhealthy at the end)")
	case toneOf(o) == bad:
		return toned(bad, " (unhealthy when last seen)")
	case o.Health == conditions.Starting:
		return toned(faint, " (normal at that age)")
	case o.Health == conditions.Unhealthy && o.Usual:
		return toned(faint, " (as in a passing build)")
	}
	return Span{}
}

// when prefers the cluster's age to the clock.
func when(o conditions.Observation) string {
	switch {
	case o.Age != nil && o.LastAge != nil && o.LastAge.String() != o.Age.String():
		return " from " + o.Age.String() + " to " + o.LastAge.String()
	case o.Age != nil:
		return " at " + o.Age.String()
	case !o.Time.IsZero():
		return " at " + o.Time.UTC().Format(time.TimeOnly)
	}
	return ""
}

// course tells a lane's last transitions. Those of the subject link to their lines.
func (l lanes) course(observations []conditions.Observation, subject bool) Line {
	if len(observations) == 0 {
		return Line{toned(faint, "not seen")}
	}
	var steps []Line
	if len(observations) > maxTransitions {
		steps, observations = []Line{Say("…")}, observations[len(observations)-maxTransitions:]
	}
	for _, o := range observations {
		state := Span{Text: inert.Line(strings.TrimPrefix(o.String(), o.Type+"="), 60)}
		step := Line{state, {Text: when(o)}}
		if subject {
			step = Line{Link(state.Text, l.analysis.Link(o.Path, o.Line)), step[1], remark(o)}
		}
		steps = append(steps, step)
	}
	return join(steps, " → ")
}

func (l lane) tone() tone { return toneOf(l.seen[len(l.seen)-1]) }

// Table returns the lanes as rows.
func (l lanes) Table() table {
	tb := table{Head: []string{"Condition", "This build"}}
	if l.compared {
		tb.Head = append(tb.Head, "A passing build")
	}
	for _, lane := range l.lanes {
		name := Line{toned(lane.tone(), lane.tone().Mark()+" "), Code(lane.kind)}
		tb.Rows = append(tb.Rows, []Line{name, l.course(lane.seen, true), l.course(lane.healthy, false)}[:len(tb.Head)])
	}
	return tb
}

// Heading names the resource, and counts what is left out.
func (l lanes) Heading() Line {
	if l.more > 0 {
		return Line{Code(l.Title), toned(faint, " (and "+prose.Count(l.more, "more condition")+")")}
	}
	return Line{Code(l.Title)}
}

func (l lanes) text(t *terminal) {
	l.Heading().text(t)
	var items list
	for _, lane := range l.lanes {
		entry := item{Tone: lane.tone(), Line: Say("%s %s", strong(lane.kind), l.course(lane.seen, true))}
		if len(lane.healthy) > 0 {
			entry.Below = []block{Line{toned(faint, "passing build: "+l.course(lane.healthy, false).String())}}
		}
		items = append(items, entry)
	}
	items.text(t)
}

func (l lanes) markdown(b *strings.Builder) {
	b.WriteString(blocksMarkdown([]block{l.Heading(), l.Table()}) + "\n")
}

// A chart is lanes as a picture alone, which only HTML can show.
type chart struct{ Lanes lanes }

func (chart) text(*terminal)            {}
func (chart) markdown(*strings.Builder) {}
