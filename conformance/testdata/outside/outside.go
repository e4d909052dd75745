// Package outside adds backends to Kiln from another module, in both ways: a
// whole backend, and a kernel set for Kiln's engine.
package outside

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
)

// calls counts the uses of this module's code, for its tests.
var calls atomic.Int64

// Negator is a backend that runs neg on contiguous f32, and nothing else.
type Negator struct{}

// Info describes the backend.
func (Negator) Info() api.Info {
	return api.Info{Name: "negator", Stores: api.DTypesOf(api.F32), Computes: api.DTypesOf(api.F32)}
}

// Supports declines all but neg.
func (Negator) Supports(op api.Op) api.Support {
	if op != api.Neg {
		return api.Support{}
	}
	return api.Support{DTypes: api.DTypesOf(api.F32)}
}

// Run negates.
func (Negator) Run(call *api.Call) error {
	calls.Add(1)
	out := api.Elements[float32](&call.Out[0])
	for i, x := range api.Elements[float32](&call.In[0]) {
		out[i] = -x
	}
	return nil
}

// Close has nothing to free.
func (Negator) Close() error { return nil }

// NewKernelSet returns the generic backend with one kernel replaced.
func NewKernelSet() api.Backend {
	kernels := generic.Kernels()
	kernels.Map[api.Neg][api.F32] = negate
	return engine.New("kernelset", "generic with its own neg", kernels)
}

func negate(dst, a, _, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
	calls.Add(1)
	step := 4
	if repeat&api.RepeatA != 0 {
		step = 0
	}
	out := unsafe.Slice((*float32)(dst), n)
	for i := range out {
		out[i] = -*(*float32)(unsafe.Add(a, i*step))
	}
	return true
}
