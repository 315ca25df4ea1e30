package failure

import (
	"cmp"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// operatorLiterals are in those of ci-operator's messages that have none of the troubleLiterals.
var operatorLiterals = []string{
	"Running step ", "multi-stage ", "succeeded after", "Logs for container", "best-effort mode",
	"leases for test", "Ran for ", "job state '", "Received signal.",
}

// A console is the state of ci-operator's commentary in a console log.
type console struct {
	spoke, finished bool
	phase, running  string
	stopped         ending // set if ci-operator was told to stop
}

var (
	stepEnded  = regexp.MustCompile(`^Step (phase )?(\S+) (succeeded|failed) after`)
	logsOfStep = regexp.MustCompile(`^Logs for container \S+ in pod (\S+):|^Build (\S+?)(?:-(?:amd64|arm64|ppc64le|s390x))? failed, printing logs`)
	testNamed  = regexp.MustCompile(`^(?:Running multi-stage|\w+ leases for) test ([^\s:]+)`)
	jobState   = regexp.MustCompile(`^Reporting job state '(\w+)'(?: with reason '(?:[^']*:)?(\w*)')?`)
	stepBlamed = regexp.MustCompile(`could not run steps: step (\S+) failed: `)
	podBlamed  = regexp.MustCompile(`(?:(pre|test|post) steps failed: \[?)?"(\S+)" pod "(\S+)" (?:failed|exceeded)`)
)

// hearOperator reports whether the line is ci-operator's own, and acts on it.
func (l *Log) hearOperator(line logs.Line, h head) bool {
	if h.stamp == 0 {
		return l.hearBlame(line, h)
	}
	c := l.console
	message, at := logs.Peel(line.Text[:min(len(line.Text), maxKept)])
	next := &excerpt{first: line.Number + 1}
	if step, ok := strings.CutPrefix(message, "Running step "); ok {
		c.running = strings.TrimSuffix(step, ".")
		l.file.note(stepNews{Step: Step{Name: c.running, Phase: c.phase, Started: at}})
	} else if phase, ok := strings.CutPrefix(message, "Running multi-stage phase "); ok {
		c.phase = phase
	} else if m := stepEnded.FindStringSubmatch(message); m != nil {
		l.endStep(m[1] != "", m[2], m[3] == "failed", at)
	} else if m := logsOfStep.FindStringSubmatch(message); m != nil {
		next.step = m[1] + m[2]
	} else if m := testNamed.FindStringSubmatch(message); m != nil {
		l.file.nameTest(m[1])
	} else if m := jobState.FindStringSubmatch(message); m != nil {
		l.endJob(m[1] == "succeeded", m[2])
	} else if pod, _, ok := strings.Cut(message, " is running in best-effort mode"); ok {
		l.file.note(stepNews{Step: Step{Name: strings.TrimPrefix(pod, "Pod ")}, optional: true})
	} else if strings.HasPrefix(message, "Some steps failed") {
		l.file.hint, next.origin, next.follow = ResultFailure, fromOperator, messageLines
	} else if strings.HasPrefix(message, "Ran for ") {
		c.finished = true
	} else if strings.HasPrefix(message, "Received signal.") && l.open.step == "" {
		c.spoke, c.stopped = true, max(l.open.ending, interrupted)
		l.open.step, l.open.origin = c.running, fromOperator
		l.cut(from(line), next)
		return true
	} else {
		return false
	}
	if !c.spoke && l.open.step == "" && (c.finished || next.origin == fromOperator) {
		// The log has lost its beginning, and with it the name of the step that it quotes.
		l.open.origin = max(l.open.origin, fromTail)
	}
	c.spoke = true
	l.cut(above(line), next)
	return true
}

// from yields line and then those before it.
func from(line logs.Line) iter.Seq[logs.Line] {
	return func(yield func(logs.Line) bool) {
		if yield(line) {
			above(line)(yield)
		}
	}
}

func (l *Log) endStep(isPhase bool, name string, hasFailed bool, at time.Time) {
	if isPhase {
		// In a log that has lost its beginning, the phase is named only as it ends.
		for i := range l.file.steps {
			l.file.steps[i].Phase = cmp.Or(l.file.steps[i].Phase, name)
		}
		return
	}
	news := stepNews{Step: Step{Name: name, Phase: l.console.phase, Result: StepPassed, Finished: at}}
	if hasFailed {
		news.Result = StepFailed
		if !l.console.spoke {
			l.open.step = name
		}
	}
	if name == l.console.running {
		l.console.running = ""
	}
	l.file.note(news)
}

// endJob takes one of ci-operator's verdicts. It gives one for each error, the earliest first.
func (l *Log) endJob(succeeded bool, reason string) {
	l.console.finished = true
	switch {
	case succeeded:
		l.file.result = ResultSuccess
	case l.file.reason == "" && reason == "interrupted":
		l.file.result, l.file.reason = ResultAborted, reason
	case l.file.reason == "":
		l.file.result, l.file.reason = ResultFailure, reason
	}
}

// hearBlame reads the line of an error summary that names a failed step. What follows it is about that step.
func (l *Log) hearBlame(line logs.Line, h head) bool {
	inSummary := l.open.origin != fromOutput
	if !startsWith(h.text, "* could not run steps") && !startsWith(h.text, "error: could not run steps") &&
		(!inSummary || !startsWith(h.text, `"`) && !startsWith(h.text, `["`) && !startsWith(h.text, "Link to job")) {
		return false
	}
	message := peel(keep(line.Number, line.Text, nil)).text
	news := stepNews{Step: Step{Result: StepFailed}, blamed: true}
	if at := podBlamed.FindStringSubmatchIndex(message); at != nil {
		m := podBlamed.FindStringSubmatch(message)
		l.file.nameTest(m[2])
		news.Name, news.Phase = m[3], m[1]
		message = strings.TrimPrefix(message[at[7]+len(`" `):], "failed: ")
	} else if at := stepBlamed.FindStringSubmatchIndex(message); at != nil {
		news.Name, message = message[at[2]:at[3]], message[at[1]:]
	} else {
		return false
	}
	l.console.spoke, l.file.hint = true, ResultFailure
	l.file.note(news)
	next := &excerpt{step: news.Name, origin: fromOperator, first: line.Number + 1, last: line.Number, follow: messageLines}
	if strings.Contains(message, "ContainerFailed") {
		next.origin = fromTail
	}
	next.around.put(uint64(line.Number), kept{number: line.Number, raw: message})
	l.cut(above(line), next)
	return true
}

// closeConsole settles what the log says of the job's result.
func (l *Log) closeConsole() {
	c, f := l.console, &l.file
	if !c.spoke {
		c.stopped = l.open.ending
		f.hint = f.passages[len(f.passages)-1].hint
	} else if l.open.step == "" && l.open.origin == fromOutput {
		c.stopped = max(c.stopped, l.open.ending)
	}
	switch c.stopped {
	case interrupted:
		f.result = ResultAborted
	case timedOut:
		f.result = ResultFailure
	case exitedBadly:
		f.result = cmp.Or(f.result, ResultFailure)
	}
	if c.spoke && !c.finished && f.hint == "" && f.role != OperatorJUnit {
		f.gap("the log ends before the job does")
	}
}
