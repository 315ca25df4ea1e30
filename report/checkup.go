package report

// A Diagnosis is the result of one check of a set-up.
type Diagnosis struct {
	Subject string `json:"subject"`
	Status  string `json:"status"`
	Finding string `json:"finding"`
	Fix     string `json:"fix,omitempty"`
}

// The statuses of a [Diagnosis]. Off is for what is optional and not in use, or cannot be checked.
const (
	Fine   = "ok"
	Off    = "off"
	Broken = "failed"
)

// Checkup lists diagnoses, each failure with its fix.
func Checkup(diagnoses []Diagnosis) Document {
	var items list
	for _, diagnosis := range diagnoses {
		entry := item{Tone: map[string]tone{Fine: good, Broken: bad}[diagnosis.Status], Line: Say("%s %s", strong(diagnosis.Subject+":"), diagnosis.Finding)}
		if diagnosis.Fix != "" {
			entry.Below = []block{Say("Fix: %s", diagnosis.Fix)}
		}
		items = append(items, entry)
	}
	d := Document{title: "Checkup"}
	d.add("", items)
	return d
}
