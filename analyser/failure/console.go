package failure

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/prow"
)

// operatorLiterals are in those of ci-operator's messages that have none of the troubleLiterals.
var operatorLiterals = []string{
	"Running step ", "multi-stage ", "succeeded after", "Logs for container", "best-effort mode",
	"leases for test", "Ran for ", "job state '", "Received signal.", "to job on registry",
}

// A console is the state of ci-operator's commentary in a console log.
type console struct {
	spoke, finished bool
	phase, running  string
	stopped         ending // set if ci-operator was told to stop
}

// A remark is one of ci-operator's messages, taken apart by its pattern.
type remark struct {
	parts []string
	at    time.Time
	next  *excerpt // of what follows it
}

// remarks are the messages that matter. Each ends whatever output came before it.
var remarks = []struct {
	pattern *regexp.Regexp
	heed    func(*Log, remark)
}{
	{regexp.MustCompile(`^Running step (\S+?)\.?$`), func(l *Log, r remark) {
		l.console.running = r.parts[1]
		l.file.note(stepNews{Step: Step{Name: r.parts[1], Phase: l.console.phase, Started: r.at}})
	}},
	{regexp.MustCompile(`^Step phase (\S+) `), func(l *Log, r remark) { l.file.namePhase(r.parts[1]) }},
	{regexp.MustCompile(`^Step (\S+) (succeeded|failed) after`), (*Log).endStep},
	{regexp.MustCompile(`^Running multi-stage phase (\S+)`), func(l *Log, r remark) { l.console.phase = r.parts[1] }},
	{regexp.MustCompile(`^(?:Running multi-stage|\w+ leases for) test ([^\s:]+)`), func(l *Log, r remark) { l.file.nameTest(r.parts[1]) }},
	{regexp.MustCompile(`^Logs for container \S+ in pod (\S+):`), quotesStep},
	{regexp.MustCompile(`^Build (\S+?)(?:-(?:amd64|arm64|ppc64le|s390x))? failed, printing logs`), quotesStep},
	{regexp.MustCompile(`^Pod (\S+) is running in best-effort mode`), func(l *Log, r remark) {
		l.file.note(stepNews{Step: Step{Name: r.parts[1]}, optional: true})
	}},
	{regexp.MustCompile(`^Ran for `), func(l *Log, _ remark) { l.console.finished = true }},
	{regexp.MustCompile(`^Some steps failed`), func(l *Log, r remark) {
		l.console.finished, l.file.hint = true, prow.Failure
		r.next.origin, r.next.follow = fromOperator, messageLines
	}},
	{regexp.MustCompile(`^Reporting job state '(\w+)'(?: with reason '(?:[^']*:)?(\w*)')?`), (*Log).endJob},
}

func quotesStep(_ *Log, r remark) { r.next.step = r.parts[1] }

// hearOperator reports whether the line is ci-operator's own, and acts on it.
func (l *Log) hearOperator(line logs.Line, h head) bool {
	if h.stamp == 0 {
		return l.hearBlame(line, h)
	}
	c := l.console
	message, at := logs.Peel(line.Text[:min(len(line.Text), maxKept)])
	next := &excerpt{first: line.Number + 1}
	if strings.HasPrefix(message, "Received signal.") && l.open.step == "" {
		c.spoke, c.stopped = true, max(l.open.ending, interrupted)
		l.open.step, l.open.origin = c.running, fromOperator
		l.open.keepAround(line)
		l.open.last = line.Number
		l.cut(line, next)
		return true
	}
	for _, r := range remarks {
		if parts := r.pattern.FindStringSubmatch(message); parts != nil {
			r.heed(l, remark{parts, at, next})
			if !c.spoke && c.finished {
				// The log has lost its beginning, and with it the name of the step that it quotes.
				l.open.origin = fromTail
			}
			c.spoke = true
			l.cut(line, next)
			return true
		}
	}
	return false
}

// namePhase names the phase of the steps so far, for text that has lost its beginning.
func (f *File) namePhase(phase string) {
	for i := range f.steps {
		f.steps[i].Phase = cmp.Or(f.steps[i].Phase, phase)
	}
}

func (l *Log) endStep(r remark) {
	name, hasFailed := r.parts[1], r.parts[2] == "failed"
	l.file.note(stepNews{Step: Step{Name: name, Phase: l.console.phase, Result: resultOf(hasFailed), Finished: r.at}})
	if hasFailed && !l.console.spoke {
		l.open.step = name
	}
	if name == l.console.running {
		l.console.running = ""
	}
}

// endJob takes one of ci-operator's verdicts. It gives one for each error, the earliest first.
func (l *Log) endJob(r remark) {
	l.console.finished = true
	switch state, reason := r.parts[1], r.parts[2]; {
	case l.file.result != "":
	case state == "succeeded":
		l.file.result = prow.Success
	case reason == "interrupted":
		l.file.result = prow.Aborted
	default:
		l.file.result, l.file.reason = prow.Failure, reason
	}
}

var (
	firstBlame = []string{"* could not run steps", "error: could not run steps"}
	// Each further error of a list starts on the last line of the one before.
	furtherBlame = []string{`"`, `["`, "Link to job"}

	stepBlamed = regexp.MustCompile(`could not run steps: step (\S+) failed: (.*)`)
	podBlamed  = regexp.MustCompile(`(?:(pre|test|post) steps failed: \[?)?"(\S+)" pod "(\S+)" (?:failed: |(exceeded))(.*)`)
	// stepLinks are the two lines that end an error about a step.
	stepLinks = regexp.MustCompile(`/reference/([\w.-]+)\s+Link to job .*?[?&]test=([\w.-]+)`)
)

// hearBlame reads the line of an error summary that names a failed step. What follows it is about that step.
func (l *Log) hearBlame(line logs.Line, h head) bool {
	if startsWith(h.text, "Link to job") && !l.console.spoke && l.open.origin == fromOutput {
		l.nameLostStep(line)
	}
	inSummary := l.open.origin != fromOutput
	if !startsWith(h.text, firstBlame...) && (!inSummary || !startsWith(h.text, furtherBlame...)) {
		return false
	}
	message := peel(keep(line.Number, line.Text, nil)).text
	news := stepNews{Step: Step{Result: StepFailed}, blamed: true}
	if m := podBlamed.FindStringSubmatch(message); m != nil {
		l.file.nameTest(m[2])
		news.Name, news.Phase, message = m[3], m[1], m[4]+m[5]
	} else if m := stepBlamed.FindStringSubmatch(message); m != nil {
		news.Name, message = m[1], m[2]
	} else {
		return false
	}
	l.console.spoke, l.file.hint = true, prow.Failure
	l.file.note(news)
	next := &excerpt{step: news.Name, origin: fromOperator, first: line.Number + 1, last: line.Number, follow: messageLines}
	if strings.Contains(message, "ContainerFailed") {
		next.origin = fromTail
	}
	next.around.put(uint64(line.Number), kept{number: line.Number, raw: message})
	l.cut(line, next)
	return true
}

// nameLostStep finds out which step a log that begins inside an error summary is about.
func (l *Log) nameLostStep(line logs.Line) {
	previous, _ := line.Previous()
	if m := stepLinks.FindStringSubmatch(string(previous.Text) + " " + string(line.Text)); m != nil {
		l.open.step, l.open.origin = m[2]+"-"+m[1], fromTail
		l.console.spoke, l.file.hint = true, prow.Failure
		l.file.nameTest(m[2])
		l.file.note(stepNews{Step: Step{Name: l.open.step, Result: StepFailed}, blamed: true})
	}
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
		f.result = prow.Aborted
	case timedOut:
		f.result = prow.Failure
	case exitedBadly:
		f.result = cmp.Or(f.result, prow.Failure)
	}
	if c.spoke && !c.finished && f.hint == "" && f.role != OperatorJUnit {
		f.gap("the log ends before the job does")
	}
}
