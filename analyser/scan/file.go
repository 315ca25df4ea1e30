package scan

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
)

// MaxBytes is how much is read of one build or one set of dumps, after decompression.
const MaxBytes = 3 << 30

var errBudget = errors.New("the limit of 3 GiB of text was reached here")

// prefilters find the lines that the readers want.
type prefilters struct{ logSieve, conditionSieve *logs.Prefilter }

func (s *Scanner) newPrefilters() prefilters {
	return prefilters{logs.NewPrefilter(s.logLiterals()...), logs.NewPrefilter(conditions.Literals())}
}

// file is what one file says.
type file struct {
	log       logContents    // of a log
	failures  []failure.File // of a report: none or one
	timelines []conditions.Timeline
	gaps      []failure.Gap
}

// read decompresses a file once, while its readers scan it side by side. Damaged
// content is a gap; only the source's own failure is an error. The text also goes to copies.
func (s *Scanner) read(ctx context.Context, name string, role failure.Role, stored io.Reader, budget *byteBudget, copies ...io.Writer) (file, error) {
	var (
		f         file
		readers   []func(io.Reader)
		truncated bool
		cut       int
	)
	switch {
	case role.IsLog():
		readers = append(readers, func(text io.Reader) {
			log := s.newLogReader(name)
			f.log = log.close(logs.Scan(text, s.logSieve, log.handlers()...).Tail())
		})
	case role != failure.Ignored:
		readers = append(readers, func(text io.Reader) { f.failures = []failure.File{s.rules.Read(name, bufio.NewReader(text))} })
	}
	// The step graph's manifests are ci-operator's own pods, whose conditions are no news.
	if role != failure.StepGraph {
		readers = append(readers, func(text io.Reader) {
			states := conditions.NewReader(name)
			cut = logs.Scan(text, s.conditionSieve, states).Cut()
			f.timelines, truncated = states.Close()
		})
	}

	source := &source{ctx: ctx, r: stored}
	content, err := text(source)
	if err != nil {
		_ = broadcast(strings.NewReader(""), readers)
	} else {
		err = broadcast(metered{io.TeeReader(content, io.MultiWriter(copies...)), budget}, readers)
	}

	gap := func(reason string) { f.gaps = append(f.gaps, failure.Gap{Path: name, Reason: reason}) }
	switch {
	case source.err != nil:
		return file{}, source.err
	case errors.Is(err, errBudget):
		gap(errBudget.Error())
	case err != nil:
		gap("the compressed file is damaged or cut off, and was read only up to there")
	}
	if cut > 0 {
		gap(fmt.Sprintf("lines over %d MiB were cut short", logs.MaxLine>>20))
	}
	if truncated {
		gap("it holds more conditions than are kept")
	}
	return f, nil
}
