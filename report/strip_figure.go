package report

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// The layout of a strip's figure, in pixels: a row of boxes, and rows of changes below the gaps between them.
const (
	buildTop      = 34
	buildSize     = 30
	maxBuildPitch = 125
	changesTop    = 108
	changeHeight  = 18
	// maxChangesInGap is how many changes are named between two builds.
	maxChangesInGap = 4
)

// Figure draws the builds in order, with the changes that landed between them and a frame around the window.
func (s strip) Figure() figure {
	f := figure{Label: "The job's builds, and the changes that landed between them", Height: changesTop - 10, Key: s.legend().String()}
	changes := s.changeShapes()
	for _, change := range changes {
		f.Height = max(f.Height, change.Y+changeHeight)
	}
	if len(changes) > 0 {
		f.Key += "; ▲ suspect, ✓ cleared, △ other change"
	}
	f.draw(s.windowShapes(f.Height)...)
	for i, b := range s.builds {
		sign := s.markedSign(b)
		f.draw(shape{
			X: s.centre(i) - buildSize/2, Y: buildTop, W: buildSize, H: buildSize,
			Class: "box " + string(sign.Tone), Text: sign.Letter, URL: webAddress(b.URL),
			Tip: fmt.Sprintf("Build %s, %s %s", b.ID, sign.Meaning, gitops.Short(b.Commit)),
		})
		f.draw(shape{X: s.centre(i), Y: buildTop + buildSize + 14, Class: "middle faint", Text: b.Started.Format("2 Jan")})
	}
	f.draw(changes...)
	return f
}

// pitch is the distance from one build to the next.
func (s strip) pitch() float64 { return min(maxBuildPitch, figureWidth/float64(len(s.builds))) }

func (s strip) centre(i int) float64 { return (float64(i) + 0.5) * s.pitch() }

// index returns a build's place in the strip, or -1.
func (s strip) index(build *history.BuildRef) int {
	return slices.IndexFunc(s.builds, func(b history.BuildRef) bool { return build != nil && b.Location == build.Location })
}

// windowShapes returns a frame from just after the last pass to just after the first failure.
func (s strip) windowShapes(height float64) []shape {
	h := s.analysis.History
	first := s.index(h.First)
	if s.analysis.Window == nil || first < 0 {
		return nil
	}
	left := max(1, s.centre(s.index(h.LastPass))+buildSize*2/3)
	right := s.centre(first) + buildSize*4/5
	return []shape{
		{X: left, Y: 20, W: right - left, H: height - 22, Class: "window"},
		{X: (left + right) / 2, Y: 10, Class: "middle", Text: "window"},
	}
}

// changeShapes names each change below the gap in which it landed: suspects first, then cleared changes, then the rest.
func (s strip) changeShapes() []shape {
	a := s.analysis
	var shapes []shape
	drawn := map[string]bool{}
	inGap := map[int]int{}
	add := func(c gitops.Commit, mark string, t tone) {
		gap := slices.IndexFunc(s.builds, func(b history.BuildRef) bool { return b.Started.After(c.Landed) })
		row := inGap[gap]
		if gap <= 0 || drawn[c.ID] || row > maxChangesInGap {
			return
		}
		drawn[c.ID] = true
		inGap[gap]++
		label := shape{X: float64(gap) * s.pitch(), Y: changesTop + float64(row*changeHeight), Class: "middle faint", Text: "… and more"}
		if row < maxChangesInGap {
			label.Class = "middle " + string(t)
			label.Text = mark + " " + c.Name()
			label.Tip = c.Title
			label.URL = changeLink(a.Repository, c).URL
		}
		shapes = append(shapes, label)
	}
	for _, suspect := range a.Suspects {
		if suspect.ID != "" {
			add(suspect.Commit(), "▲", bad)
		}
	}
	for _, c := range a.Cleared {
		add(c.Commit, "✓", good)
	}
	if a.Window != nil {
		for _, c := range a.Window.Changes {
			add(c, "△", faint)
		}
	}
	return shapes
}
