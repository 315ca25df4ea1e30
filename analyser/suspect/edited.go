package suspect

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// An EditedFile is what one commit did to one file.
//
// Masking a line takes the whole file and is slow, so it is left to
// [EditedFile.Quote]. The lines are unexported so that no document can carry them out.
type EditedFile struct {
	Path string

	lines         []Line
	objects       []ObjectType
	before, after string
	secrets       []string
}

// A Line is one that a commit added or removed. Its text is not masked.
type Line struct {
	// Number is in the version of the file that has the line.
	Number int
	Text   string
	// Code is Text without its comment and the spaces around it.
	Code    string
	Removed bool
	// Block is nil unless the file is a manifest, a test or Terraform, and was read whole.
	Block *Block
}

// A version is a file's content in one commit, and what has been worked out from it.
type version struct {
	blob    string
	content string
	outline
}

func newVersion(file, content string) version {
	hasBlocksThatLink := IsManifest(file) || IsTest(file) || IsTerraform(file)
	if !hasBlocksThatLink {
		return version{content: content}
	}
	return version{content: content, outline: outlineOf(content)}
}

// NewEditedFile places a diff's lines in the file's content before and after it. Either may be empty.
func NewEditedFile(diff gitops.FileDiff, before, after string) EditedFile {
	return editedFile(diff, newVersion(diff.File, before), newVersion(diff.File, after), nil)
}

func editedFile(diff gitops.FileDiff, before, after version, secrets []string) EditedFile {
	f := EditedFile{Path: diff.File, objects: after.objects, before: before.content, after: after.content, secrets: secrets}
	f.lines = make([]Line, 0, len(diff.Added)+len(diff.Removed))
	for i, edited := range slices.Concat(diff.Added, diff.Removed) {
		line := Line{Number: edited.Line, Text: edited.Text, Code: gitops.WithoutComment(diff.File, edited.Text), Removed: i >= len(diff.Added)}
		if line.Removed {
			line.Block = before.at(line.Number)
		} else {
			line.Block = after.at(line.Number)
		}
		f.lines = append(f.lines, line)
	}
	return f
}

// Lines returns those that were added, and then those that were removed.
func (f EditedFile) Lines() []Line { return f.lines }

// Objects returns the types of the Kubernetes objects that the commit leaves in the file.
func (f EditedFile) Objects() []ObjectType { return f.objects }

// Quote returns a line's code with its secrets masked.
func (f EditedFile) Quote(line Line) string {
	content := f.after
	if line.Removed {
		content = f.before
	}
	text := redact.ForFile(content)(line.Number, line.Text)
	redact.Value(&text, f.secrets...)
	return gitops.WithoutComment(f.Path, text)
}

// withoutContents returns the file with only its edited lines, so that the rest can be freed.
func (f EditedFile) withoutContents() EditedFile {
	f.before, f.after = "", ""
	f.objects = nil
	f.lines = list.Map(f.lines, func(line Line) Line {
		line.Block = nil
		return line
	})
	return f
}
