package failure

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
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
func (b *buildFiles) attributeFailedLogs(failedStep string) {
	for i, s := range b.sections {
		if RoleOf(s.path) != FailedLog {
			continue
		}
		test, _ := folderOf(s.path)
		step := b.stepRunningAt(s.started, test)
		if step == "" && sharedName(s.path, b.outputOf(failedStep)) > 0 {
			step = failedStep
		}
		attributed := *s // the caller's file stays as it is
		attributed.step = cmp.Or(step, s.step)
		b.sections[i] = &attributed
	}
}

// stepRunningAt returns the step of a multi-stage test that was running at a time, or "".
func (b *buildFiles) stepRunningAt(at time.Time, test string) string {
	for _, s := range b.steps {
		ranThen := !at.IsZero() && !s.Started.After(at) && !s.Finished.Before(at)
		if ranThen && b.isPartOf(s.Name, test) && !isObserver(s) {
			return s.Name
		}
	}
	return ""
}

// outputOf returns the candidates in a step's own log, as one text.
func (b *buildFiles) outputOf(step string) string {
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

// dumpNames are in the names of files that record the state of what was tested, best first.
var dumpNames = []string{"log-bundle", "hostedcluster", "must-gather", "dump", "events"}

// artifactToOpen returns the file that is most likely to say more than a failure's key lines, or "".
func (b *buildFiles) artifactToOpen(f Failure) string {
	var text strings.Builder
	for _, line := range list.First(f.Lines, 3) {
		text.WriteString(line.Text + "\n")
	}
	unquoted := list.Where(b.listing, func(file prow.File) bool {
		role := RoleOf(file.Name)
		leads := len(f.Lines) > 0 && f.Lines[0].Path == file.Name
		return role == Ignored || role == FailedLog && !leads
	})
	// Of two files that are equally likely, the larger has more to say.
	slices.SortFunc(unquoted, func(x, y prow.File) int { return cmp.Or(cmp.Compare(y.Size, x.Size), strings.Compare(x.Name, y.Name)) })
	own := list.Where(unquoted, func(file prow.File) bool { return StepOf(file.Name) == f.Step })

	// First choice is the step's own file that the lines name most fully, and then its *.FAILED.log.
	best, bestShared := "", 0
	for _, file := range own {
		shared := sharedName(file.Name, text.String())
		if RoleOf(file.Name) == FailedLog {
			shared++
		}
		if shared > bestShared {
			best, bestShared = file.Name, shared
		}
	}
	return cmp.Or(best, firstDump(own), firstDump(unquoted))
}

func firstDump(files []prow.File) string {
	for _, dumpName := range dumpNames {
		for _, file := range files {
			if strings.Contains(strings.ToLower(path.Base(file.Name)), dumpName) {
				return file.Name
			}
		}
	}
	return ""
}
