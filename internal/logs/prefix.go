package logs

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

var (
	// buildStep matches BuildKit's `#7 1.234` and Cloud Build's `Step #1 - "test"`.
	buildStep = regexp.MustCompile(`^(?:(?:#\d+ )?\d+\.\d{2,3}|#\d+|Step #\d+(?: - "[^"]*")?)`)
	// deploymentPod matches stern's `web-5d8f7c9b64-x2k9q main`.
	deploymentPod = regexp.MustCompile(`^[a-z0-9/-]+-[0-9a-f]{8,10}-[a-z0-9]{5}(?:[ /][a-z][a-z-]*(?: |$))?`)
	// actionsStep matches what `gh run view --log` puts before the time: a job, a tab, a step and a tab.
	actionsStep = regexp.MustCompile(`^[^\t]+\t[^\t]+\t\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z`)
	// journalUnit matches the journal's `host unit[42]`, which follows a time.
	journalUnit = regexp.MustCompile(`^[\w.-]+ [\w.-]+\[\d+\]`)
)

// cutCarrier cuts a carrier's prefix off text, which starts with a word. The rest
// starts with the colon or space that follows the prefix.
func (e *Entry) cutCarrier(text string) (rest string, ok bool) {
	if rest, ok := e.cutTime(text); ok { // 2031-05-06T07:00:09Z, May  6 07:00:09, 07:00:09
		return e.cutAfterTime(text[:len(text)-len(rest)], rest), true
	}
	word := lex.Name(text)
	rest = text[len(word):]
	switch {
	case lex.HasAnyPrefix(text, `{"Time":`, `{"Action":`, `{"ImportPath":`, `{"log":`):
		return e.cutOutputRecord(text)
	case strings.HasPrefix(text, "[pod/"): // kubectl logs --prefix
		e.Stream = lex.Name(text[1:])
		return strings.CutPrefix(lex.SkipName(text[1:]), "]")
	case text[0] == '[': // [2031-05-06 07:00:09]
		return e.cutTimeInBracket(text[1:])
	case isLevel(word) && strings.HasPrefix(rest, "["): // INFO[2031-05-06T07:00:09Z]
		e.OperatorLevel = cmp.Or(e.OperatorLevel, word)
		return e.cutTimeInBracket(rest[1:])
	case lex.HasShape(text, "?9999 99:99:99.999]"): // Kubernetes' older job runner
		return e.cutTimeInBracket(text[1:])
	case lex.HasAnyPrefix(text, "stdout F", "stderr F", "stdout P", "stderr P"): // a container runtime's log file
		return rest[len(" F"):], true
	case lex.HasShape(text, "#9"), strings.HasPrefix(text, "Step #"), lex.IsDigit(text[0]) && strings.Count(word, ".") == 1:
		return cutMatch(buildStep, text)
	case isComposeService(word, rest):
		e.Stream = word
		return lex.SkipSpace(rest)[1:], true
	case lex.HasShape(word[max(0, len(word)-6):], "-?????") && strings.Count(word, "-") >= 2:
		e.Stream = word
		return cutMatch(deploymentPod, text)
	case e.yearless.month != 0 && lex.HasShape(lex.SkipName(lex.SkipSpace(rest)), "[9"):
		return cutMatch(journalUnit, text)
	case strings.Contains(text[:min(len(text), 200)], "\t20") && actionsStep.MatchString(text):
		return " " + strings.SplitN(text, "\t", 3)[2], true
	}
	return text, false
}

// cutAfterTime cuts the separators that go with certain ways of writing the time.
func (e *Entry) cutAfterTime(written, rest string) string {
	switch {
	case lex.HasShape(written, "9999-99-99 99:99:99.999999") && strings.HasPrefix(rest, " |"): // Zuul's `time | node | text`
		rest = rest[len(" |"):]
		if node := lex.Name(strings.TrimPrefix(rest, " ")); node != "" && strings.HasPrefix(rest[1+len(node):], " |") {
			e.Stream = node
			return rest[1+len(node)+len(" |"):]
		}
	case lex.HasShape(rest, " 99O "), lex.HasShape(rest, " 99E "): // GitLab's stream
		return rest[len(" 00O"):]
	case lex.HasShape(written, "9999-99-99 ") && strings.HasPrefix(rest, " - "):
		after := rest[len(" - "):]
		if isYAMLItem := !lex.IsCapitalised(after) && strings.HasPrefix(lex.SkipName(after), ":"); !isYAMLItem {
			return rest[len(" -"):]
		}
	}
	return rest
}

func (e *Entry) cutTimeInBracket(text string) (rest string, ok bool) {
	rest, isTime := e.cutTime(text)
	rest, isClosed := strings.CutPrefix(rest, "]")
	return rest, isTime && isClosed
}

// cutOutputRecord returns the line in a record of go test -json or of Docker's log file:
//
//	{"Action":"output","Test":"TestA","Output":"the line\n"}
//	{"log":"the line\n","stream":"stdout"}
func (e *Entry) cutOutputRecord(record string) (rest string, ok bool) {
	output, ok := lex.StringField(record, `"Output":`)
	if !ok {
		output, ok = lex.StringField(record, `{"log":`)
	}
	output, isWhole := strings.CutSuffix(output, "\n")
	if !ok || strings.Contains(output, "\n") {
		return record, false
	}
	const splitAt = 1000 // go test -json starts a new record after 1,024 bytes
	e.Partial = !isWhole && len(output) >= splitAt
	test, _ := lex.StringField(record, `"Test":`)
	e.Stream = cmp.Or(test, e.Stream)
	written, _ := lex.StringField(record, `"Time":`)
	e.cutTime(written)
	return " " + visible(output), true
}

// isComposeService tells Compose's `web-1  | text` from a table's row.
func isComposeService(word, rest string) bool {
	if !strings.HasPrefix(lex.SkipSpace(rest), "|") || !strings.ContainsAny(word, "-_") {
		return false
	}
	replica := word[max(0, len(word)-2):]
	return lex.HasShape(replica, "_9") || lex.HasShape(replica, "-9") || strings.Count(rest, "|") == 1
}

// cutMatch cuts what an anchored pattern matches, except for a last space.
func cutMatch(pattern *regexp.Regexp, text string) (rest string, ok bool) {
	match := strings.TrimSuffix(pattern.FindString(text), " ")
	return text[len(match):], match != ""
}

// cutHeader cuts one part of a logger's header off text, as cutCarrier does. It
// returns text if there is none.
func (e *Entry) cutHeader(text string) string {
	word := lex.Name(text)
	rest := text[len(word):]
	switch {
	case text[0] == '>': // a quotation
		return " " + strings.TrimPrefix(strings.TrimLeft(text, ">"), " ")
	case strings.HasPrefix(text, "##["): // Actions' ##[error]
		return " " + strings.TrimPrefix(lex.SkipName(text[len("##["):]), "]")
	case text[0] == '[':
		return e.cutLabel(text)
	case isLevel(word):
		e.Level = cmp.Or(e.Level, word)
		if lex.HasShape(rest, "[9999]") { // logrus counts seconds
			return rest[len("[9999]"):]
		}
		return rest
	case word == "STEP", word == "//":
		return rest
	case lex.HasShape(text, "?9999 99:") && lex.IsCapitalised(text): // klog's `E0506 07:00:09.000001  42`
		e.Level = cmp.Or(e.Level, text[:1])
		rest, _ = e.cutTime(text[1:])
		return lex.SkipName(lex.SkipSpace(rest))
	case strings.HasSuffix(word, ".go") && lex.HasShape(rest, ":9"):
		e.Positions++
		return strings.TrimPrefix(lex.SkipName(rest[1:]), "]")
	case strings.HasPrefix(text, "level="):
		e.Level = cmp.Or(e.Level, lex.Name(rest[1:]))
		return lex.SkipName(rest[1:])
	case lex.HasAnyPrefix(text, "time=", "ts="):
		if rest, ok := e.cutTime(strings.TrimPrefix(rest[1:], `"`)); ok {
			return strings.TrimPrefix(rest, `"`)
		}
	case strings.HasPrefix(rest, " - "): // Python's `logger - INFO -`
		level := lex.Name(rest[len(" - "):])
		if after, ok := strings.CutPrefix(rest, " - "+level+" -"); ok && isLevel(level) {
			e.Level = cmp.Or(e.Level, level)
			return after
		}
	}
	return text
}

// cutLabel cuts a label such as [FAILED], [5m30s] or [ns/web-0]. A list, or a label that states something, stays.
func (e *Entry) cutLabel(text string) string {
	const maxLabel = 200
	label, rest, ok := strings.Cut(text[1:], "]")
	isData := strings.ContainsAny(label, `[{"`) || lex.ContainsAny(label, "True", "False", "Unknown")
	if !ok || isData || len(label) > maxLabel {
		return text
	}
	elapsed, err := time.ParseDuration(lex.Name(strings.TrimLeft(label, " tT=+")))
	switch {
	case err == nil && elapsed >= 0:
		e.Elapsed = new(elapsed)
	case isLevel(label):
		e.Level = cmp.Or(e.Level, label)
	case lex.Name(label) == label && strings.ContainsAny(label, "/-"):
		e.Stream = label
	}
	return rest
}

func isLevel(word string) bool {
	switch word {
	case "TRACE", "DEBUG", "DEBU", "INFO", "WARN", "WARNING", "ERROR", "ERRO", "FATAL", "FATA", "CRITICAL":
		return true
	}
	return false
}
