package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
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
		var observations bullets
		for _, o := range t.Observations {
			entry := item{Tone: toneOf(o), Line: Say("%s%s%s", strong(o.String()), when(o), healthNote(o))}
			entry.Below = []block{excerpt{Source: fileLink(a, o.Path, o.Line), Text: quoted(o.Message, maxMessage).Text}}
			observations = append(observations, entry)
		}
		d.add(resourceName(t), chart{lanesOf(a, t)}, observations)
	}
	d.add("Not seen", gaps(a)...)
	return d
}

func resourceName(t conditions.Timeline) string {
	return cmp.Or(strings.TrimSpace(t.Kind+" "+t.Name), "An unnamed resource")
}

// lanes is one resource's conditions, a lane for each type, beside a passing build's.
type lanes struct {
	analysis *analyser.Analysis
	title    string
	lanes    []lane
	// leftOut counts the types past maxLanes.
	leftOut int
	// compared says that a passing build saw a comparable resource.
	compared bool
}

// A lane is the observations of one type of condition: this build's, and a passing build's.
type lane struct {
	conditionType string
	seen, healthy []conditions.Observation
}

// lanesOf puts first the conditions that ended unhealthy, and then those that were so for a while.
// Beside any of those, it leaves out the conditions that say nothing about health.
func lanesOf(a *analyser.Analysis, t conditions.Timeline) lanes {
	unhealthy := list.Where(t.Observations, func(o conditions.Observation) bool { return toneOf(o) == bad || toneOf(o) == caution })
	rest := t.Observations
	if len(unhealthy) > 0 {
		rest = list.Where(rest, func(o conditions.Observation) bool { return toneOf(o) != plain })
	}
	inOrder := slices.Concat(t.News(), unhealthy, rest)
	types := list.Unique(list.Map(inOrder, func(o conditions.Observation) string { return o.Type }))
	l := lanes{analysis: a, title: resourceName(t), leftOut: max(0, len(types)-maxLanes), compared: len(t.Healthy) > 0}
	for _, conditionType := range list.First(types, maxLanes) {
		l.lanes = append(l.lanes, lane{conditionType, ofType(t.Observations, conditionType), ofType(t.Healthy, conditionType)})
	}
	return l
}

func ofType(observations []conditions.Observation, conditionType string) []conditions.Observation {
	return list.Where(observations, func(o conditions.Observation) bool { return o.Type == conditionType })
}

// timelines shows the resources that ended badly, and a hosted cluster if that comes before them.
func timelines(a *analyser.Analysis) []block {
	var blocks []block
	for _, t := range a.Timelines {
		endedBadly := len(t.Faults()) > 0 || len(t.News()) > 0 && isInKeyLines(a.Failure, t.Name)
		isFirstCluster := len(blocks) == 0 && t.Hosted()
		if len(blocks) < maxResources && (endedBadly || isFirstCluster) {
			blocks = append(blocks, lanesOf(a, t))
		}
	}
	if rest := len(a.Timelines) - len(blocks); rest > 0 && a.Failure != nil {
		blocks = append(blocks, Line{toned(faint, "Not shown: "+prose.Count(rest, "resource")+" with conditions, which the timeline command lists.")})
	}
	return blocks
}

func isInKeyLines(f *failure.Failure, name string) bool {
	return f != nil && name != "" && slices.ContainsFunc(f.Lines, func(l failure.Line) bool { return strings.Contains(l.Text, name) })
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

// healthNote says in words what an unhealthy observation means.
func healthNote(o conditions.Observation) Span {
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

// when says at what age of the resource a state was seen or, if that is not known, at what time.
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

// transitions returns the last few observations as "False at 14s → True at 5m20s".
// Those of the analysed build link to their lines.
func (l lanes) transitions(observations []conditions.Observation, ofThisBuild bool) Line {
	const maxState = 60
	if len(observations) == 0 {
		return Line{toned(faint, "not seen")}
	}
	var steps []Line
	if skip := len(observations) - maxTransitions; skip > 0 {
		steps = append(steps, Say("…"))
		observations = observations[skip:]
	}
	for _, o := range observations {
		state := Span{Text: inert.Line(strings.TrimPrefix(o.String(), o.Type+"="), maxState)}
		if ofThisBuild {
			steps = append(steps, Line{state.linkedTo(l.analysis.Link(o.Path, o.Line)), {Text: when(o)}, healthNote(o)})
		} else {
			steps = append(steps, Line{state, {Text: when(o)}})
		}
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
		name := Line{toned(lane.tone(), lane.tone().Mark()+" "), Code(lane.conditionType)}
		row := []Line{name, l.transitions(lane.seen, true)}
		if l.compared {
			row = append(row, l.transitions(lane.healthy, false))
		}
		tb.Rows = append(tb.Rows, row)
	}
	return tb
}

// Heading names the resource, and counts what is left out.
func (l lanes) Heading() Line {
	if l.leftOut > 0 {
		return Line{Code(l.title), toned(faint, " (and "+prose.Count(l.leftOut, "more condition")+")")}
	}
	return Line{Code(l.title)}
}

func (l lanes) text(t *terminal) {
	l.Heading().text(t)
	var items bullets
	for _, lane := range l.lanes {
		entry := item{Tone: lane.tone(), Line: Say("%s %s", strong(lane.conditionType), l.transitions(lane.seen, true))}
		if len(lane.healthy) > 0 {
			entry.Below = []block{Line{toned(faint, "passing build: "+l.transitions(lane.healthy, false).String())}}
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
