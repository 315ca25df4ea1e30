package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// How many of an analysis's pods, dumps and warnings a report shows.
const (
	maxPods           = 5
	maxDumps          = 6
	maxWarningsOfKind = 3
)

// brokenPods lists the pods that crash, cannot pull or cannot be scheduled in the dumps that were read.
func brokenPods(a *analyser.Analysis) []block {
	var items bullets
	for _, p := range list.First(a.Pods, maxPods) {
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

var warningTitles = map[pods.WarningKind]string{
	pods.Application:   "Argo CD application",
	pods.Event:         "Warning event about",
	pods.RepeatedError: "Error in the log of",
}

// dumpWarnings lists the most frequent warnings of each kind.
func dumpWarnings(a *analyser.Analysis) []block {
	var items bullets
	shown := map[pods.WarningKind]int{}
	for _, w := range a.Warnings {
		if shown[w.Kind] == maxWarningsOfKind {
			continue
		}
		shown[w.Kind]++
		title := Say("%s %s", warningTitles[w.Kind], Code(cmp.Or(strings.TrimPrefix(w.Namespace+"/"+w.Name, "/"), "(private)")))
		if w.Count > 1 {
			title = Say("%s, %s", title, prose.Count(w.Count, "time"))
		}
		entry := item{Line: title}
		if w.Text() != "" {
			entry.Below = append(entry.Below, excerpt{Source: fileLink(a, w.Path, w.Line), Text: w.Text()})
		}
		items = append(items, entry)
	}
	return withRest(items, len(a.Warnings)).orNothing()
}

// unreadDumps returns the dumps whose buckets the configuration does not list.
func unreadDumps(a *analyser.Analysis) []analyser.Dump {
	return list.Where(a.Dumps, func(d analyser.Dump) bool { return !d.Listed })
}

// dumps names the cluster dumps that the log points to. It says how to have them read, or that they showed nothing.
func dumps(a *analyser.Analysis) []block {
	var items bullets
	for _, dump := range list.First(a.Dumps, maxDumps) {
		items = append(items, item{Line: Line{Code(dump.URL).linkedTo(a.Link(dump.Path, dump.Line))}})
	}
	blocks := withRest(items, len(a.Dumps)).orNothing()
	if a.DumpFiles > 0 && len(a.Pods)+len(a.Warnings) == 0 {
		blocks = append(blocks, Say("The dumps were read (%s). They show no failing pod, repeated error, Warning event or unhealthy Argo CD application.", prose.Count(a.DumpFiles, "file")))
	}
	if len(unreadDumps(a)) > 0 {
		blocks = append(blocks, Say("A dump is read only if its bucket is listed under `dumps` in the configuration, or if its address is given to `--evidence`."))
	}
	return blocks
}
