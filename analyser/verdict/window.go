package verdict

import (
	"cmp"
	"fmt"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// A Window is the first-parent commits after the one that last passed, up to
// the one that first failed alike.
type Window struct {
	From string `json:"from" privacy:"own"`
	To   string `json:"to" privacy:"own"`
	// Inferred says that either end comes from a build's time, not from its artifacts.
	Inferred bool `json:"inferred,omitempty"`
	// Changes are all that landed in it, suspect or not.
	Changes []gitops.Commit `json:"changes" privacy:"own"`
}

// An obstacle is why something could not be done, and what would help.
type obstacle struct{ why, settle string }

func (e Evidence) findWindow() (*Window, obstacle) {
	pass, failure := e.Good, e.Bad
	switch {
	case e.Subject.Presubmit:
		return nil, obstacle{}
	case pass == nil && e.Bounded:
		return nil, obstacle{"No build within the look-back passed, so it is not known what changed.", "Raising lookback in the configuration may find the last pass."}
	case pass == nil && len(e.Own) == 1 && len(e.Others) == 0:
		return nil, obstacle{"Only this build is known, so it is not known what changed.", "The job's other builds would tell since when it fails."}
	case pass == nil:
		return nil, obstacle{"No earlier build is known to have passed, so it is not known what changed.", "If the job was renamed, add its former address to the configuration."}
	case e.NoRepository != "":
		return nil, obstacle{"No commits were weighed: " + e.NoRepository + ".", "To weigh the commits too, name a readable repository: in the configuration, or with analyse --repo."}
	case failure.Position-pass.Position > incident.MaxWindow:
		return nil, obstacle{fmt.Sprintf("Over %d changes landed since the last pass, too many to weigh.", incident.MaxWindow), ""}
	}
	for _, end := range []history.Run{*pass, failure} {
		if end.Position == 0 {
			tested := cmp.Or(gitops.Short(end.Commit), "an unknown commit")
			return nil, obstacle{
				fmt.Sprintf("The build of %s tested %s, which is not on the branch.", end.Day(), tested),
				"Check the repository and its branch; if it is a local clone, fetch it in full.",
			}
		}
	}
	w := &Window{From: pass.Commit, To: failure.Commit, Inferred: pass.Inferred || failure.Inferred}
	for position := pass.Position + 1; position <= failure.Position; position++ {
		w.Changes = append(w.Changes, e.Branch.Commit(position))
	}
	return w, obstacle{}
}
