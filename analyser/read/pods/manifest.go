package pods

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// crashRestarts is how often a container that is not backing off just now must have
	// restarted to count as crashing. One or two restarts are usual while a cluster starts.
	crashRestarts = 3
	// maxBackOff is the kubelet's longest pause between restarts.
	maxBackOff = 5 * time.Minute
)

// The reasons for which a container waits that mean it is failing, besides [CrashLoop].
var (
	pullReasons  = []string{"ImagePullBackOff", "ErrImagePull", "InvalidImageName", "ErrImageNeverPull"}
	startReasons = []string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}
)

// A manifest is the part of a pod that is read. JSON keys match the fields' names in any
// letter case, so only YAML needs tags.
type manifest struct {
	Metadata struct {
		Name, Namespace   string
		CreationTimestamp time.Time `yaml:"creationTimestamp"`
		DeletionTimestamp time.Time `yaml:"deletionTimestamp"`
	}
	Spec struct {
		Containers     []container
		InitContainers []container `yaml:"initContainers"`
	}
	Status struct {
		Phase                 string
		Conditions            []condition
		ContainerStatuses     []containerStatus `yaml:"containerStatuses"`
		InitContainerStatuses []containerStatus `yaml:"initContainerStatuses"`
	}
}

type container struct{ Name, Image string }

type condition struct {
	Type, Status, Reason, Message string
	LastTransitionTime            time.Time `yaml:"lastTransitionTime"`
}

type containerStatus struct {
	Name, Image  string
	Ready        bool
	RestartCount int `yaml:"restartCount"`
	State        containerState
	LastState    containerState `yaml:"lastState"`
}

type containerState struct {
	Waiting    struct{ Reason, Message string }
	Terminated *termination
}

type termination struct {
	Reason, Message string
	ExitCode        int       `yaml:"exitCode"`
	StartedAt       time.Time `yaml:"startedAt"`
	FinishedAt      time.Time `yaml:"finishedAt"`
}

// failingContainers returns the pod's failing containers, without their Path and Line.
func (m manifest) failingContainers() []Pod {
	stopped := !m.Metadata.DeletionTimestamp.IsZero() || m.Status.Phase == "Succeeded"
	if stopped || m.Metadata.Name == "" {
		return nil
	}
	pod := Pod{Namespace: m.Metadata.Namespace, Name: m.Metadata.Name}
	var failing []Pod
	if scheduled := m.falseCondition("PodScheduled"); scheduled.Reason == Unschedulable {
		pod.Reason = Unschedulable
		pod.LastError = scheduled.Message
		pod.Since = cmp.Or(scheduled.LastTransitionTime, m.Metadata.CreationTimestamp)
		for _, c := range m.Spec.Containers {
			pod.Container = c.Name
			pod.Image = c.Image
			failing = append(failing, pod)
		}
		return failing
	}
	for _, status := range slices.Concat(m.Status.InitContainerStatuses, m.Status.ContainerStatuses) {
		pod.Reason, pod.LastError = status.failure()
		if pod.Reason == "" {
			continue
		}
		pod.Container = status.Name
		pod.Image = cmp.Or(m.specImage(status.Name), status.Image)
		pod.Since = m.failingSince(status)
		failing = append(failing, pod)
	}
	return failing
}

// falseCondition returns the pod's condition of that type if it is False, and otherwise the zero value.
func (m manifest) falseCondition(conditionType string) condition {
	for _, c := range m.Status.Conditions {
		if c.Type == conditionType && c.Status == "False" {
			return c
		}
	}
	return condition{}
}

// specImage returns a container's image as it was asked for. The status may name the same image by another tag.
func (m manifest) specImage(name string) string {
	for _, c := range slices.Concat(m.Spec.InitContainers, m.Spec.Containers) {
		if c.Name == name {
			return c.Image
		}
	}
	return ""
}

// failingSince estimates when a container began to fail. A crashing pod can be ready for
// a moment after each restart, so the time that its restarts took counts as well.
func (m manifest) failingSince(status containerStatus) time.Time {
	created := m.Metadata.CreationTimestamp
	since := cmp.Or(m.falseCondition("Ready").LastTransitionTime, created)
	if exit := status.lastExit(); exit != nil && !exit.FinishedAt.IsZero() {
		run := max(exit.FinishedAt.Sub(cmp.Or(exit.StartedAt, exit.FinishedAt)), 0)
		const year = 365 * 24 * time.Hour // the bound keeps the product from overflowing
		seconds := min(float64(status.RestartCount)*(run+maxBackOff).Seconds(), year.Seconds())
		firstRestart := exit.FinishedAt.Add(-time.Duration(seconds) * time.Second)
		if since.IsZero() || firstRestart.Before(since) {
			since = firstRestart
		}
	}
	if since.Before(created) {
		return created
	}
	return since
}

// failure returns why a container is failing, or "" if it is not, with Kubernetes' message.
func (s containerStatus) failure() (reason, message string) {
	waiting := s.State.Waiting
	exit := s.lastExit()
	restartsOften := !s.Ready && s.RestartCount >= crashRestarts
	exitedBadly := exit != nil && exit.ExitCode != 0
	switch {
	case slices.Contains(pullReasons, waiting.Reason), slices.Contains(startReasons, waiting.Reason):
		return waiting.Reason, waiting.Message
	case waiting.Reason == CrashLoop, restartsOften && exitedBadly:
		return CrashLoop, exit.describe()
	}
	return "", ""
}

// lastExit returns how the container last ended, or nil if it never did.
func (s containerStatus) lastExit() *termination {
	return cmp.Or(s.State.Terminated, s.LastState.Terminated)
}

// outOfMemory is the LastError of a container that the kernel killed, whose log cannot say so.
const outOfMemory = "OOMKilled: the container used more memory than its limit"

func (t *termination) describe() string {
	switch {
	case t == nil:
		return ""
	case t.Reason == "OOMKilled":
		return outOfMemory
	}
	return cmp.Or(LastError([]byte(t.Message)), fmt.Sprintf("exit code %d", t.ExitCode))
}
