package scan

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// MaxBytes is how much is read of one build or one set of dumps, after decompression.
const MaxBytes = 3 << 30

var errBudget = unread.ForGood(errors.New("the limit of 3 GiB of text was reached here"))

// prefilters find the lines that the readers want: those of a log, and those of
// any other file, of which only the conditions are read line by line.
type prefilters struct{ logPrefilter, conditionPrefilter *logs.Prefilter }

func (s *Scanner) newPrefilters() prefilters {
	return prefilters{
		logPrefilter:       logs.NewPrefilter(append(s.logLiterals(), s.knowledge.Literals())...),
		conditionPrefilter: logs.NewPrefilter(s.knowledge.Literals()),
	}
}

// fileContents is what one file says.
type fileContents struct {
	log       logContents    // of a log
	failures  []failure.File // of a report: none or one
	timelines []conditions.Timeline
	gaps      []failure.Gap
}

// read decompresses a file once and searches it once, for all its readers. Damaged
// content is a gap; only the source's own failure is an error. The text also goes to copies.
func (s *Scanner) read(ctx context.Context, name string, role failure.Role, stored io.Reader, budget *byteBudget, copies ...io.Writer) (fileContents, error) {
	source := &storedReader{ctx: ctx, r: stored}
	inflated, err := Text(source)
	content := &endingReader{r: budgetedReader{io.TeeReader(inflated, io.MultiWriter(copies...)), budget}, err: err}

	var f fileContents
	conditionReader := s.knowledge.NewReader(name)
	scanner := logs.NewScanner(s.conditionPrefilter, conditionReader)
	switch {
	case role.IsLog():
		log := s.newLogReader(name)
		scanner = logs.NewScanner(s.logPrefilter, append(log.handlers(), conditionReader)...)
		_, _ = scanner.ReadFrom(content)
		scanner.Flush()
		f.log = log.close(scanner.Tail())
	case role == failure.StepGraph, role == failure.PodInfo: // these hold ci-operator's own pods, whose conditions are no news
		f.failures = []failure.File{s.rules.Read(name, bufio.NewReader(content))}
		_, _ = io.Copy(io.Discard, content)
	case role != failure.Ignored:
		f.failures = []failure.File{s.rules.Read(name, bufio.NewReader(io.TeeReader(content, scanner)))}
		_, _ = scanner.ReadFrom(content) // whatever the report's reader left
	default:
		_, _ = scanner.ReadFrom(content)
	}
	scanner.Flush()
	timelines, truncated := conditionReader.Close()
	f.timelines = timelines

	gap := func(reason string) { f.gaps = append(f.gaps, failure.Gap{Path: name, Reason: reason}) }
	switch {
	case source.err != nil:
		return fileContents{}, source.err
	case errors.Is(content.err, errBudget):
		gap(errBudget.Error())
	case !errors.Is(content.err, io.EOF):
		gap("the compressed file is damaged or cut off, and was read only up to there")
	}
	if scanner.Cut() > 0 {
		gap(fmt.Sprintf("lines over %d MiB were cut short", logs.MaxLine>>20))
	}
	if truncated {
		gap("it holds more conditions than are kept")
	}
	return f, nil
}
