package scan

import (
	"iter"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// A logReader holds the handlers that read one log, besides the reader of conditions.
type logReader struct {
	path      string
	failure   *failure.Log
	checkouts *checkoutReader
	versions  *versions.Reader
	addresses *addressReader
}

func (s *Scanner) newLogReader(path string) *logReader {
	return &logReader{
		path:      path,
		failure:   s.rules.NewLog(path),
		checkouts: &checkoutReader{markers: s.markers, path: path},
		versions:  s.versions.NewReader(path),
		addresses: &addressReader{path: path},
	}
}

// logLiterals returns the literals that each of [logReader.handlers] wants, in the same order.
func (s *Scanner) logLiterals() [][]string {
	return [][]string{s.rules.Literals(), s.markers.literals(), s.versions.Literals(), {addressLiteral}}
}

func (r *logReader) handlers() []logs.Handler {
	return []logs.Handler{r.failure, r.checkouts, r.versions, r.addresses}
}

// logContents is what a log says, besides its conditions.
type logContents struct {
	failures  []failure.File // one, or none for a file that is no log
	checkouts []rankedCheckout
	versions  []versions.Version
	addresses []DumpAddress
	gaps      []failure.Gap
}

// close returns what the handlers found, given the log's last lines.
func (r *logReader) close(tail iter.Seq[logs.Line]) logContents {
	found, truncated := r.versions.Close()
	contents := logContents{
		failures:  []failure.File{r.failure.Close(tail)},
		checkouts: r.checkouts.found,
		versions:  found,
		addresses: r.addresses.found,
	}
	if truncated {
		contents.gaps = append(contents.gaps, failure.Gap{Path: r.path, Reason: tooManyVersions})
	}
	return contents
}

const tooManyVersions = "it names more versions than are kept"
