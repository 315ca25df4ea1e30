// Package pods finds the pods in a cluster dump that crash, cannot pull their
// image or cannot be scheduled, and the lesser signs of trouble around them: see [Warning].
//
// It does no I/O. The caller passes each YAML or JSON file to [Read], and the end of
// each container's previous log to [LastError]. A pod whose status holds
//
//	containerStatuses:
//	- name: api
//	  image: quay.io/example/ledger:v2
//	  state: {waiting: {reason: CrashLoopBackOff}}
//
// becomes Pod{Container: "api", Image: "quay.io/example/ledger:v2", Reason: CrashLoop}.
// The text that it returns is as the dump has it, so the caller must mask it.
package pods

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// MaxPods is how many failing containers [Merge] keeps.
const MaxPods = 500

// The commonest values of [Pod.Reason], in Kubernetes' words.
const (
	CrashLoop     = "CrashLoopBackOff"
	Unschedulable = "Unschedulable"
)

// A Pod is one failing container of a pod. Each container of a pod that cannot be
// scheduled counts as failing.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Container string `json:"container"`
	Image     string `json:"image"`
	// Reason is one of Kubernetes' own words, never text from the dump.
	Reason string `json:"reason" privacy:"own"`
	// LastError is the last error in a crashing container's previous log, or else
	// Kubernetes' message. It may be empty.
	LastError string `json:"last_error,omitempty"`
	// Since estimates when the pod began to fail, erring early. It is zero if the dump has no times.
	Since time.Time `json:"since,omitzero"`
	// Path and Line locate the pod's status.
	Path string `json:"path" privacy:"path"`
	Line int    `json:"line"`
	// Private says that the dump is not for publishing.
	Private privacy.Origin `json:"private,omitempty"`
}

// Crashes reports whether the container starts and then exits.
func (p Pod) Crashes() bool { return p.Reason == CrashLoop }

// Merge returns each container once, in the order of their names, and reports
// whether there were more than [MaxPods]. A dump often holds a pod twice: in its
// namespace's list, and in a file of its own.
func Merge(found []Pod) (merged []Pod, truncated bool) {
	compare := func(a, b Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Container, b.Container), cmp.Compare(a.Image, b.Image))
	}
	merged = slices.SortedStableFunc(slices.Values(found), compare)
	merged = slices.CompactFunc(merged, func(a, b Pod) bool { return compare(a, b) == 0 })
	return list.First(merged, MaxPods), len(merged) > MaxPods
}

// IsList reports whether a file is named like a list of pods, such as core/pods.yaml.
func IsList(name string) bool {
	return IsManifest(name) && stem(name) == "pods"
}

// IsSingle reports whether a file is named like one pod's manifest: pods/NAME.yaml or pods/NAME/NAME.yaml.
func IsSingle(name string) bool {
	dir := path.Dir(name)
	if path.Base(dir) == stem(name) {
		dir = path.Dir(dir)
	}
	return IsManifest(name) && path.Base(dir) == "pods"
}

// IsManifest reports whether a file's extension says YAML or JSON.
func IsManifest(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

// stem returns a file's name without its folder and extension.
func stem(name string) string {
	base := strings.TrimSuffix(path.Base(name), ".gz")
	return strings.TrimSuffix(base, path.Ext(base))
}
