//go:build !unix

package gitops

import (
	"errors"
	"os"
	"os/exec"
)

// stopWithChildren leaves the default, which kills git; its helpers end when their pipes close.
func stopWithChildren(*exec.Cmd) {}

// lockFolder always fails, since only Unix can lock a folder.
func lockFolder(string) (*os.File, error) { return nil, errors.ErrUnsupported }
