package failure

import (
	"fmt"
	"io"
)

// MaxStructured is how many bytes of a JUnit or JSON file are read.
const MaxStructured = 128 << 20

// Read reads a file whose role is not that of a log. A broken file gives what
// can still be read, and a gap.
func (r *Rules) Read(path string, in io.Reader) File {
	f := newFile(path)
	limited := &io.LimitedReader{R: in, N: MaxStructured}
	var err error
	switch f.role {
	case TestJUnit:
		err = r.readTests(&f, limited)
	case OperatorJUnit:
		err = r.readOperatorJUnit(&f, limited)
	case StepGraph:
		err = f.readStepGraph(limited)
	case StepFinished:
		err = f.readFinished(limited)
	}
	// A parser's own message can quote the file, which a gap must not.
	if limited.N == 0 {
		f.gap(fmt.Sprintf("only the first %d MB were read", MaxStructured>>20))
	} else if err != nil {
		f.gap("the file is damaged or cut off, and was read only up to there")
	}
	return f
}
