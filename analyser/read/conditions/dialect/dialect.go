// Package dialect finds Kubernetes conditions in text, however they were printed.
// A [Parser] reports the same [Condition] for each of these lines:
//
//	{"type": "Degraded", "status": "True", "reason": "UnavailableReplicas"}
//	wanted Degraded=False, got Degraded=True: UnavailableReplicas
//	Degraded   True   UnavailableReplicas
//
// What a test only expects or waits for is not reported.
//
// Such text is rarely a well-formed document: it is prefixed, escaped, wrapped,
// interleaved and cut off, so no YAML or JSON library can read it. Instead a line
// goes through these steps:
//
//  1. filter.go picks the lines that may state a condition, and those that they depend on.
//  2. unescape.go takes off layers of JSON, XML and quotes.
//  3. parser.go sorts the lines by the pod or test that printed them.
//  4. join.go joins lines that were wrapped.
//  5. stream.go offers each line to the dialects, which have a file each.
package dialect

import (
	"slices"
	"time"
)

// A Condition is one condition as one place in the text states it. Its strings can
// be pieces of a much longer one.
type Condition struct {
	Resource
	Type, Status, Reason, Message string

	Line    int
	Since   time.Time      // its last transition
	Seen    time.Time      // when it was looked at
	Waited  *time.Duration // how long a test had been waiting by then, at least
	Closing bool           // it is from a dump, or from a test that is giving up

	Release            *Release // of a HostedCluster's dump
	observedGeneration int
}

// placeLike gives c the resource of another, and the place and time at which that was seen.
func (c *Condition) placeLike(other Condition) {
	c.Resource, c.Line = other.Resource, other.Line
	c.Seen, c.Waited = other.Seen, other.Waited
	c.Closing = other.Closing
}

// A Resource is whatever the text says about a condition's owner.
type Resource struct {
	Kind, Namespace, Name string
	Created               time.Time
}

// Release is what a HostedCluster's dump says about the release that it runs.
type Release struct {
	Image              string `json:"image,omitempty"`               // spec.release.image
	ControlPlaneImage  string `json:"control_plane_image,omitempty"` // spec.controlPlaneRelease.image
	DesiredImage       string `json:"desired_image,omitempty"`       // status.version.desired.image
	DesiredVersion     string `json:"desired_version,omitempty"`     // status.version.desired.version
	ForceUpgradeTo     string `json:"force_upgrade_to,omitempty"`    // the annotation
	Generation         int    `json:"generation,omitempty"`
	ObservedGeneration int    `json:"observed_generation,omitempty"` // of the condition; in a timeline, of Progressing
}

// FleetCluster is the kind given to a cluster of the HyperFleet API, whose
// conditions are not those of its HostedCluster.
const FleetCluster = "HyperFleetCluster"

// A dialect reads one way of printing conditions, in the lines of one stream.
type dialect interface {
	// read reports whether it has used the line up, so that no other dialect gets it.
	read(l *plainLine) bool
	// wantsNext reports whether what it is reading may go on in the next line.
	wantsNext() bool
	// flush reports what it still holds, since the next line does not follow from the last.
	flush()
}

// lineByLine is embedded by the dialects that never wait for a further line.
type lineByLine struct{}

func (lineByLine) wantsNext() bool { return false }
func (lineByLine) flush()          {}

// newDialects returns the dialects of a stream, in the order in which they are tried.
func newDialects(s *stream) []dialect {
	return []dialect{
		&ginkgo{stream: s},
		&phrases{stream: s},
		&command{stream: s},
		&table{stream: s},
		&operatorEvent{stream: s},
		&hyperShift{stream: s},
		&monitor{stream: s},
		&s.document,
		&pairs{stream: s},
	}
}

// cues are the fixed phrases that dialects look for. A line with one is read
// whether or not it holds a status, and a line with none is spared those searches.
var cues = slices.Concat(goTestCues, ginkgoCues, commandCues, eventCues, hyperShiftCues, monitorCues)
