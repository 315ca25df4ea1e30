package report

import "github.com/ci-analyser/ci-analyser/internal/privacy"

// A Diagnosis is the result of one of doctor's checks.
type Diagnosis struct {
	Subject string `json:"subject" privacy:"quote"`
	Status  string `json:"status" privacy:"own"`
	Finding string `json:"finding" privacy:"quote"`
	Fix     string `json:"fix,omitempty" privacy:"own"`
	// Private says that it quotes a private log.
	Private privacy.Origin `json:"-"`
}

// The statuses of a [Diagnosis]. Off is for what is optional and not in use, or cannot be checked.
const (
	Fine   = "ok"
	Off    = "off"
	Broken = "failed"
)

var diagnosisTones = map[string]tone{Fine: good, Broken: bad}

// Checkup lists diagnoses, each with its fix if it has one.
func Checkup(diagnoses []Diagnosis) Document {
	var items bullets
	for _, diagnosis := range diagnoses {
		entry := item{Tone: diagnosisTones[diagnosis.Status], Line: Say("%s %s", strong(diagnosis.Subject+":"), diagnosis.Finding)}
		if diagnosis.Fix != "" {
			entry.Below = []block{Say("Fix: %s", diagnosis.Fix)}
		}
		items = append(items, entry)
	}
	d := Document{title: "Checkup"}
	d.add("", items)
	return d
}
