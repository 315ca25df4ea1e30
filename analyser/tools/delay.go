package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A Delay is what sets a step that timed out apart from the same step of recent passes.
type Delay struct {
	// Slow is the line that took longest over its usual time, if any was far slower.
	Slow *SlowLine `json:"slow,omitempty"`
	// NeverCame is the line that the passes printed next, where this build timed out.
	NeverCame *Quote         `json:"never_came,omitempty"`
	Private   privacy.Origin `json:"private,omitempty"`
}

// A Quote is a masked line of a build's file.
type Quote struct {
	Text string `json:"text" privacy:"quote"`
	Path string `json:"path" privacy:"path"`
	Line int    `json:"line"`
}

// A SlowLine states how long something took or, if Pause is set, is followed by a silence.
type SlowLine struct {
	Quote
	Took  time.Duration `json:"took"`
	Usual time.Duration `json:"usual"`
	Pause bool          `json:"pause,omitempty"`
}

// FindDelay explains a time-out that a line of one of the build's files reports. It returns nil if nothing stands out.
func FindDelay(ctx context.Context, t *tree.Tree, file string, line int) (*Delay, error) {
	c, err := compareFiles(ctx, t, "")
	if errors.Is(err, errNothingToCompare) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	quote := func(f tree.File, number int) Quote {
		lines, errRead := readLines(ctx, t, f, []int{number})
		err = cmp.Or(err, errRead)
		return Quote{Text: fit.Excerpt(strings.TrimSpace(logs.Normalise(lines[number]).Message), 0, maxLine), Path: f.Name(), Line: number}
	}
	var delay Delay
	for _, d := range list.Where(c.files, func(d differences) bool { return d.file.Step() == c.subject.FailedStep }) {
		for _, s := range d.slow {
			// The wait for the time-out is no news, and neither is the limit that it states.
			isTheTimeOut := d.file.Name() == file && (s.line == line || s.isPause && d.isLastBefore(s.line, line))
			if !isTheTimeOut && (delay.Slow == nil || s.excess() > delay.Slow.Took-delay.Slow.Usual) {
				delay.Slow = &SlowLine{quote(d.file, s.line), s.took.Round(time.Second), s.usual.Round(time.Second), s.isPause}
			}
		}
		if next := d.nextInPass(line); d.file.Name() == file && next != nil {
			delay.NeverCame = new(quote(d.pass.file, next.first))
		}
	}
	if err != nil || delay == (Delay{}) {
		return nil, err
	}
	delay.Private = t.Origin()
	return &delay, nil
}

// isLastBefore reports whether no line of a new shape comes between two of the build's lines.
func (d differences) isLastBefore(first, second int) bool {
	return !slices.ContainsFunc(d.events, func(e *event) bool { return first < e.first && e.first < second })
}

// nextInPass returns the first lacking event after the point that the build had reached at one of its lines, or nil.
func (d differences) nextInPass(line int) *event {
	if d.pass == nil {
		return nil
	}
	reached := 0
	for _, e := range d.events {
		if usual := d.pass.byShape[e.shape]; usual != nil && e.first < line {
			reached = max(reached, usual.first)
		}
	}
	if next := list.Find(slices.Concat(d.missing, d.unreached), func(e *event) bool { return e.first > reached }); next != nil {
		return *next
	}
	return nil
}
