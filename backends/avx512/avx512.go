// Package avx512 is the kernel set for x86-64 CPUs with 512-bit vectors, from Skylake-SP and Zen 4 on.
package avx512

import (
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/internal/vectorset"
	"golang.org/x/sys/cpu"
)

// Name is the backend's name.
const Name = "avx512"

var set = vectorset.Set{
	Name: Name, Description: "512-bit vectors on x86-64", Arch: "amd64",
	Needs: slices.Concat(vectorset.Haswell, []vectorset.Feature{
		{Name: "avx512f", Present: cpu.X86.HasAVX512F},
		{Name: "avx512bw", Present: cpu.X86.HasAVX512BW},
		{Name: "avx512dq", Present: cpu.X86.HasAVX512DQ},
		{Name: "avx512vl", Present: cpu.X86.HasAVX512VL},
	}),
}

// Check returns why this program cannot run the backend here, or nil if it can.
func Check() error { return set.Check() }

// Kernels returns a new table of the kernels, or the error of [Check].
func Kernels() (*api.Kernels, error) { return set.Kernels() }

// New returns the backend, or the error of [Check].
func New() (api.Backend, error) { return set.New() }
