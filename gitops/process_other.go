//go:build !unix

package gitops

import "os/exec"

// stopWithChildren leaves the default, which kills git; its helpers end when their pipes close.
func stopWithChildren(*exec.Cmd) {}
