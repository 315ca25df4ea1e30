// Package conditions says what a build's clusters did: it turns the Kubernetes
// conditions scattered over logs and dumps into one timeline per resource, and
// tells what is unusual in them from what every cluster goes through.
//
//	HostedCluster heron
//	  16s  Degraded=True/UnavailableReplicas   starting
//	  30m  EtcdAvailable=False/NoQuorum        unhealthy, set by control-plane-operator
//
// Every healthy hosted cluster is degraded seconds after its creation, so a
// condition alone proves nothing. What counts is how old the cluster was, whether
// the condition lasted, what it follows from and what a passing build shows.
//
// A [Reader] takes the timelines out of one file, [Merge] joins those of a build,
// and [Knowledge] judges them. Nothing here does I/O or reads the clock.
package conditions

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions/dialect"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// The kinds that make up a hosted cluster.
const (
	hostedCluster      = "HostedCluster"
	hostedControlPlane = "HostedControlPlane"
	nodePool           = "NodePool"
	fleetCluster       = dialect.FleetCluster
)

// A Timeline is what was seen of one resource, oldest first. The text does not
// always say which resource, so Kind and Name can be empty.
type Timeline struct {
	Kind         string         `json:"kind" privacy:"own"`
	Name         string         `json:"name"`
	Namespace    string         `json:"namespace,omitempty"`
	Created      time.Time      `json:"created,omitzero"`
	Private      privacy.Origin `json:"private,omitempty"`
	Release      Release        `json:"release,omitzero"`
	Observations []Observation  `json:"observations"`

	// Healthy is what a passing build saw of a comparable resource. Judge fills it.
	Healthy []Observation `json:"healthy,omitempty"`
}

// Release is what a HostedCluster's dump says about the release that it runs.
type Release dialect.Release

// An Observation is a condition in one state, however often that was printed.
type Observation struct {
	Type    string `json:"type" privacy:"own"`
	Status  string `json:"status" privacy:"own"`
	Reason  string `json:"reason,omitempty" privacy:"word"`
	Message string `json:"message,omitempty"`
	Path    string `json:"path,omitempty" privacy:"path"`
	Line    int    `json:"line,omitempty"`

	// Time is when the state began or, failing that, when it was first seen, and
	// Age the resource's age then. Where a log gives only how long a test has
	// waited, that stands for the age, which can only be greater.
	Time time.Time `json:"time,omitzero"`
	Age  *Age      `json:"age,omitempty"`
	// LastSeen and LastAge are the same for the last time that it was seen.
	LastSeen time.Time `json:"last_seen,omitzero"`
	LastAge  *Age      `json:"last_age,omitempty"`
	// Closing is set if it was seen in a dump, or as a test gave up waiting.
	Closing bool `json:"closing,omitempty"`

	// Judge fills the rest.

	Health Health `json:"health,omitempty"`
	// Usual is set if a passing build shows the same at about that age, or ends so.
	Usual bool `json:"usual,omitempty"`
	// Final marks the last observation of its type.
	Final bool `json:"final,omitempty"`
	// SetBy names the images that answer for a condition which is news and
	// follows from no other. A mere symptom has none.
	SetBy []string `json:"set_by,omitempty" privacy:"own"`
	// Stage orders causes before their effects.
	Stage int `json:"stage,omitempty"`
}

// Health is what an observation means for its resource.
type Health string

// The values of [Health].
const (
	Healthy   Health = "healthy"
	Starting  Health = "starting" // unhealthy, as is normal while a resource comes up
	Unhealthy Health = "unhealthy"
	Neutral   Health = "neutral" // no sign of health, or not known to be one
)

// An Age is the time since a resource's creation. In JSON it is in seconds.
type Age time.Duration

func (a Age) String() string { return time.Duration(a).Round(time.Second).String() }

// MarshalJSON writes seconds.
func (a Age) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(a).Seconds()) }

// UnmarshalJSON reads seconds.
func (a *Age) UnmarshalJSON(data []byte) error {
	var seconds float64
	err := json.Unmarshal(data, &seconds)
	*a = Age(time.Duration(seconds * float64(time.Second)).Round(time.Millisecond))
	return err
}

// String gives the condition as Type=Status/Reason.
func (o Observation) String() string {
	if o.Reason == "" {
		return o.Type + "=" + o.Status
	}
	return o.Type + "=" + o.Status + "/" + o.Reason
}

// Hosted reports whether t is a HyperShift or HyperFleet cluster, or its control
// plane or node pool.
func (t Timeline) Hosted() bool {
	return slices.Contains([]string{hostedCluster, hostedControlPlane, nodePool, fleetCluster}, t.Kind)
}

// News returns the observations of a judged timeline that were still unhealthy at
// the end and are not usual, causes first. Ties go by name, not by time, so that
// one fault leads with the same condition every night.
func (t Timeline) News() []Observation {
	var news []Observation
	for _, o := range t.Observations {
		if o.isNews() {
			news = append(news, o)
		}
	}
	slices.SortFunc(news, func(a, b Observation) int {
		return cmp.Or(cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Type, b.Type))
	})
	return news
}

// Faults returns the news that can be held against a change. Other resources than
// a hosted cluster come and go in a test's log, so that one was last seen
// unhealthy counts only if that was in a dump or as a test gave up.
func (t Timeline) Faults() []Observation {
	return slices.DeleteFunc(t.News(), func(o Observation) bool { return !t.Hosted() && !o.Closing })
}

func (o Observation) isNews() bool { return o.Final && o.Health == Unhealthy && !o.Usual }

// last returns the last observation of a type, or the zero Observation.
func (t Timeline) last(conditionType string) Observation {
	if i := t.before(len(t.Observations), conditionType); i >= 0 {
		return t.Observations[i]
	}
	return Observation{}
}
