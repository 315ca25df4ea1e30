package pods

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/logs/lex"
)

const (
	// minRepeats is how often an error must be logged to count as repeated.
	minRepeats = 5
	// maxQuiet is how long before its log's end an error may last have come. An earlier one is over.
	maxQuiet = 15 * time.Minute
	// maxTracked is how many different errors or applications are followed in one file.
	maxTracked = 1000
)

var textPrefilter = logs.NewPrefilter([]string{"error", "fail", "fatal", "exception", "unable", "cannot", "err=", "HEALTH"})

// A TextReader is a writer that finds warnings in a file that is no manifest: the errors that a
// running container repeats, and the rows of `argocd app list` and `kubectl get applications`.
type TextReader struct {
	*logs.Scanner
	path         string
	isRunningLog bool
	errors       map[string]*repetition // by shape
	applications map[string]Warning     // by name, as last listed
	inTable      bool
	nameColumn   int
}

type repetition struct {
	Warning
	last time.Time
}

// NewTextReader returns a reader whose warnings cite the file of that name.
func NewTextReader(name string) *TextReader {
	r := &TextReader{path: name, errors: map[string]*repetition{}, applications: map[string]Warning{}}
	r.isRunningLog = strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".log") && !IsPreviousLog(name)
	r.Scanner = logs.NewScanner(textPrefilter, r)
	return r
}

// HandleLine implements [logs.Handler].
func (r *TextReader) HandleLine(line logs.Line) (more bool) {
	entry := line.Entry()
	text := strings.TrimSpace(entry.Text)
	switch {
	case lex.HasAnyPrefix(text, "NAME") && strings.Contains(text, "HEALTH"):
		r.inTable = true
		r.nameColumn = slices.Index(strings.Fields(text), "NAME")
	case r.inTable && r.readRow(strings.Fields(text), line.Number):
	default:
		r.inTable = false
		if r.isRunningLog && isLoggedAsError(entry) {
			r.countError(text, entry.Time, line.Number)
		}
	}
	return r.inTable
}

// readRow reports whether the table goes on. A new application's row has no statuses yet.
func (r *TextReader) readRow(cells []string, number int) bool {
	for i := r.nameColumn + 1; r.nameColumn >= 0 && i+1 < len(cells); i++ {
		if isApplicationStatus(cells[i], cells[i+1]) && len(r.applications) < maxTracked {
			name := shorten(path.Base(cells[r.nameColumn])) // argocd prints NAMESPACE/NAME
			w := applicationWarning(name, cells[i], cells[i+1])
			w.Path, w.Line = r.path, number
			r.applications[name] = w
			return true
		}
	}
	return len(cells) == r.nameColumn+1
}

// isLoggedAsError goes by the logger's level. Without one, the line must call itself an error.
func isLoggedAsError(entry logs.Entry) bool {
	if entry.Level != "" {
		return slices.Contains([]string{"e", "f", "error", "fatal", "critical"}, strings.ToLower(entry.Level))
	}
	return lex.ContainsAny(entry.Text, `"level":"error"`, `"level": "error"`, "level=error", "ERROR", "Error:", "error:", "Exception:")
}

func (r *TextReader) countError(text string, at time.Time, number int) {
	shape := logs.Shape(text[:min(len(text), maxError)])
	seen := r.errors[shape]
	if seen == nil {
		if len(r.errors) == maxTracked {
			return
		}
		seen = &repetition{Warning: Warning{Kind: RepeatedError, Message: shorten(text), Since: at, Path: r.path, Line: number}}
		r.errors[shape] = seen
	}
	seen.Count++
	seen.last = at
}

// Warnings returns the worst of what was found in all that was written.
func (r *TextReader) Warnings() []Warning {
	r.Flush()
	var end time.Time
	for line := range r.Tail() {
		end = line.Entry().Time
		break
	}
	found := slices.Collect(maps.Values(r.applications))
	for _, seen := range r.errors {
		isOver := !seen.last.IsZero() && end.Sub(seen.last) > maxQuiet
		if seen.Count >= minRepeats && !isOver {
			seen.Namespace, seen.Name = podOfLog(r.path)
			found = append(found, seen.Warning)
		}
	}
	slices.SortFunc(found, func(a, b Warning) int { return a.Line - b.Line })
	return WorstWarnings(found)
}

// logPath matches a container's log as `oc adm inspect` or `hypershift dump` saves it.
var logPath = regexp.MustCompile(`namespaces/([^/]+)/(?:pods/([^/]+)/|core/pods/logs/([^/]+)\.log)`)

// podOfLog returns the pod that a log's path names, or else the file's own name.
func podOfLog(name string) (namespace, pod string) {
	if m := logPath.FindStringSubmatch(name); m != nil {
		return m[1], m[2] + m[3]
	}
	return "", stem(name)
}
