package link

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/whole"
)

// An editKind says what an edit changed. Kinds combine as bits.
type editKind int

const (
	pinEdit     editKind = 1 << iota // a deployed version, or a tag in its registry
	lineEdit                         // any other line
	installEdit                      // the version of a tool, provider or package
)

// An edit is one thing that a change did, with the names of what it did it to.
// Repositories keep a service's settings in a folder, in a file or under a key, so any of those may name it.
type edit struct {
	*place
	kind editKind
	// line is a stand-in, with only a number and code, unless the edit is a line's.
	line *suspect.Line
	// pin and install are set for the edits of those kinds.
	pin     *gitops.PinChange
	install *suspect.Install
	// newValue is that of the pin which a revert would put back, if there is one.
	newValue string
	names    []name
}

// A place is what the edits of one file have in common.
type place struct {
	path string
	// file is empty if the change has no diff of it.
	file  suspect.EditedFile
	chart name
	// inTemplate says that it defines a part of a hosted cluster.
	inTemplate         bool
	isTest, isManifest bool
	// stem is the part of its name that may be a service's.
	stem      string
	citations []citation
}

// quote returns the edit's line, masked.
func (e edit) quote() Quote {
	text := e.line.Code
	if e.kind == lineEdit {
		text = e.file.Quote(*e.line)
	}
	return Quote{Text: text, Path: e.path, Line: e.line.Number}
}

// allNames returns the edit's own names, nearest first, and then its chart's.
func (e edit) allNames() []name { return append(slices.Clip(e.names), e.chart) }

// description matches a line that only explains a setting to people, in YAML, JSON or Terraform.
var description = regexp.MustCompile(`^"?description"?\s*[:=]`)

// uses reports whether an edited line holds a whole identifier, or a message.
func (e edit) uses(term string) bool {
	code := e.line.Code
	if e.kind != lineEdit || !strings.Contains(code, term) || description.MatchString(code) {
		return false
	}
	if isLiteral(term) {
		return whole.Name.In(code, term)
	}
	return isMessage(term) || slices.Contains(plainWord.FindAllString(code, -1), term)
}

// edits returns c's versions first, and then its other lines.
func (m *Matcher) edits(c suspect.Change) []edit {
	lines := m.lineEdits(c)
	nameLines(lines)
	places := map[string]*place{}
	var edits []edit
	for i, pin := range slices.Concat(c.Pins, c.MovedTags) {
		if places[pin.File] == nil {
			places[pin.File] = m.placeOf(newestEdit(c, pin.File))
		}
		line := &suspect.Line{Number: pin.Line, Code: pin.After}
		e := edit{place: places[pin.File], kind: pinEdit, line: line, pin: &pin, names: pinNames(pin.File, pin.Place, pin.Component)}
		if i < len(c.Pins) {
			e.newValue = pin.After
		} else {
			line.Code, _, _ = strings.Cut(pin.After, "@") // the repository has no digest for a tag that moved
		}
		edits = append(edits, e)
	}
	for _, install := range c.Installs {
		line := &suspect.Line{Number: install.Edit.Line, Code: install.Edit.Text}
		e := edit{place: &place{path: install.File}, kind: installEdit, line: line, install: &install}
		if install.IsPin {
			e.newValue = line.Code
		}
		edits = append(edits, e)
	}
	return append(edits, lines...)
}

// newestEdit returns what a change last did to a file. It has only the path if there is no diff of it.
func newestEdit(c suspect.Change, file string) suspect.EditedFile {
	for _, edited := range slices.Backward(c.Edited) {
		if edited.Path == file {
			return edited
		}
	}
	return suspect.EditedFile{Path: file}
}

func (m *Matcher) placeOf(file suspect.EditedFile) *place {
	definesPart := slices.ContainsFunc(file.Objects(), func(object suspect.ObjectType) bool {
		group := m.system.Groups[object.Kind]
		isOfOtherGroup := object.Group != "" && group != "" && object.Group != group
		return slices.Contains(m.system.Kinds, object.Kind) && !isOfOtherGroup
	})
	p := &place{
		path: file.Path, file: file, chart: m.chartOf(file.Path), stem: fileStem(file.Path),
		inTemplate: definesPart, isTest: suspect.IsTest(file.Path), isManifest: suspect.IsManifest(file.Path),
	}
	// A file of values is named by every command that reads it, and a test's by every failure in it.
	isNamedAnyway := p.isTest || strings.Contains(path.Base(p.path), "values")
	p.citations = list.Where(m.citations, func(c citation) bool { return c.isOf(p.path) && (c.isMessage || !isNamedAnyway) })
	return p
}

// lineEdits returns c's edited lines, without their names. It leaves out comments, and the lines that spell a pin.
func (m *Matcher) lineEdits(c suspect.Change) []edit {
	var edits []edit
	spellings := pinSpellings(c.Pins)
	for _, file := range c.Edited {
		if !suspect.IsOwnCode(file.Path) {
			continue
		}
		in, pinWords, lines := m.placeOf(file), spellings[file.Path], file.Lines()
		isChart := path.Base(file.Path) == "Chart.yaml"
		for i, line := range lines {
			spellsPin := len(pinWords) > 0 && slices.ContainsFunc(nameWords(line.Code), func(word string) bool { return pinWords[word] })
			if line.Code != "" && !spellsPin && (!isChart || !describesChart(line)) {
				edits = append(edits, edit{place: in, kind: lineEdit, line: &lines[i]})
			}
		}
	}
	return edits
}

// nameLines gives the edits of manifests the names of their file and keys. Neighbours mostly have the same.
func nameLines(edits []edit) {
	var section *suspect.Block
	var names []name
	for i, e := range edits {
		if e.line.Block == nil || !e.isManifest {
			continue
		}
		if own := e.line.Block.Section(); own != section {
			section, names = own, guessedNames(slices.Insert(own.Keys(), 0, e.stem))
		}
		edits[i].names = names
	}
}

// pinSpellings returns, for each file, the words that set the old and the new values of its pins apart.
func pinSpellings(pins []gitops.PinChange) map[string]map[string]bool {
	spellings := map[string]map[string]bool{}
	for _, pin := range pins {
		if spellings[pin.File] == nil {
			spellings[pin.File] = map[string]bool{}
		}
		before, after := nameWords(pin.Before), nameWords(pin.After)
		for _, word := range slices.Concat(before, after) {
			if !slices.Contains(before, word) || !slices.Contains(after, word) {
				spellings[pin.File][word] = true
			}
		}
	}
	return spellings
}

// nameWords splits text into whole names and versions.
func nameWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '.' && !strings.ContainsRune(string(whole.Name), r) })
}

// describesChart reports whether a line of a Chart.yaml only tells people about the chart.
func describesChart(line suspect.Line) bool {
	keys := append(line.Block.Keys(), anyGroup(assignment, line.Code))
	return slices.Contains([]string{"description", "maintainers", "keywords", "home", "sources", "icon", "annotations"}, keys[0])
}
