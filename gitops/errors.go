package gitops

import (
	"errors"
	"io/fs"

	"github.com/ci-analyser/ci-analyser/gitops/pins"
)

var (
	// ErrShallow reports that a shallow clone lacks the history asked for.
	ErrShallow = refused(errors.New(`the clone is shallow; run "git fetch --unshallow" in it`))
	// ErrTooLarge reports a file that is over the size limit of 8 MiB.
	ErrTooLarge = refused(pins.ErrTooLarge)
)

// A lastingError is one that a later run would meet again. It matches its kind, and does not print it.
type lastingError struct {
	error
	kind error
}

func (e lastingError) Unwrap() []error { return []error{e.error, e.kind} }

// gone marks an error about something that does not exist.
func gone(err error) error { return lastingError{err, fs.ErrNotExist} }

// refused marks an error about something that may exist, but is not given out.
func refused(err error) error { return lastingError{err, fs.ErrPermission} }
