//go:build unix

package peer

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group, so that the system hangs up on it
// if the harness dies while it is stopped.
func isolate(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func setPaused(process *os.Process, paused bool) {
	signal := syscall.SIGCONT
	if paused {
		signal = syscall.SIGSTOP
	}
	_ = process.Signal(signal) // the next request finds out if it has ended
}
