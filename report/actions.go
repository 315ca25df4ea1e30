package report

import "github.com/ci-analyser/ci-analyser/internal/privacy"

// An ActionResult is something that the bot did on GitHub, would do, or held back.
type ActionResult struct {
	Status  string `json:"status" privacy:"own"`
	Summary string `json:"summary" privacy:"own"`
	URL     string `json:"url,omitempty" privacy:"own"`
	// Text is what it posts or pushes, in full.
	Text  Document `json:"text,omitzero"`
	Error string   `json:"error,omitempty" privacy:"own"`
	// Private says that Text was composed for a place to which private text may go.
	Private privacy.Origin `json:"-"`
}

// The statuses of an [ActionResult].
const (
	Done    = "done"
	Planned = "planned"
	Held    = "held"
	Skipped = "skipped"
	Failed  = "failed"
)

var statusStyles = map[string]struct {
	label string
	tone  tone
}{
	Done:    {"Done:", good},
	Planned: {"With --write:", plain},
	Held:    {"Held back:", caution},
	Skipped: {"Left alone:", plain},
	Failed:  {"Failed:", bad},
}

func (r ActionResult) line() Line {
	return Say("%s %s", strong(statusStyles[r.Status].label), r.Summary)
}

// ActionResults tells what the bot did on GitHub. What it only planned is given in full.
func ActionResults(results []ActionResult) Document {
	var d Document
	if len(results) == 0 {
		d.add("", Say("%s nothing new, so nothing to write.", strong("On GitHub:")))
		return d
	}
	d.add("On GitHub", actionList(results))
	return d
}

// FollowingResults tells what the bot did to tickets and threads, if anything.
func FollowingResults(results []ActionResult) Document {
	var d Document
	d.add("Tickets and threads", actionList(results).orNothing()...)
	return d
}

func actionList(results []ActionResult) bullets {
	var items bullets
	for _, result := range results {
		entry := item{Tone: statusStyles[result.Status].tone, Line: result.line()}
		if result.Error != "" {
			entry.Below = append(entry.Below, Line{Code(result.Error)})
		}
		if result.URL != "" {
			entry.Below = append(entry.Below, Line{Link(result.URL, result.URL)})
		}
		if result.Status == Planned && len(result.Text.sections) > 0 {
			entry.Below = append(entry.Below, quotation{result.Text.sections})
		}
		items = append(items, entry)
	}
	return items
}
