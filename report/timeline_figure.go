package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/internal/inert"
)

// The layout of a timeline's figure, in pixels: names on the left, and bars on an axis of the resource's age.
const (
	axisLeft       = 270
	axisRight      = figureWidth - 24
	barHeight      = 20
	leastBarWidth  = 20
	laneGap        = 10
	characterWidth = 7
	// maxLaneName is how many characters of a condition's type fit left of the axis.
	maxLaneName = 26
)

// An ageAxis runs from a resource's creation to this age.
type ageAxis time.Duration

func (axis ageAxis) x(age conditions.Age) float64 {
	return axisLeft + (axisRight-axisLeft)*float64(max(0, age))/float64(axis)
}

// Figure draws each condition over the resource's age, above a passing build's.
// A bar covers only what was observed. It returns nil if no age is known.
func (l lanes) Figure() *figure {
	axis := l.axis()
	if axis == 0 {
		return nil
	}
	f := &figure{
		Label:  "Conditions of " + l.title + " over its age",
		Key:    "✓ healthy, ~ unhealthy for a while or as usual, ✗ unhealthy at the end; a gap was not observed",
		Height: 24,
	}
	for _, lane := range l.lanes {
		f.draw(shape{Y: f.Height + barHeight/2, Class: "name", Text: inert.Line(lane.conditionType, maxLaneName), Tip: lane.conditionType})
		f.addBars(axis, "this build", lane.seen)
		if l.compared {
			f.addBars(axis, "passing", lane.healthy)
		}
		f.Height += laneGap
	}
	for age := time.Duration(0); age <= time.Duration(axis); age += axis.tick() {
		f.draw(shape{X: axis.x(conditions.Age(age)), Y: 8, Class: "middle faint", Text: fmt.Sprintf("%.0f min", age.Minutes())})
	}
	return f
}

// axis reaches the greatest age that was observed, and at least a minute. It is 0 if no age was.
func (l lanes) axis() ageAxis {
	var oldest time.Duration
	for _, lane := range l.lanes {
		for _, o := range slices.Concat(lane.seen, lane.healthy) {
			if age := cmp.Or(o.LastAge, o.Age); age != nil {
				oldest = max(oldest, time.Duration(*age), time.Minute)
			}
		}
	}
	return ageAxis(oldest)
}

// tick returns a round distance between labels, such that there are about six.
func (axis ageAxis) tick() time.Duration {
	tick := (time.Duration(axis)/6 + time.Minute).Truncate(time.Minute)
	for _, round := range []time.Duration{5 * time.Minute, time.Hour} {
		if tick > round/2 {
			tick = max(round, tick.Round(round))
		}
	}
	return tick
}

// addBars adds a row at the bottom of the figure, with a bar for each observation that has an age.
func (f *figure) addBars(axis ageAxis, label string, observations []conditions.Observation) {
	middle := f.Height + barHeight/2
	f.draw(shape{X: axisLeft - 8, Y: middle, Class: "end faint", Text: label})
	f.draw(shape{X: axisLeft, Y: middle, W: axisRight - axisLeft, H: 1, Class: "rule"})
	for i, o := range observations {
		if o.Age == nil {
			continue
		}
		end := cmp.Or(o.LastAge, o.Age)
		// If the next state records when it began, this one lasted until then.
		if i+1 < len(observations) && observations[i+1].Age != nil && !observations[i+1].Time.IsZero() {
			end = observations[i+1].Age
		}
		left := axis.x(*o.Age)
		width := max(leastBarWidth, axis.x(*end)-left)
		f.draw(shape{X: left, Y: f.Height, W: width, H: barHeight, Class: "box " + string(toneOf(o)), Text: barText(o, width), Tip: o.String() + when(o)})
	}
	f.Height += barHeight + 2
}

// barText returns an observation's mark, with its status and reason as far as they fit.
func barText(o conditions.Observation, width float64) string {
	text := cmp.Or(toneOf(o).Mark(), "·")
	for _, word := range []string{o.Status, o.Reason} {
		if float64(len(text+word)*characterWidth) < width {
			text += " " + word
		}
	}
	return text
}
