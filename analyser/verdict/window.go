package verdict

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// MaxWindow is the most changes that are weighed against one failure.
const MaxWindow = 1000

// A Window is the first-parent commits after the one that last passed, up to
// the one that first failed alike.
type Window struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Inferred says that either end comes from a build's time, not from its artifacts.
	Inferred bool `json:"inferred,omitempty"`
	// Changes are all that landed in it, suspect or not.
	Changes []gitops.Commit `json:"changes"`

	span span
}

// A span is the positions after from, up to and including to.
type span struct{ from, to int }

func (s span) holds(c Change) bool { return s.from < c.Position && c.Position <= s.to }

func (s span) of(changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !s.holds(c) })
}

// An obstacle is why something could not be done, and what would help.
type obstacle struct{ why, settle string }

const readCause = "Start from the first key line. "

func (t trace) window(e Evidence) (*Window, obstacle) {
	if len(t.current.failures) == 0 || e.Subject.Presubmit {
		return nil, obstacle{}
	}
	pass, first := t.current.before, t.current.failures[0]
	switch {
	case pass == nil && e.Bounded:
		return nil, obstacle{"There is no window: the look-back ended before it found a pass.", readCause + "Raising lookback in the configuration may find the last pass."}
	case pass == nil && len(t.runs) == 1:
		return nil, obstacle{"There is no window: only this build is known.", readCause + "The job's other builds would tell since when it fails, and what changed."}
	case pass == nil:
		return nil, obstacle{"There is no window: no earlier build is known to have passed.", readCause + "If the job was renamed, its former address in the configuration would find the last pass."}
	case e.NoRepository != "":
		return nil, obstacle{"No changes were weighed: " + e.NoRepository + ".", readCause + "With a repository to read (see --repo), the changes since the last pass would be weighed too."}
	case first.Position-pass.Position > MaxWindow:
		return nil, obstacle{fmt.Sprintf("Over %d changes landed since the last pass, too many to weigh.", MaxWindow), "Run the job on a commit between the two."}
	}
	for _, end := range []Run{*pass, first} {
		if end.Position == 0 {
			return nil, obstacle{
				fmt.Sprintf("There is no window: what the build of %s tested, %s, is not on the branch.", end.Day(), cmp.Or(gitops.Short(end.Commit), "an unknown commit")),
				"Check the repository and its branch; if it is a local clone, fetch it in full.",
			}
		}
	}
	w := &Window{From: pass.Commit, To: first.Commit, Inferred: pass.Inferred || first.Inferred, span: span{pass.Position, first.Position}}
	for _, c := range w.span.of(e.Changes) {
		w.Changes = append(w.Changes, c.Commit)
	}
	return w, obstacle{}
}

// InQuestion returns the positions of the changes whose details the verdict needs:
// those in the window, those that may have undone one, and those that may have
// ended an earlier streak.
func (e Evidence) InQuestion() map[int]bool {
	t := e.trace()
	w, _ := t.window(e)
	positions, suspect := map[int]bool{}, map[string]bool{}
	for _, c := range e.sorted().Changes {
		inWindow := w != nil && w.span.holds(c)
		for _, file := range c.Files {
			suspect[file] = suspect[file] || inWindow
			if suspect[file] || slices.ContainsFunc(t.earlier, func(s streak) bool { return s.ending().holds(c) }) {
				positions[c.Position] = true
			}
		}
	}
	return positions
}

// ending returns what landed between a streak's last failure and the pass after it.
func (s streak) ending() span { return span{s.last().Position, s.after.Position} }

func (e Evidence) sorted() Evidence {
	e.Changes = slices.SortedFunc(slices.Values(e.Changes), func(a, b Change) int { return a.Position - b.Position })
	return e
}

// deployed returns the part of c that a job with those paths runs. If it has no files, there is none.
func (c Change) deployed(paths []string) Change {
	gone := func(file string) bool { return !Deploys(paths, file) }
	c.Files = slices.DeleteFunc(slices.Clone(c.Files), gone)
	c.Pins = slices.DeleteFunc(slices.Clone(c.Pins), func(i gitops.PinChange) bool { return gone(i.File) })
	c.Diff = slices.DeleteFunc(slices.Clone(c.Diff), func(d gitops.FileDiff) bool { return gone(d.File) })
	c.Unreadable = slices.DeleteFunc(slices.Clone(c.Unreadable), func(u gitops.Unreadable) bool { return gone(u.File) })
	return c
}

// Deploys reports whether a job with those paths, or with none, deploys file.
// No job deploys documentation. A path that names a folder covers what is in it.
func Deploys(paths []string, file string) bool {
	matches := func(name string) func(string) bool {
		return func(pattern string) bool {
			return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), name)
		}
	}
	return !slices.ContainsFunc(vocabulary().Documentation, matches(strings.ToLower(file))) &&
		(len(paths) == 0 || slices.ContainsFunc(paths, matches(file)))
}
