//go:build unix

package gitops

import (
	"os/exec"
	"syscall"
)

// stopWithChildren makes cancelling reach git's helpers too, with a signal that
// lets them remove their lock files. Without a terminal, none can prompt.
func stopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
