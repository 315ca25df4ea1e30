package gitops

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// errLocked reports a folder that a running process has locked.
var errLocked = errors.New("the folder is in use")

// A tempFolder is a temporary folder that this process keeps locked. The system
// releases the lock when the process dies, which tells a later run to remove it.
type tempFolder struct {
	path string
	lock *os.File
}

// newTempFolder makes a folder in parent that only this user can read.
func newTempFolder(parent, prefix string) (tempFolder, error) {
	for {
		path, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return tempFolder{}, err
		}
		lock, lockErr := lockFolder(path)
		_, statErr := os.Stat(path)
		if statErr == nil && !errors.Is(lockErr, errLocked) {
			return tempFolder{path, lock}, nil // lock is nil on a file system without locks
		}
		// Another run took the folder for abandoned before it was locked.
		_ = lock.Close()
	}
}

func (f tempFolder) join(name string) string { return filepath.Join(f.path, name) }

func (f tempFolder) remove() error {
	defer f.lock.Close()
	return os.RemoveAll(f.path)
}

// removeAbandoned removes the tempFolders in parent whose processes have died.
// Where locks do not work, it removes those that are over a day old.
func removeAbandoned(parent, prefix string) error {
	var errs []error
	for _, path := range glob(parent, prefix+"*") {
		lock, err := lockFolder(path)
		if err == nil || !errors.Is(err, errLocked) && olderThan(path, 24*time.Hour) {
			errs = append(errs, tempFolder{path, lock}.remove())
		}
	}
	return errors.Join(errs...)
}

// removeOlderThan removes what matches a pattern in dir and was last changed more than age ago.
func removeOlderThan(dir, pattern string, age time.Duration) error {
	var errs []error
	for _, path := range glob(dir, pattern) {
		if olderThan(path, age) {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	return errors.Join(errs...)
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > age
}

// glob returns the paths that match a pattern in dir, whose own name is taken literally.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // fails only for a malformed pattern
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}
