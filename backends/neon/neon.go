// Package neon is the kernel set for 64-bit Arm CPUs.
package neon

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/internal/vectorset"
	"golang.org/x/sys/cpu"
)

// Name is the backend's name.
const Name = "neon"

var set = vectorset.Set{
	Name: Name, Description: "128-bit vectors on Arm", Arch: "arm64",
	Needs: []vectorset.Feature{
		{Name: "asimd", Present: cpu.ARM64.HasASIMD},
	},
}

// Check returns why this program cannot run the backend here, or nil if it can.
func Check() error { return set.Check() }

// Kernels returns a new table of the kernels, or the error of [Check].
func Kernels() (*api.Kernels, error) { return set.Kernels() }

// New returns the backend, or the error of [Check].
func New() (api.Backend, error) { return set.New() }
