package dialect

import (
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	hyperShiftHeading    = "observed *"
	hyperShiftComparison = "condition: wanted "
	hyperShiftFailure    = "Failed to wait for "
	// maxWaits is how many headings are remembered.
	maxWaits = 10000
)

var hyperShiftCues = []string{hyperShiftHeading, hyperShiftFailure, "condition: wanted"}

// hyperShift reads the output of HyperShift's e2e tests:
//
//	observed *v1beta1.HostedCluster ns/name invalid at RV 7 after 3s:
//	 - incorrect condition: wanted Degraded=False, got Degraded=True: Reason(message)
//	Failed to wait for HostedCluster ns/name to roll out in 10m0s: context deadline exceeded
//	*v1beta1.HostedCluster ns/name conditions:
//	Degraded=True: Reason(message)
type hyperShift struct {
	lineByLine
	stream   *stream
	heading  Condition   // the resource, wait and closing that the last heading gave
	lastLook []Condition // the conditions under that heading
}

func (d *hyperShift) read(l *plainLine) bool {
	text := strings.TrimPrefix(l.trimmed, "- ")
	if strings.HasPrefix(text, hyperShiftFailure) {
		d.stream.giveUp()
		d.closeLastLook(text)
	}
	if startsMessage(text) {
		return false
	}
	isOnlyHeading := d.readHeading(text)
	if !l.hasStatus {
		return isOnlyHeading
	}
	c, ok := d.conditionIn(text)
	if !ok {
		return isOnlyHeading
	}
	c = d.stream.complete(c, l)
	if c.Waited != nil && len(d.lastLook) < maxHeld {
		d.lastLook = append(d.lastLook, c)
	}
	d.stream.report(c)
	return true
}

// readHeading reads a line that names a resource, and reports whether that is all that it does.
// Besides those in the type's comment, there are two for a collection:
//
//	observed invalid **v1beta1.NodePool state after 3s
//	observed **v1beta1.NodePool ns/name invalid:
func (d *hyperShift) readHeading(text string) bool {
	start := strings.Index(text, "*v1")
	if start < 0 {
		return false
	}
	heading, rest, _ := strings.Cut(text[start+1:], ":")
	words := strings.Fields(heading)
	if len(words) < 3 || words[1] != "state" && !lex.HasAnyPrefix(words[2], "valid", "invalid", "conditions") {
		return false
	}
	goType, name, isList := words[0], words[1], words[2] == "conditions"
	next := Condition{Closing: isList && len(words) == 3}
	if strings.Contains(name, "/") {
		next.Resource = newResource(d.stream.vocabulary.kindOf(goType), name)
	}
	if wait, ok := durationAt(words[len(words)-1]); ok && words[len(words)-2] == "after" {
		next.Waited = new(d.totalWait(goType+" "+name, heading, wait))
	} else if strings.Contains(text, "**v1") || next.Name == d.heading.Name {
		next.Waited = d.heading.Waited
	}
	d.heading, d.lastLook = next, nil
	if isList {
		d.stream.setSubject(next.Resource)
	}
	return !hasStatus(rest)
}

// totalWait returns how long a resource has been watched, given a heading that says
// "after wait". HyperShift counts from the last poll, except when it gives up, so the
// total is at least the greatest so far. A heading that comes again gets the same answer.
func (d *hyperShift) totalWait(resource, heading string, wait time.Duration) time.Duration {
	waits := d.stream.parser.waits
	if total, ok := waits[heading]; ok {
		return total
	}
	if len(waits) > maxWaits {
		clear(waits)
	}
	if waits[resource] > 0 {
		wait = max(wait, waits[resource]+time.Millisecond)
	}
	waits[strings.Clone(heading)], waits[resource] = wait, wait
	return wait
}

// closeLastLook takes the conditions above "Failed to wait for … in 10m0s" for the
// closing ones, if they were seen as that time ran out.
func (d *hyperShift) closeLastLook(failure string) {
	failure, _, _ = strings.Cut(failure, ": ")
	timeout, ok := durationAt(lex.LastName(failure))
	for _, c := range d.lastLook {
		if ok && *c.Waited >= timeout*9/10 {
			c.Closing = true
			d.stream.report(c)
		}
	}
	d.lastLook = nil
}

// conditionIn returns the condition after "got", or the one that makes up the line.
func (d *hyperShift) conditionIn(text string) (Condition, bool) {
	s := d.stream
	_, got, isComparison := strings.Cut(text, "got ")
	c, rest, ok := cutCondition(text)
	if strings.HasPrefix(rest, ", got ") || !ok && isComparison { // the line's start can be cut off
		c, rest, ok = cutCondition(lex.SkipSpace(got))
	}
	isBare := c.Reason == "" && c.Message == ""
	if !ok || isBare && strings.Contains(rest, "=") {
		return c, false
	}
	c.placeLike(d.heading)
	if isComparison {
		if lead, _, _ := strings.Cut(text, "="); !strings.Contains(lead, "*v1") {
			c.Resource = s.vocabulary.resourceIn(lead).nameOr(c.Resource)
		}
		return c, true
	}
	if s.subject.Name != "" && s.subject.Name != c.Name {
		c.placeLike(Condition{Resource: s.subject})
	}
	mayBeVariable := isBare && d.heading.Name == "" && s.vocabulary.conditionType(c.Type) == ""
	return c, rest == "" && !mayBeVariable
}

// cutCondition cuts "Type=Status", then any ": Reason" and "(message)", off the start of text.
func cutCondition(text string) (c Condition, rest string, ok bool) {
	conditionType := lex.Name(text)
	rest, ok = strings.CutPrefix(text[len(conditionType):], "=")
	status := lex.Letters(rest)
	if !ok || !lex.IsCapitalised(status) || statusOf(status) != status {
		return c, "", false
	}
	isProper := lex.IsCapitalised(conditionType) && isMixedCase(conditionType) || strings.Contains(conditionType, "/")
	if !isProper || !isType(conditionType) {
		return c, "", false
	}
	c.Type, c.Status = conditionType, status
	rest = rest[len(status):]
	if after, ok := strings.CutPrefix(rest, ": "); ok {
		c.Reason = reasonAt(after)
		rest = after[len(c.Reason):]
	}
	if message, ok := strings.CutPrefix(rest, "("); ok {
		if strings.Count(message, "(") < strings.Count(message, ")") {
			message = message[:strings.LastIndexByte(message, ')')]
		}
		c.Message, rest = message, ""
	}
	return c, rest, true
}

// hyperShiftEndsEarly reports whether text is a heading or a comparison that stops before its end.
func hyperShiftEndsEarly(text string) bool {
	const maxHeading = 200
	if _, wanted, ok := strings.Cut(text, strings.TrimSpace(hyperShiftComparison)); ok {
		_, got, _ := strings.Cut(wanted, " got ")
		c, _, isWhole := cutCondition(lex.SkipSpace(got))
		hasEnded := isWhole && (c.Message != "" || strings.HasSuffix(got, c.Status))
		return !hasEnded && !strings.Contains(wanted, "did not find")
	}
	_, heading, ok := strings.Cut(text, hyperShiftHeading)
	return ok && !strings.Contains(heading, ":") && len(heading) < maxHeading
}
