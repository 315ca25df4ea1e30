package failure

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
	"github.com/ci-analyser/ci-analyser/prow"
)

// operatorLiterals are in those of ci-operator's messages that have none of the troubleLiterals.
var operatorLiterals = []string{
	"Running step ", "multi-stage ", "succeeded after", "Logs for container", "best-effort mode",
	"leases for test", "Ran for ", "job state '", "Received signal.", "to job on registry",
}

// operatorState is what ci-operator has said so far in a console log.
type operatorState struct {
	seen, finished     bool
	phase, runningStep string
	stoppedBy          ending // set if ci-operator was told to stop
}

// An operatorMessage is one of ci-operator's messages, taken apart by its pattern.
type operatorMessage struct {
	groups []string
	at     time.Time
	next   *section // for the lines that follow it
}

// operatorMessages are the messages that matter. Each ends the section before it.
var operatorMessages = []struct {
	pattern *regexp.Regexp
	handle  func(*Log, operatorMessage)
}{
	{regexp.MustCompile(`^Running step (\S+?)\.?$`), func(l *Log, m operatorMessage) {
		l.operator.runningStep = m.groups[1]
		l.file.addStep(Step{Name: m.groups[1], Phase: l.operator.phase, Started: m.at})
	}},
	{regexp.MustCompile(`^Step phase (\S+) `), func(l *Log, m operatorMessage) { l.file.fillPhase(m.groups[1]) }},
	{regexp.MustCompile(`^Step (\S+) (succeeded|failed) after`), (*Log).endStep},
	{regexp.MustCompile(`^Running multi-stage phase (\S+)`), func(l *Log, m operatorMessage) { l.operator.phase = m.groups[1] }},
	{regexp.MustCompile(`^(?:Running multi-stage|\w+ leases for) test ([^\s:]+)`), func(l *Log, m operatorMessage) {
		l.file.addMultiStageTest(m.groups[1])
	}},
	{regexp.MustCompile(`^Logs for container \S+ in pod (\S+):`), startStepOutput},
	{regexp.MustCompile(`^Build (\S+?)(?:-(?:amd64|arm64|ppc64le|s390x))? failed, printing logs`), startStepOutput},
	{regexp.MustCompile(`^Pod (\S+) is running in best-effort mode`), func(l *Log, m operatorMessage) {
		l.file.addStep(Step{Name: m.groups[1]}).bestEffort = true
	}},
	{regexp.MustCompile(`^Ran for `), func(l *Log, _ operatorMessage) { l.operator.finished = true }},
	{regexp.MustCompile(`^Some steps failed`), func(l *Log, m operatorMessage) {
		l.operator.finished = true
		l.file.likelyResult = prow.Failure
		m.next.source = fromOperator
	}},
	{regexp.MustCompile(`^Reporting job state '(\w+)'(?: with reason '(?:[^']*:)?(\w*)')?`), (*Log).endJob},
}

func startStepOutput(_ *Log, m operatorMessage) { m.next.step = m.groups[1] }

// handleOperatorLine reports whether the line is ci-operator's own, and acts on it.
func (l *Log) handleOperatorLine(line logLine) bool {
	if !line.fromOperator {
		return l.handleSummaryLine(line)
	}
	operator := l.operator
	if lex.HasAnyPrefix(line.text, "Received signal.") && l.open.step == "" {
		operator.seen = true
		operator.stoppedBy = max(l.open.ending, interrupted)
		l.open.step = operator.runningStep
		l.open.source = fromOperator
		l.open.keep(line)
		l.open.lastLine = line.number
		l.cut(&section{})
		return true
	}
	for _, known := range operatorMessages {
		groups := known.pattern.FindStringSubmatch(line.text)
		if groups == nil {
			continue
		}
		next := &section{}
		known.handle(l, operatorMessage{groups, line.time, next})
		if !operator.seen && operator.finished {
			// The log has lost its beginning, and with it the name of the step that it quotes.
			l.open.source = fromQuotedTail
		}
		operator.seen = true
		l.cut(next)
		return true
	}
	return false
}

func (l *Log) endStep(m operatorMessage) {
	name, failed := m.groups[1], m.groups[2] == "failed"
	l.file.addStep(Step{Name: name, Phase: l.operator.phase, Result: stepResult(failed), Finished: m.at})
	if failed && !l.operator.seen {
		l.open.step = name
	}
	if name == l.operator.runningStep {
		l.operator.runningStep = ""
	}
}

// endJob takes the first of ci-operator's verdicts. It gives one for each error, the earliest first.
func (l *Log) endJob(m operatorMessage) {
	l.operator.finished = true
	switch state, reason := m.groups[1], m.groups[2]; {
	case l.file.result != "":
	case state == "succeeded":
		l.file.result = prow.Success
	case reason == "interrupted":
		l.file.result = prow.Aborted
	default:
		l.file.result = prow.Failure
		l.file.reason = reason
	}
}

var (
	failedStep = regexp.MustCompile(`could not run steps: step (\S+) failed: `)
	failedPod  = regexp.MustCompile(`(?:(pre|test|post) steps failed: \[?)?"(\S+)" pod "(\S+)" (?:failed: |(exceeded))`)
	// podSeparator is what stands between one pod's error and the next's.
	podSeparator = regexp.MustCompile(`, ("\S+" )?$`)
	// stepLinks are the two lines that end an error about a step.
	stepLinks = regexp.MustCompile(`/reference/([\w.-]+)\s+Link to job .*?[?&]test=([\w.-]+)`)
)

// handleSummaryLine starts a section for each step that a line of ci-operator's closing summary blames:
//
//	could not run steps: step e2e failed: ["e2e" pre steps failed: "e2e" pod "e2e-install" failed: …, "e2e" post steps failed: …
func (l *Log) handleSummaryLine(line logLine) bool {
	if lex.HasAnyPrefix(line.text, "Link to job") && !l.operator.seen && l.open.source == fromOutput {
		l.nameLostStep(line)
	}
	opensSummary := lex.HasAnyPrefix(line.text, "* could not run steps", "error: could not run steps")
	inSummary := opensSummary || l.open.source != fromOutput
	if !inSummary || !lex.ContainsAny(line.text, `" pod "`, "could not run steps") {
		return false
	}
	pods := failedPod.FindAllStringSubmatch(line.text, -1)
	messages := failedPod.Split(line.text, -1)[1:] // what follows each
	for i, pod := range pods {
		l.file.addMultiStageTest(pod[2])
		l.blame(line, Step{Name: pod[3], Phase: pod[1]}, pod[4]+podSeparator.ReplaceAllString(messages[i], ""))
	}
	if len(pods) > 0 {
		return true
	}
	step := failedStep.FindStringSubmatch(line.text)
	if step != nil {
		_, message, _ := strings.Cut(line.text, step[0])
		l.blame(line, Step{Name: step[1]}, message)
	}
	return step != nil
}

// blame opens a section about a failed step, with the part of a line that is about it.
func (l *Log) blame(line logLine, step Step, message string) {
	l.markBlamed(step)
	next := &section{step: step.Name, source: fromOperator, lastLine: line.number}
	if strings.Contains(message, "ContainerFailed") {
		next.source = fromQuotedTail
	}
	l.cut(next)
	next.keep(logLine{number: line.number, text: message})
}

func (l *Log) markBlamed(step Step) {
	step.Result = StepFailed
	l.file.addStep(step).blamed = true
	l.file.likelyResult = prow.Failure
	l.operator.seen = true
}

// nameLostStep finds out which step a log that begins inside the closing summary is about.
func (l *Log) nameLostStep(line logLine) {
	previous, _ := l.open.current.Previous()
	if m := stepLinks.FindStringSubmatch(newLogLine(previous).text + " " + line.text); m != nil {
		l.open.step = m[2] + "-" + m[1]
		l.open.source = fromQuotedTail
		l.file.addMultiStageTest(m[2])
		l.markBlamed(Step{Name: l.open.step})
	}
}

// settleResult decides what a whole console log says of the job's result.
func (l *Log) settleResult() {
	operator, f := l.operator, &l.file
	if !operator.seen {
		f.likelyResult = l.open.likelyResult
	}
	if !operator.seen || l.open.isUnattributed() {
		operator.stoppedBy = max(operator.stoppedBy, l.open.ending)
	}
	switch operator.stoppedBy {
	case interrupted:
		f.result = prow.Aborted
	case timedOut:
		f.result = prow.Failure
	case exitedWithError:
		f.result = cmp.Or(f.result, prow.Failure)
	}
	endsEarly := operator.seen && !operator.finished && f.likelyResult == ""
	if endsEarly && f.role != OperatorJUnit {
		f.addGap("the log ends before the job does")
	}
}
