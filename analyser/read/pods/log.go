package pods

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

const (
	// LogTail is how much of a log's end is worth passing to [LastError]. A Go
	// program's stack traces can put a panic's message far from the end.
	LogTail = 256 << 10
	// errorReach is how many lines from the end an error may stand, unless it is a Go
	// panic. An earlier one is something that the program survived.
	errorReach = 50
	// maxError is how much of an error is kept.
	maxError = 600
)

var (
	// fatalLine matches `panic: …`, `fatal: …`, `level=fatal`, `"level":"fatal"` and klog's `F0102 …`.
	fatalLine = regexp.MustCompile(`(?i)\b(?:panic|fatal|critical|emerg)\b|^F\d{4} `)
	// errorLine matches the usual words, names such as ValueError, and klog's `E0102 …`.
	errorLine = regexp.MustCompile(`(?i)(?:error|exception)\b|\b(?:err|failed|cannot|unable)\b|^E\d{4} `)
	// stackFrame matches the frames of Go, Java and Python, which can hold any of those words.
	stackFrame = regexp.MustCompile(`^\s*(?:at \S+\(|File "|\S+\.go:\d+(?: \+0x\w+)?$|[\w./*()-]+\(.*\)$)`)
)

// IsPreviousLog reports whether a file is named like the log of a container's previous run.
func IsPreviousLog(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".gz"), "previous.log")
}

// WantsLog reports whether name is the log of the container's previous run, and that can tell why it crashed.
func (p Pod) WantsLog(name string) bool {
	if !p.Crashes() || p.LastError == outOfMemory {
		return false
	}
	name = "/" + strings.TrimSuffix(name, ".gz")
	if strings.Contains(name, "/namespaces/") && !strings.Contains(name, "/namespaces/"+p.Namespace+"/") {
		return false
	}
	layouts := []string{
		"/" + p.Name + "/" + p.Container + "/" + p.Container + "/logs/previous.log", // oc adm inspect
		"/" + p.Name + "-" + p.Container + "-previous.log",                          // hypershift dump
		"/" + p.Namespace + "_" + p.Name + "_" + p.Container + "_previous.log",      // OpenShift's gather-extra
	}
	return slices.ContainsFunc(layouts, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// LastError returns the line of a log that best says why its program exited: the last
// fatal one, or else the last error near the end, or else the last line.
func LastError(tail []byte) string {
	var lastLine, lastError string
	var fromEnd int
	panicked := bytes.Contains(tail, []byte("panic: ")) || bytes.Contains(tail, []byte("fatal error: "))
	for _, raw := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		line := logText(raw)
		if line == "" || stackFrame.MatchString(line) {
			continue
		}
		fromEnd++
		if fromEnd > errorReach && !panicked {
			break
		}
		if fatalLine.MatchString(line) {
			return shorten(line)
		}
		if lastLine == "" {
			lastLine = line
		}
		if lastError == "" && fromEnd <= errorReach && errorLine.MatchString(line) {
			lastError = line
		}
	}
	if lastError != "" {
		return shorten(lastError)
	}
	return shorten(lastLine)
}

// logText returns a line without the time that `oc adm inspect` puts before it.
func logText(raw []byte) string {
	return strings.TrimSpace(logs.Normalise(string(raw)).Text)
}

// shorten masks a line before cutting it, since half a secret is not recognised.
func shorten(line string) string {
	line = redact.String(line)
	if len(line) <= maxError {
		return line
	}
	return strings.ToValidUTF8(line[:maxError], "") + "…"
}
