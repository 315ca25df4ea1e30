package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/inert"
)

const figureWidth = 880

// A figure is an SVG picture, as shapes for the page's template to draw in order.
type figure struct {
	Label  string
	Height float64
	Shapes []shape
	Key    string
}

// A shape is a rectangle, a text, or both: a box with text in its middle.
type shape struct {
	X, Y, W, H float64
	Class      string
	Text       string
	Tip, URL   string
}

// MidX and MidY place a box's text.
func (s shape) MidX() float64 { return s.X + s.W/2 }
func (s shape) MidY() float64 { return s.Y + s.H/2 }

func (f *figure) draw(s shape) {
	s.X, s.W = math.Round(s.X), math.Round(s.W)
	f.Shapes = append(f.Shapes, s)
}

// Figure draws the builds in order, with the changes that landed between them and the window.
func (s strip) Figure() figure {
	const top, box, changeRow, rowHeight, maxPerGap = 34, 30, 108, 18, 4
	a := s.analysis
	f := figure{Label: "The job's builds, and the changes that landed between them", Height: changeRow - 10, Key: s.Legend().String()}
	step := min(125, figureWidth/float64(len(s.builds)))
	centre := func(i int) float64 { return (float64(i) + 0.5) * step }
	index := func(b *verdict.BuildRef) int {
		return slices.IndexFunc(s.builds, func(other verdict.BuildRef) bool { return other.Location == b.Location })
	}

	var marks []shape
	rows := map[int]int{}
	mark := func(c gitops.Commit, sign, class string) {
		gap := slices.IndexFunc(s.builds, func(b verdict.BuildRef) bool { return b.Started.After(c.Landed) })
		if gap <= 0 || rows[gap] > maxPerGap || slices.ContainsFunc(marks, func(m shape) bool { return m.Text[len(sign):] == " "+c.Name() }) {
			return
		}
		m := shape{X: float64(gap) * step, Y: changeRow + float64(rows[gap]*rowHeight), Class: "middle " + class, Text: sign + " " + c.Name(), Tip: c.Title, URL: Link("", a.Repository.CommitLink(c.ID)).URL}
		if rows[gap]++; rows[gap] > maxPerGap {
			m = shape{X: m.X, Y: m.Y, Class: "middle faint", Text: "… and more"}
		}
		marks, f.Height = append(marks, m), max(f.Height, m.Y+rowHeight)
	}
	for _, suspect := range a.Suspects {
		mark(suspect.Commit(), "▲", "bad")
	}
	for _, c := range a.Cleared {
		mark(c.Commit, "✓", "good")
	}
	if w := a.Window; w != nil {
		for _, c := range w.Changes {
			mark(c, "△", "faint")
		}
		if to := index(a.History.First); to >= 0 {
			// It opens after the last pass, and takes in the first failure.
			left, right := max(1, centre(index(a.History.LastPass))+box*2/3), centre(to)+box*4/5
			f.draw(shape{X: left, Y: 20, W: right - left, H: f.Height - 22, Class: "window"})
			f.draw(shape{X: (left + right) / 2, Y: 10, Class: "middle", Text: "window"})
		}
	}
	if len(marks) > 0 {
		f.Key += "; ▲ suspect, ✓ cleared, △ not deployed by this job"
	}
	for i, b := range s.builds {
		sign := signOf(b)
		if b.Location == a.Build.Location {
			sign.Letter += "*"
		}
		f.draw(shape{X: centre(i) - box/2, Y: top, W: box, H: box, Class: "box " + string(sign.Tone), Text: sign.Letter, URL: Link("", b.URL).URL,
			Tip: fmt.Sprintf("Build %s, %s %s", b.ID, sign.Meaning, gitops.Short(b.Commit))})
		f.draw(shape{X: centre(i), Y: top + box + 14, Class: "middle faint", Text: b.Started.Format("2 Jan")})
	}
	f.Shapes = append(f.Shapes, marks...)
	return f
}

// Figure draws each condition over the cluster's age, above a passing build's.
// A bar covers only what was observed. Without ages there is no figure.
func (l lanes) Figure() *figure {
	const left, right, barHeight, laneGap, leastBar = 270, figureWidth - 24, 20, 10, 20
	oldest := time.Duration(0)
	for _, lane := range l.lanes {
		for _, o := range slices.Concat(lane.seen, lane.healthy) {
			if age := cmp.Or(o.LastAge, o.Age); age != nil {
				oldest = max(oldest, time.Duration(*age), time.Minute)
			}
		}
	}
	if oldest == 0 {
		return nil
	}
	x := func(age conditions.Age) float64 { return left + (right-left)*float64(max(0, age))/float64(oldest) }
	f := &figure{Label: "Conditions of " + l.Title + " over its age", Height: 24, Key: "✓ healthy, ~ unhealthy for a while or as usual, ✗ unhealthy at the end; a gap was not observed"}
	row := func(label string, observations []conditions.Observation) {
		f.draw(shape{X: left - 8, Y: f.Height + barHeight/2, Class: "end faint", Text: label})
		f.draw(shape{X: left, Y: f.Height + barHeight/2, W: right - left, H: 1, Class: "rule"})
		for i, o := range observations {
			if o.Age == nil {
				continue
			}
			until := cmp.Or(o.LastAge, o.Age)
			// A state that knows when it began tells when the one before it ended.
			if i+1 < len(observations) && observations[i+1].Age != nil && !observations[i+1].Time.IsZero() {
				until = observations[i+1].Age
			}
			bar := shape{X: x(*o.Age), Y: f.Height, W: max(leastBar, x(*until)-x(*o.Age)), H: barHeight, Class: "box " + string(toneOf(o)), Tip: o.String() + when(o)}
			const characterWidth = 7
			bar.Text = cmp.Or(toneOf(o).Mark(), "·")
			for _, word := range []string{o.Status, o.Reason} {
				if float64(len(bar.Text+word)*characterWidth) < bar.W {
					bar.Text += " " + word
				}
			}
			f.draw(bar)
		}
		f.Height += barHeight + 2
	}
	for _, lane := range l.lanes {
		f.draw(shape{Y: f.Height + barHeight/2, Class: "name", Text: inert.Line(lane.kind, 26), Tip: lane.kind})
		row("this build", lane.seen)
		if l.compared {
			row("passing", lane.healthy)
		}
		f.Height += laneGap
	}
	tick := (oldest/6 + time.Minute).Truncate(time.Minute)
	for _, round := range []time.Duration{5 * time.Minute, time.Hour} {
		if tick > round/2 {
			tick = max(round, tick.Round(round))
		}
	}
	for age := time.Duration(0); age <= oldest; age += tick {
		f.draw(shape{X: x(conditions.Age(age)), Y: 8, Class: "middle faint", Text: fmt.Sprintf("%.0f min", age.Minutes())})
	}
	return f
}
