package link

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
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
	Quote
	kind editKind
	// pin and install are set for the edits of those kinds.
	pin     *gitops.PinChange
	install *suspect.Install
	// newValue is that of the pin which a revert would put back, if there is one.
	newValue string
	removed  bool
	names    []name
	chart    name
	// inTemplate says that its file defines a part of a hosted cluster.
	inTemplate bool
	// test is the title of the test whose body it is in, and resource the type of the Terraform resource.
	test, resource string
}

// allNames returns the edit's own names, nearest first, and then its chart's.
func (e edit) allNames() []name { return append(slices.Clone(e.names), e.chart) }

// description matches a line that only explains a setting to people, in YAML, JSON or Terraform.
var description = regexp.MustCompile(`^"?description"?\s*[:=]`)

// uses reports whether an edited line holds an identifier as a whole word, or a message.
func (e edit) uses(term string) bool {
	if e.pin != nil || !strings.Contains(e.Text, term) || description.MatchString(e.Text) {
		return false
	}
	return isMessage(term) || slices.Contains(plainWord.FindAllString(e.Text, -1), term)
}

// edits returns c's pins first, and then its other lines.
func (m *Matcher) edits(c suspect.Change) []edit {
	var edits []edit
	for _, pin := range c.Pins {
		edits = append(edits, m.editOfPin(c, pin))
	}
	for _, tag := range c.MovedTags {
		e := m.editOfPin(c, tag)
		e.Text, _, _ = strings.Cut(tag.After, "@")
		e.newValue = ""
		edits = append(edits, e)
	}
	for _, install := range c.Installs {
		e := edit{Quote: Quote{Text: install.Edit.Text, Path: install.File, Line: install.Edit.Line}, kind: installEdit, install: &install}
		if install.IsPin {
			e.newValue = e.Text
		}
		edits = append(edits, e)
	}
	for _, diff := range c.Diff {
		contents := c.Contents[diff.File]
		chart := m.chartOf(diff.File)
		inTemplate := definesPartOf(m.system, contents.After)
		after, before := structureOf(diff.File, contents.After), structureOf(diff.File, contents.Before)
		for _, e := range editedLines(c, diff) {
			side := after
			if e.removed {
				side = before
			}
			e.chart = chart
			e.inTemplate = inTemplate
			e.resource = titleAt(side.resources, e.Line)
			if !narration.MatchString(e.Text) {
				e.test = titleAt(side.tests, e.Line)
			}
			if 0 < e.Line && e.Line <= len(side.outline) {
				keys := side.outline[e.Line-1]
				if describesChart(diff.File, keys) {
					continue
				}
				e.names = guessedNames(append([]string{fileStem(diff.File)}, keys...))
			}
			edits = append(edits, e)
		}
	}
	return edits
}

func (m *Matcher) editOfPin(c suspect.Change, pin gitops.PinChange) edit {
	return edit{
		Quote:      Quote{Text: pin.After, Path: pin.File, Line: pin.Line},
		kind:       pinEdit,
		pin:        &pin,
		newValue:   pin.After,
		names:      pinNames(pin.File, pin.Place, pin.Component),
		chart:      m.chartOf(pin.File),
		inTemplate: definesPartOf(m.system, c.Contents[pin.File].After),
	}
}

// describesChart reports whether a line under these keys only tells people about a Helm chart.
func describesChart(file string, keys []string) bool {
	descriptive := []string{"description", "maintainers", "keywords", "home", "sources", "icon", "annotations"}
	return path.Base(file) == "Chart.yaml" && len(keys) > 0 && slices.Contains(descriptive, keys[0])
}

// A structure says what each line of a file belongs to.
type structure struct {
	outline          [][]string
	tests, resources []block
}

func structureOf(file, source string) structure {
	switch {
	case source == "":
		return structure{}
	case suspect.IsManifest(file):
		return structure{outline: gitops.Outline(source)}
	case suspect.IsTerraform(file):
		return structure{resources: blocks(source, declaredResource)}
	}
	return structure{tests: blocks(source, declaredTest)}
}

// lineEdits returns the edited lines of all of c's files, without their names.
func lineEdits(c suspect.Change) []edit {
	var edits []edit
	for _, diff := range c.Diff {
		edits = append(edits, editedLines(c, diff)...)
	}
	return edits
}

// sampleFile matches examples and tests' data, which nothing runs.
var sampleFile = regexp.MustCompile(`(?:^|/)(?:examples?|testdata|fixtures)/|\.example$`)

// editedLines returns the lines of one file's diff, without comments and without those that spell a pin.
func editedLines(c suspect.Change, diff gitops.FileDiff) []edit {
	if suspect.IsCopiedOrGenerated(diff.File) || sampleFile.MatchString(diff.File) {
		return nil
	}
	pins := slices.DeleteFunc(slices.Clone(c.Pins), func(pin gitops.PinChange) bool { return pin.File != diff.File })
	var edits []edit
	for i, line := range slices.Concat(diff.Added, diff.Removed) {
		code := gitops.WithoutComment(diff.File, line.Text)
		spellsPin := slices.ContainsFunc(pins, func(pin gitops.PinChange) bool { return pin.SpelledBy(diff.File, code) })
		if code != "" && !spellsPin {
			edits = append(edits, edit{Quote: Quote{Text: code, Path: diff.File, Line: line.Line}, kind: lineEdit, removed: i >= len(diff.Added)})
		}
	}
	return edits
}

// objectType matches an object's kind, and the API group if that is on the line above.
var objectType = regexp.MustCompile(`(?:apiVersion"?: *["']?([\w.-]+)/\S+\s+"?)?kind"?: *["']?(\w+)`)

// definesPartOf reports whether a manifest has an object of one of the system's kinds.
func definesPartOf(s conditions.System, manifest string) bool {
	for _, match := range objectType.FindAllStringSubmatch(manifest, -1) {
		group, kind := match[1], match[2]
		isOfOtherGroup := group != "" && s.Groups[kind] != "" && group != s.Groups[kind]
		if slices.Contains(s.Kinds, kind) && !isOfOtherGroup {
			return true
		}
	}
	return false
}
