package report

import "github.com/ci-analyser/ci-analyser/internal/privacy"

// A CheckResult is what one of doctor's checks found.
type CheckResult struct {
	Subject string `json:"subject" privacy:"quote"`
	Status  string `json:"status" privacy:"own"`
	Finding string `json:"finding" privacy:"quote"`
	Fix     string `json:"fix,omitempty" privacy:"own"`
	// Private says that it quotes a private log.
	Private privacy.Origin `json:"-"`
}

// The statuses of a [CheckResult]. Off is for what is optional and not in use, or cannot be checked.
const (
	Fine   = "ok"
	Off    = "off"
	Broken = "failed"
)

var checkStatusTones = map[string]tone{Fine: good, Broken: bad}

// Checkup lists results, each with its fix if it has one.
func Checkup(results []CheckResult) Document {
	var items bullets
	for _, result := range results {
		entry := item{Tone: checkStatusTones[result.Status], Line: Say("%s %s", strong(result.Subject+":"), result.Finding)}
		if result.Fix != "" {
			entry.Below = []block{Say("Fix: %s", result.Fix)}
		}
		items = append(items, entry)
	}
	d := Document{title: "Checkup"}
	d.add("", items)
	return d
}
