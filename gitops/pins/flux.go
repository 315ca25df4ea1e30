package pins

import (
	"slices"
	"strings"
)

// Flux writes a chart's address apart from its version:
//
//	kind: HelmRepository              kind: HelmRelease
//	metadata: {name: tools}           spec: {chart: {spec: {chart: vault, version: 0.30.1, sourceRef: {name: tools}}}}
//	spec: {url: https://charts.example}
//
// Other releases may need the new address, so it is not put back. A version
// that the new address may lack is then not put back either.

// lostHelmRepositories returns the names of the HelmRepositories that a commit removed or gave another address.
func lostHelmRepositories(files []ChangedFile) map[string]bool {
	before, after := map[string]string{}, map[string]string{}
	for _, file := range files {
		file.Before.addHelmRepositories(before)
		file.After.addHelmRepositories(after)
	}
	lost := map[string]bool{}
	for name, url := range before {
		lost[name] = after[name] != url
	}
	return lost
}

// addHelmRepositories adds the address of each of a file's HelmRepositories, by name. It accepts a nil file.
func (f *File) addHelmRepositories(urls map[string]string) {
	if !f.isText() || !strings.Contains(f.src, "HelmRepository") || !f.isParsedYAML() {
		return
	}
	for _, document := range f.root.children {
		if document.child("kind").scalar() == "HelmRepository" {
			urls[document.child("metadata").child("name").scalar()] = document.child("spec").child("url").scalar()
		}
	}
}

// skipChartsFrom drops and returns the moves of charts whose old version came from one of the repositories.
func (r *reverter) skipChartsFrom(repositories map[string]bool) []Skip {
	var skipped []Skip
	r.moves = slices.DeleteFunc(r.moves, func(m plannedMove) bool {
		isLost := m.before.kind == Chart && repositories[m.before.holder.child("sourceRef").child("name").scalar()]
		if isLost {
			skipped = append(skipped, Skip{Change: m.change, Reason: SourceChanged})
		}
		return isLost
	})
	return skipped
}
