package report

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// How many of an analysis's pods and dumps a report shows.
const (
	maxPods  = 5
	maxDumps = 6
)

// brokenPods lists the pods that crash, cannot pull or cannot be scheduled in the dumps that were read.
func brokenPods(a *analyser.Analysis) []block {
	var items list
	for _, p := range firstN(a.Pods, maxPods) {
		entry := item{Tone: bad, Line: Say("%s: %s", podName(p), strong(p.Reason))}
		if p.Image != "" {
			entry.Below = append(entry.Below, Line{Code(prose.ShortDigests(p.Image))})
		}
		if p.Name != "" {
			entry.Below = append(entry.Below, excerpt{Source: fileLink(a, p.Path, p.Line), Text: p.LastError})
		}
		items = append(items, entry)
	}
	return withRest(items, len(a.Pods)).orNothing()
}

// implicatedPod returns the failing pod that links the best suspect to the failure, if one does.
func implicatedPod(a *analyser.Analysis) Line {
	for _, reason := range bestSuspect(a).For {
		i := slices.IndexFunc(a.Pods, func(p pods.Pod) bool { return p.Name != "" && p.Path == reason.Log.Path })
		if i >= 0 {
			p := a.Pods[i]
			return Say("%s: %s", Code(p.Name), quoted(strings.TrimSuffix(p.Reason+": "+p.LastError, ": "), maxErrorInDigest))
		}
	}
	return nil
}

// podName returns "namespace/name, container c". A published report has no name for a private pod.
func podName(p pods.Pod) Line {
	if p.Name == "" {
		return Say("A pod in a private dump")
	}
	name := Code(strings.TrimPrefix(p.Namespace+"/"+p.Name, "/"))
	if p.Container == "" {
		return Line{name}
	}
	return Say("%s, container %s", name, Code(p.Container))
}

// unreadDumps returns the dumps whose buckets the configuration does not list.
func unreadDumps(a *analyser.Analysis) []analyser.Dump {
	return slices.DeleteFunc(slices.Clone(a.Dumps), func(d analyser.Dump) bool { return d.Listed })
}

// dumps names the cluster dumps that the log points to, and says how to have them read.
func dumps(a *analyser.Analysis) []block {
	var items list
	for _, dump := range firstN(a.Dumps, maxDumps) {
		items = append(items, item{Line: Line{Code(dump.URL).linkedTo(a.Link(dump.Path, dump.Line))}})
	}
	blocks := withRest(items, len(a.Dumps)).orNothing()
	if len(unreadDumps(a)) > 0 {
		blocks = append(blocks, Say("A dump is read only if its bucket is listed under `dumps` in the configuration, or if its address is given to `--evidence`."))
	}
	return blocks
}
