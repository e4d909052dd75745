//go:build !unix

package peer

import (
	"os"
	"os/exec"
)

// Only Unix can stop a process, so idle peers may spin here.

func isolate(*exec.Cmd) {}

func setPaused(*os.Process, bool) {}
