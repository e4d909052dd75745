// Package generic is the kernel set in plain Go. It runs on every machine, and
// the vector sets start from it.
//
// A function that returns a closure with a loop is marked go:noinline. Where Go
// inlines such a function, it inlines nothing into its copy of the closure.
package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
)

// Name is the backend's name.
const Name = "generic"

// New returns the backend.
func New() api.Backend { return engine.New(Name, "plain Go, for any CPU", Kernels()) }

// families fill the table. Each file registers its own, and they run in the order of the files' names.
var families []func(*api.Kernels)

// Kernels returns a new table with every entry filled.
func Kernels() *api.Kernels {
	k := new(api.Kernels)
	for _, add := range families {
		add(k)
	}
	return k
}

type (
	float interface{ float32 | float64 }

	integer interface {
		int64 | int32 | int16 | int8 | uint64 | uint32 | uint16 | uint8
	}

	number interface{ float | integer }
)

// span is the n elements that start at p.
func span[T any](p unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(p), n) }

// at is the address of element i of the array at p.
func at[T any](p unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(p, i*int(unsafe.Sizeof(*new(T))))
}
