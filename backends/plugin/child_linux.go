package plugin

import "syscall"

// childAttributes has the kernel kill the plugin, even a frozen one, when the thread that started it ends.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killHelpers ends what the plugin has started.
func killHelpers(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }
