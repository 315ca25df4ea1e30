package verdict

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
)

// An edit is one thing that a change did, with the names of what it did it to.
// Repositories keep a service's settings in a folder, in a file or under a key, so any of those may name it.
type edit struct {
	Quote
	image   *gitops.PinChange // nil for any other line
	removed bool
	names   []name
	chart   name
	// template says that its file defines a part of a hosted cluster.
	template bool
}

// edits returns c's images first, then its other lines, comments aside.
func (w *weighing) edits(c Change) []edit {
	var edits []edit
	for _, image := range c.Pins {
		edits = append(edits, edit{
			Quote: Quote{Text: image.After, Path: image.File, Line: image.Line}, image: &image,
			names: imageNames(image.File, image.Place, image.Component), chart: w.chartOf(image.File),
			template: c.Sources[image.File].defines(w.System.Kinds),
		})
	}
	for _, d := range c.Diff {
		for side, lines := range [][]gitops.DiffLine{d.Added, d.Removed} {
			source := []string{c.Sources[d.File].After, c.Sources[d.File].Before}[side]
			owners, chart, template := outline(source), w.chartOf(d.File), c.Sources[d.File].defines(w.System.Kinds)
			for _, line := range lines {
				if code := withoutComment(line.Text); code != "" && !c.spellsImage(d.File, code) {
					e := edit{Quote: Quote{Text: code, Path: d.File, Line: line.Line}, removed: side == 1, chart: chart, template: template}
					if line.Line <= len(owners) {
						e.names = guesses(append(stems(d.File), owners[line.Line-1]...))
					}
					edits = append(edits, e)
				}
			}
		}
	}
	return edits
}

// spellsImage reports whether a line of a file holds the old or the new version of one of c's images.
func (c Change) spellsImage(file, line string) bool {
	holds := func(reference string) bool {
		return reference != "" && strings.Contains(line, reference[strings.LastIndexAny(reference, ":/")+1:])
	}
	return slices.ContainsFunc(c.Pins, func(i gitops.PinChange) bool { return i.File == file && (holds(i.Before) || holds(i.After)) })
}

func withoutComment(line string) string {
	for _, mark := range []string{" #", " //"} {
		line, _, _ = strings.Cut(" "+strings.TrimSpace(line), mark)
	}
	return strings.TrimSpace(line)
}

var placeWord = regexp.MustCompile(`[A-Za-z][\w-]*`)

// imageNames returns an image's own name, which may be empty, and then those of the keys above it, nearest first.
func imageNames(file, place, component string) []name {
	keys := placeWord.FindAllString(place, -1)
	slices.Reverse(keys)
	return append([]name{{strings.ToLower(component), true}}, guesses(append(keys, stems(file)...))...)
}

var hump = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// guesses spells keys as Kubernetes spells names.
func guesses(words []string) []name {
	var names []name
	for _, word := range words {
		if word = strings.ToLower(hump.ReplaceAllString(word, "$1-$2")); !structural(word) {
			names = append(names, name{text: word})
		}
	}
	return names
}

var stemAffix = regexp.MustCompile(`^(values|patch)[-_.]|[-_.](values|patch|app|application|deployment|release)$`)

func stems(file string) []string {
	return []string{stemAffix.ReplaceAllString(strings.TrimSuffix(path.Base(file), path.Ext(file)), "")}
}

var yamlKey = regexp.MustCompile(`^( *)(- +)?"?([\w.-]+)"?:(?: +["']?([\w.-]+))?`)

// outline returns, for each line of a YAML file, the keys above it and the names
// of the list items and the document that it is in. It goes by indentation alone,
// which holds in templates and block strings too.
func outline(source string) [][]string {
	type level struct {
		indent int
		word   string
	}
	var (
		owners   [][]string
		open     []level
		document string
	)
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "---") {
			open, document = nil, ""
		}
		if m := yamlKey.FindStringSubmatch(line); m != nil {
			margin, dash, key, value := len(m[1]), m[2], m[3], m[4]
			indent := margin + len(dash)
			// A dash ends the item before it, which stands half a step out from its keys.
			open = slices.DeleteFunc(open, func(l level) bool { return l.indent >= indent || dash != "" && l.indent > margin })
			switch {
			case key == "name" && dash != "":
				open = append(open, level{margin + 1, value})
			case key == "name" && len(open) == 1 && open[0].word == "metadata":
				document = value
			default:
				open = append(open, level{indent, key})
			}
		}
		words := []string{document}
		for _, l := range open {
			words = append(words, l.word)
		}
		owners = append(owners, words)
	}
	return owners
}

// chartOf returns the name of the chart that a file belongs to. Without a
// Chart.yaml above it, a YAML file's own folder stands for that.
func (w *weighing) chartOf(file string) name {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if w.charts[dir] {
			return name{strings.ToLower(path.Base(dir)), true}
		}
	}
	if !IsManifest(file) {
		return name{}
	}
	dir := path.Dir(file)
	for slices.Contains(vocabulary().Scaffolding, path.Base(dir)) || path.Base(path.Dir(dir)) == "overlays" {
		dir = path.Dir(dir)
	}
	// A folder of files that are named after services is a cluster's or a namespace's.
	stem := strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	own := strings.HasPrefix(stem, "values") || slices.Contains(vocabulary().Ordinary, stem) || slices.Contains(vocabulary().Workloads, stem) || stem == "kustomization"
	return name{strings.ToLower(strings.TrimPrefix(path.Base(dir), ".")), own}
}

// IsManifest reports whether a file is of a kind whose [Source] the verdict reads.
func IsManifest(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".tpl", ".j2"}, strings.ToLower(path.Ext(file)))
}

var kindLine = regexp.MustCompile(`kind"?: *["']?(\w+)`)

// defines reports whether a manifest has an object of one of the kinds.
func (s Source) defines(kinds []string) bool {
	return slices.ContainsFunc(kindLine.FindAllStringSubmatch(s.After, -1), func(m []string) bool { return slices.Contains(kinds, m[1]) })
}
