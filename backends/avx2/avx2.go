// Package avx2 is the kernel set for x86-64 CPUs with 256-bit vectors, from Haswell and Zen on.
package avx2

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/internal/vectorset"
)

// Name is the backend's name.
const Name = "avx2"

var set = vectorset.Set{
	Name: Name, Description: "256-bit vectors on x86-64", Arch: "amd64",
	Needs: vectorset.Haswell,
}

// Check returns why this program cannot run the backend here, or nil if it can.
func Check() error { return set.Check() }

// Kernels returns a new table of the kernels, or the error of [Check].
func Kernels() (*api.Kernels, error) { return set.Kernels() }

// New returns the backend, or the error of [Check].
func New() (api.Backend, error) { return set.New() }
