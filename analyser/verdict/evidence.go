package verdict

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// Evidence is all that a verdict rests on. The order of its lists means nothing.
type Evidence struct {
	// Incident holds the build to explain, and the others of any configured job.
	incident.Incident
	// AlsoFailing are the incidents of a presubmit's other failures.
	AlsoFailing []incident.Incident
	// Bounded says that the subject's job has older builds than those that were read.
	Bounded bool
	// Problems are what could not be read, of any source.
	Problems unread.Problems
	// Findings are those of the subject's conditions and dumps.
	Findings []Finding

	// NoRepository says why the GitOps repository was not read, if it was not.
	NoRepository string
	// Branch is that repository's, on which each run has its position.
	Branch gitops.Mainline
	// Deployment is the commit that the subject tested.
	Deployment link.Deployment
	// Matcher is that of [NewMatcher].
	Matcher *link.Matcher
	Changes

	// Presubmit names the one that can test a revert for the subject's job, if one is configured.
	Presubmit string
	// Diagnosis is a model's, or nil.
	Diagnosis *Diagnosis
}

// Changes are what the sources found.
type Changes struct {
	// Suspects are the inputs that changed within the incident's window.
	Suspects []suspect.Suspect
	// Undone are the changes that landed within the window and were taken back within it.
	Undone []suspect.Suspect
	// Older are the newest changes of a pin from before the window, which a reader would wonder about.
	Older []suspect.Suspect
	// SteadyTags are the images whose tags a registry says did not move within the window.
	SteadyTags []string
	// Pull is the change that the subject tested, if it is a presubmit and that could be read.
	Pull *suspect.Change
	// Gaps say what the sources could not read, and Unread what of that a later run may.
	Gaps   []Finding
	Unread unread.Problems
}

// NewMatcher returns the matcher of an incident's subject, or nil if that did not fail. dumps are the subject's.
// A resource that was unhealthy before the window opened is no clue, and is left out.
func NewMatcher(in incident.Incident, dumps scan.Contents, deployment link.Deployment) *link.Matcher {
	subject := in.Subject
	if !subject.IsRed() {
		return nil
	}
	var opened time.Time
	if in.Good != nil && !subject.Presubmit {
		opened = in.Good.Started
	}
	isOld := func(since time.Time) bool { return !since.IsZero() && since.Before(opened) }
	symptoms := link.Symptoms{Failure: *subject.Record.Failure, Private: subject.Private}
	for _, timeline := range subject.Timelines {
		if !slices.ContainsFunc(timeline.Faults(), func(o conditions.Observation) bool { return isOld(o.Time) }) {
			symptoms.Timelines = append(symptoms.Timelines, timeline)
		}
	}
	for _, pod := range dumps.Pods {
		if !isOld(pod.Since) {
			text := strings.TrimSuffix(fmt.Sprintf("pod %s: %s: %s", pod.Name, pod.Reason, pod.LastError), ": ")
			quote := link.Quote{Text: text, Path: pod.Path, Line: pod.Line, Private: pod.Private, PodReason: pod.Reason}
			symptoms.Pods = append(symptoms.Pods, link.Pod{Quote: quote, Image: pod.Image, Crashed: pod.Crashes()})
		}
	}
	for _, w := range dumps.Warnings {
		if w.IsLasting() && !isOld(w.Since) {
			symptoms.Warnings = append(symptoms.Warnings, link.Quote{Text: w.Name + ": " + w.Text(), Path: w.Path, Line: w.Line, Private: w.Private})
		}
	}
	return link.NewMatcher(symptoms, deployment)
}
