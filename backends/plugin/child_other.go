//go:build !linux

package plugin

import "syscall"

// Here a plugin and what it has started learn of the host's end from their standard input alone.
func childAttributes() *syscall.SysProcAttr { return nil }

func killHelpers(int) {}
