package pods

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"time"
)

// A resource is the part of an event or of an Argo CD application that is read.
type resource struct {
	Metadata struct{ Name, Namespace string }

	Type, Reason, Message string
	Count                 int
	FirstTimestamp        time.Time                        `yaml:"firstTimestamp"`
	InvolvedObject        struct{ Name, Namespace string } `yaml:"involvedObject"`

	Status struct {
		Sync, Health   struct{ Status, Message string }
		Conditions     []struct{ Type, Message string }
		OperationState struct{ Phase, Message string } `yaml:"operationState"`
	}
}

// MayHoldWarnings reports whether a file is named like a list of events, or like one or more applications.
func MayHoldWarnings(name string) bool {
	return IsManifest(name) && (stem(name) == "events" || stem(name) == "applications" || path.Base(path.Dir(name)) == "applications")
}

// ReadWarnings returns the worst of the events of type Warning and unhealthy Argo CD applications in a YAML or JSON file.
// isDamaged is as for [Read].
func ReadWarnings(path string, content []byte) (found []Warning, isDamaged bool) {
	for doc := range documentsWith(content, mayBeWarning) {
		var r resource
		if doc.parse(doc.text, &r) != nil {
			isDamaged = true
			continue
		}
		if w := r.warning(); w.Kind != "" {
			w.Message = shorten(strings.Join(strings.Fields(w.Message), " "))
			w.Path, w.Line = path, doc.line
			found = append(found, w)
		}
	}
	return WorstWarnings(found), isDamaged
}

func mayBeWarning(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("involvedObject") && has("Warning") || has("argoproj.io") && has("health")
}

// warning returns the zero value if all is well.
func (r resource) warning() Warning {
	if about := r.InvolvedObject; r.Type == "Warning" {
		return Warning{
			Kind: Event, Namespace: about.Namespace, Name: about.Name,
			Reason: r.Reason, Message: r.Message, Count: max(r.Count, 1), Since: r.FirstTimestamp,
		}
	}
	var message string
	if operation := r.Status.OperationState; operation.Phase != "Succeeded" {
		message = operation.Message
	}
	for _, c := range r.Status.Conditions {
		if strings.HasSuffix(c.Type, "Error") {
			message = cmp.Or(message, c.Message)
		}
	}
	w := applicationWarning(r.Metadata.Name, r.Status.Sync.Status, r.Status.Health.Status)
	w.Namespace = r.Metadata.Namespace
	w.Message = cmp.Or(message, r.Status.Health.Message)
	return w
}

// The statuses of an Argo CD application.
var (
	syncStatuses   = []string{"Synced", "OutOfSync", "Unknown"}
	healthStatuses = []string{"Healthy", "Suspended", "Progressing", "Degraded", "Missing", "Unknown"}
)

func isApplicationStatus(sync, health string) bool {
	return slices.Contains(syncStatuses, sync) && slices.Contains(healthStatuses, health)
}

// applicationWarning returns the zero value unless these are the statuses of an application in trouble.
func applicationWarning(name, sync, health string) Warning {
	isWell := sync == "Synced" && (health == "Healthy" || health == "Suspended")
	if isWell || !isApplicationStatus(sync, health) {
		return Warning{}
	}
	return Warning{Kind: Application, Name: name, Reason: sync + "/" + health}
}
