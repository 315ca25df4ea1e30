package link

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A citation is a file that the failure points to: by its path, a stack frame, or a message that is written there.
type citation struct {
	// path may have more folders before it than the repository's, or fewer.
	path string
	// line is 0 if the failure gives none.
	line      int
	isMessage bool
	clue      *clue
}

// citedPath matches a path with a folder, and any line after it, as in "vpc/main.tf line 90" and "pay/plan.go:31".
var citedPath = regexp.MustCompile(`(\w[\w.@+-]*(?:/[\w.@+-]*\w)+)(?:"?(?::|[:,]? line )(\d{1,7}))?`)

// citationsOf returns where the failure's message is raised, the paths in its clues, and its top frames.
func (m *Matcher) citationsOf(code []gitops.FileLine) []citation {
	const maxRaisers, maxFrames = 2, 3
	var found []citation
	for _, line := range code {
		for _, message := range raisedMessages(line.Text) {
			if clue := m.clueQuoting(message); clue != nil && suspect.IsOwnCode(line.File) {
				found = append(found, citation{line.File, line.Line, true, clue})
				break
			}
		}
	}
	if len(found) > maxRaisers {
		found = nil // it could have come from any of them
	}
	for i, c := range m.clues {
		for _, match := range citedPath.FindAllStringSubmatch(c.Text, -1) {
			line, _ := strconv.Atoi(match[2]) // 0 if there is none
			found = append(found, citation{match[1], line, false, &m.clues[i]})
		}
	}
	if lines := keyLines(m.failure); len(lines) > 0 {
		first := m.clueOfLine(lines[0])
		frames := list.Where(m.failure.Locations, func(l failure.Location) bool { return l.Test == lines[0].Test })
		for _, frame := range list.First(frames, maxFrames) {
			found = append(found, citation{strings.TrimLeft(frame.File, "./"), frame.Line, false, first})
		}
	}
	return found
}

// isOf reports whether a file of the repository is the cited one. A name without a folder is not enough, since every module has a main.tf.
func (c citation) isOf(file string) bool {
	if c.isMessage {
		return c.path == file
	}
	shorter, longer := c.path, file
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	folders, found := strings.CutSuffix(longer, shorter)
	return found && (folders == "" || strings.HasSuffix(folders, "/")) && strings.Contains(shorter, "/")
}

// Source returns the line of the deployed repository that the error comes from, if it resolves to one.
func (m *Matcher) Source() (file string, line int, found bool) {
	for _, c := range m.citations {
		if files := list.Where(m.files, c.isOf); len(files) == 1 && c.line > 0 {
			return files[0], c.line, true
		}
	}
	return "", 0, false
}

// plainWords matches three plain words or more, of which a message is made.
var plainWords = regexp.MustCompile(`[A-Za-z]+(?: [A-Za-z']+){2,}`)

// MessageParts returns pieces of a failure's first key line to search the repository for, to fill [Deployment.Code].
// A message has values between its words, so the pieces are short, and overlap.
func MessageParts(f failure.Failure) []string {
	const length, maxParts = 3, 8
	var parts []string
	for _, line := range list.First(keyLines(f), 1) {
		for _, run := range plainWords.FindAllString(line.Text, -1) {
			words := strings.Fields(run)
			for start := 0; start+length <= len(words); start += length - 1 {
				parts = append(parts, strings.Join(words[start:start+length], " "))
			}
		}
	}
	return list.First(parts, maxParts)
}

// namesFile holds if the failure cites the edited file, and either no line of it or one near the edit.
func (s *search) namesFile(e edit) (string, *clue) {
	const nearLines = 10
	for _, c := range e.citations {
		if c.line == 0 || max(c.line-e.line.Number, e.line.Number-c.line) <= nearLines {
			return c.say(e), c.clue
		}
	}
	return "", nil
}

func (s *search) mentionsFile(e edit) (string, *clue) {
	if len(e.citations) == 0 {
		return "", nil
	}
	return e.citations[0].say(e), e.citations[0].clue
}

func (c citation) say(e edit) string {
	if c.isMessage {
		return fmt.Sprintf("The failure's message comes from %s, which it edits.", e.path)
	}
	return fmt.Sprintf("The failure names %s, which it edits.", e.path)
}
