package failure

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// anyTime is a date and a time, as in "apply.20310304-041627.log" or "[Container] 2031/03/04 04:16:27".
var anyTime = regexp.MustCompile(`(20\d\d)[-/]?(\d\d)[-/]?(\d\d)[T _-](\d\d):?(\d\d):?(\d\d)`)

// firstTime returns the time in a *.FAILED.log's name, or else the first in its lines. It is taken to be UTC.
func firstTime(name string, lines []logLine) time.Time {
	if RoleOf(name) != FailedLog {
		return time.Time{}
	}
	for _, line := range slices.Concat([]logLine{{text: path.Base(name)}}, lines) {
		if !line.time.IsZero() {
			return line.time
		}
		if m := anyTime.FindStringSubmatch(line.text); m != nil {
			if at, err := time.Parse("20060102150405", strings.Join(m[1:], "")); err == nil {
				return at
			}
		}
	}
	return time.Time{}
}

// attributeFailedLogs gives each *.FAILED.log to the step that it is about, since a
// teardown step often saves the logs of what an earlier step started. That is the step
// which was running when the log began, or else the failed step if its output names the log.
func (b *build) attributeFailedLogs(failedStep string) {
	for i, s := range b.sections {
		if RoleOf(s.path) != FailedLog {
			continue
		}
		moved := *s
		if test, _ := folderOf(s.path); b.stepRunningAt(s.started, test) != "" {
			moved.step = b.stepRunningAt(s.started, test)
		} else if failedStep != "" && sharedName(s.path, b.outputOf(failedStep)) > 0 {
			moved.step = failedStep
		}
		b.sections[i] = &moved
	}
}

// stepRunningAt returns the step of a multi-stage test that was running at a time, or "".
func (b *build) stepRunningAt(at time.Time, test string) string {
	for _, s := range b.steps {
		ranThen := !at.IsZero() && !s.Started.After(at) && !s.Finished.Before(at)
		if ranThen && b.isPartOf(s.Name, test) && !isObserver(s) {
			return s.Name
		}
	}
	return ""
}

// outputOf returns the candidates in a step's own log, as one text.
func (b *build) outputOf(step string) string {
	var text strings.Builder
	for _, s := range b.sections {
		if s.step == step && RoleOf(s.path) != FailedLog {
			for _, c := range s.candidates {
				text.WriteString(c.Text + "\n")
			}
		}
	}
	return text.String()
}

// sharedName returns the length of the longest start of a file's name that text mentions, if that
// is two words or more. "ci-x7-east-apply.log" shares "ci-x7-east" with "Pipeline ci-x7-east-pipe failed".
func sharedName(file, text string) int {
	name, _, _ := strings.Cut(path.Base(file), ".")
	for strings.Contains(name, "-") {
		if strings.Contains(text, name) {
			return len(name)
		}
		name = name[:strings.LastIndexByte(name, '-')]
	}
	return 0
}

// dumpNames are in the paths of files that record the state of what was tested, best first.
var dumpNames = []string{".failed.log", "log-bundle", "hostedcluster", "must-gather", "dump", "events"}

// artifactToOpen returns the file that is most likely to say more than a failure's key
// lines, or "": one that the best of them names, or else a dump. The failed step's own
// files come first, and the larger of two equals.
func (b *build) artifactToOpen(f Failure) string {
	var text string
	for _, line := range atMost(3, f.Lines) {
		text += line.Text + "\n"
	}
	var best string
	var bestRank []int
	for _, file := range b.listing {
		lower := strings.ToLower(file.Name)
		dump := slices.IndexFunc(dumpNames, func(name string) bool { return strings.Contains(path.Base(lower), name) })
		shared := sharedName(file.Name, text)
		isOwn := StepOf(file.Name) == f.Step
		isQuoted := len(f.Lines) > 0 && f.Lines[0].Path == file.Name
		isUseful := shared > 0 && isOwn || dump > 0 || dump == 0 && isOwn
		if role := RoleOf(file.Name); role != Ignored && role != FailedLog || isQuoted || !isUseful {
			continue
		}
		rank := []int{0, 0, -dump, int(file.Size)}
		if isOwn {
			rank[0], rank[1] = 1, shared
		}
		if cmp.Or(slices.Compare(rank, bestRank), strings.Compare(best, file.Name)) > 0 {
			best, bestRank = file.Name, rank
		}
	}
	return best
}
