package tools

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/internal/fit"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// foldCopies drops the hits that better files of the same build or repository have too. A step's log
// is copied into the console log as it is, and into reports with escapes and other text around it.
func foldCopies(found []hits) {
	type key struct{ folder, message string }
	shown := map[key][]*hit{}
	inFolder := map[string][]*hit{}
	for i, h := range found {
		// Outside a build it matters which files have a line, so a few are shown.
		room := maxCopies
		if h.file.InBuild() {
			room = 1
		}
		folder := h.file.Folder()
		isReport := h.file.InBuild() && failure.RoleOf(h.file.Name()) >= failure.TestJUnit
		found[i].lines = slices.DeleteFunc(h.lines, func(copied *hit) bool {
			var original *hit
			if same := shown[key{folder, copied.message}]; len(same) >= room {
				original = same[len(same)-1]
			} else if isReport {
				original = quotedIn(copied.message, inFolder[folder])
			}
			if original != nil {
				original.copies = append(original.copies, place{h.file.Path, copied.number})
			}
			return original != nil
		})
		for _, kept := range found[i].lines {
			shown[key{folder, kept.message}] = append(shown[key{folder, kept.message}], kept)
		}
		inFolder[folder] = append(inFolder[folder], found[i].lines...)
	}
}

var unescapeJSON = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\t`, "\t", `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// quotedIn returns the first of some hits whose message a line of XML or JSON holds, or nil.
func quotedIn(line string, candidates []*hit) *hit {
	const enough, compared = 20, 500 // bytes of a message, and candidates
	inJSON := unescapeJSON.Replace(line)
	for _, h := range list.First(candidates, compared) {
		if len(h.message) >= enough && (strings.Contains(line, h.message) || strings.Contains(inJSON, h.message)) {
			return h
		}
	}
	return nil
}

// group returns a file's hits. The first line of each shape comes before any other, and in a
// log the hits are taken from both ends, since its last lines are as likely to matter as its first.
func (h hits) group() fit.Group {
	byShape := map[string][]*hit{}
	var shapes []string
	for _, found := range h.lines {
		shape := logs.Shape(found.message)
		if byShape[shape] == nil {
			shapes = append(shapes, shape)
		}
		byShape[shape] = append(byShape[shape], found)
	}
	var firsts, others []fit.Item
	for i := range shapes {
		shape := shapes[i/2]
		if i%2 == 1 {
			shape = shapes[len(shapes)-1-i/2]
		}
		variants := byShape[shape]
		if last := len(variants) - 1; len(variants) > maxVariants {
			for _, hidden := range variants[1:last] {
				variants[0].alike += hidden.count
			}
			variants = []*hit{variants[0], variants[last]}
		}
		firsts = append(firsts, variants[0].item(h.file))
		for _, variant := range variants[1:] {
			others = append(others, variant.item(h.file))
		}
	}
	return fit.Group{Name: h.file.Path, Items: append(firsts, others...)}
}

func (h *hit) item(f tree.File) fit.Item {
	var notes []string
	if h.count > 1 {
		notes = append(notes, fmt.Sprintf("%d times, last at line %d", h.count, h.lastNumber))
	}
	if h.alike > 0 {
		notes = append(notes, fmt.Sprintf("%d more like it are left out", h.alike))
	}
	if len(h.copies) > 0 {
		notes = append(notes, "also in "+nameCopies(f, h.copies))
	}
	line := fmt.Sprintf("%s:%d: %s", f.Path, h.number, h.text)
	if len(notes) > 0 {
		line += "  (" + strings.Join(notes, "; ") + ")"
	}
	return fit.Item{Position: h.number, Text: line, Context: h.context}
}

// nameCopies names the first of the other files that have a line of f, each at its first copy.
func nameCopies(f tree.File, copies []place) string {
	copies = slices.CompactFunc(slices.Clone(copies), func(a, b place) bool { return a.path == b.path })
	names := list.Map(list.First(copies, maxNamed), func(p place) string { return fmt.Sprintf("%s:%d", shortPath(p.path, f), p.number) })
	if left := len(copies) - len(names); left > 0 {
		return strings.Join(names, ", ") + " and " + prose.Count(left, "other file")
	}
	return strings.Join(names, ", ")
}

// shortPath writes "…" for the folders that a path shares with a file.
func shortPath(name string, beside tree.File) string {
	for dir := path.Dir(beside.Path); len(dir) > len(beside.Folder()); dir = path.Dir(dir) {
		if rest, isBelow := strings.CutPrefix(name, dir+"/"); isBelow {
			return "…/" + rest
		}
	}
	return name
}
