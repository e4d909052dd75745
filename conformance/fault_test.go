package conformance

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
)

// faulty is the generic backend with its Run replaced.
type faulty struct {
	api.Backend
	run func(sound api.Backend, call *api.Call) error
}

func (f faulty) Run(call *api.Call) error { return f.run(f.Backend, call) }

func withRun(run func(sound api.Backend, call *api.Call) error) api.Backend {
	return faulty{generic.New(), run}
}

// afterRun spoils a call that has been computed.
func afterRun(spoil func(call *api.Call)) api.Backend {
	return withRun(func(sound api.Backend, call *api.Call) error {
		err := sound.Run(call)
		spoil(call)
		return err
	})
}

// withRelu has an f32 relu kernel of its own.
func withRelu(relu func(dst, x []float32)) api.Backend {
	kernels := generic.Kernels()
	kernels.Map[api.Relu][api.F32] = func(dst, a, _, _ unsafe.Pointer, n int, _ api.Repeat) bool {
		relu(unsafe.Slice((*float32)(dst), n), unsafe.Slice((*float32)(a), n))
		return true
	}
	return engine.New("planted", "", kernels)
}

func soundRelu(dst, x []float32) {
	for i := range dst {
		dst[i] = max(x[i], 0)
	}
}

// poke writes a byte at an offset from a view's storage, which may be outside it.
func poke(v *api.View, offset int) {
	if len(v.Data) > 0 {
		*(*byte)(unsafe.Add(unsafe.Pointer(&v.Data[0]), offset)) = 1
	}
}

// runBuiltin runs the built-in cases of op on f32, and returns those that fail.
func runBuiltin(cases []*Case, backend api.Backend, op api.Op) (failures []Result) {
	runner := Runner{Backend: backend}
	for _, c := range cases {
		if c.Op == op && c.Inputs[0].DType == api.F32 {
			failures = append(failures, runner.Run(c))
		}
	}
	return slices.DeleteFunc(failures, func(r Result) bool { return r.Status != Failed })
}

func TestPlantedFaultsAreCaught(t *testing.T) {
	cases := builtinCases(t)
	require.Empty(t, runBuiltin(cases, withRelu(soundRelu), api.Relu), "without a fault")

	var calls atomic.Int32
	for name, fault := range map[string]struct {
		op      api.Op
		backend api.Backend
		message string
	}{
		"wrong tail after an unrolled loop": {api.Relu, withRelu(func(dst, x []float32) {
			if len(dst) > 64 && len(dst)%64 == 1 {
				dst = dst[:len(dst)-1]
			}
			soundRelu(dst, x)
		}), `at \[64\]: got .*, want .*never written`},
		"lost NaN": {api.Relu, withRelu(func(dst, x []float32) {
			for i := range dst {
				if dst[i] = x[i]; !(dst[i] > 0) {
					dst[i] = 0
				}
			}
		}), `got 0, want NaN`},
		"reliance on a cleared output": {api.Relu, withRelu(func(dst, x []float32) {
			for i := range dst {
				if !(x[i] <= 0) {
					dst[i] = x[i]
				}
			}
		}), `want 0 \(never written`},
		"ignored input stride": {api.LayerNorm, withRun(func(sound api.Backend, call *api.Call) error {
			if weight := &call.In[1]; weight.Rank() == 1 && weight.Strides[0] > 1 {
				weight.Strides[0] = 1
			}
			return sound.Run(call)
		}), `got NaN, want`},
		"ignored output stride": {api.Exp, withRun(func(sound api.Backend, call *api.Call) error {
			call.Out[0].SetRowMajor()
			return sound.Run(call)
		}), `result 0 at \[.*\]: got`},
		"ignored offset": {api.Softmax, withRun(func(sound api.Backend, call *api.Call) error {
			if call.In[0].IsContiguous() {
				call.In[0].Offset = 0
			}
			return sound.Run(call)
		}), `result 0 at \[.*\]: got`},
		"write past the end": {api.Sum, afterRun(func(call *api.Call) {
			poke(&call.Out[0], len(call.Out[0].Data))
		}), `result 0: a write past its end`},
		"write before the start": {api.Sum, afterRun(func(call *api.Call) {
			poke(&call.Out[0], -1)
		}), `result 0: a write before its start`},
		"write between elements": {api.Neg, afterRun(func(call *api.Call) {
			if out := &call.Out[0]; out.Rank() == 1 && out.Strides[0] == 2 {
				poke(out, 4)
			}
		}), `a write between its elements, at storage position 1`},
		"changed input": {api.Relu, afterRun(func(call *api.Call) {
			poke(&call.In[0], 0)
		}), `input 0: changed at storage position 0`},
		"three ulps too much": {api.Exp, afterRun(func(call *api.Call) {
			for position := range call.Out[0].Positions() {
				if y := &api.Storage[float32](&call.Out[0])[position]; *y > 1 && *y < 100 {
					*y = math.Float32frombits(math.Float32bits(*y) + 3)
				}
			}
		}), `off by .*, allowed`},
		"result that changes with the threads": {api.Softmax, afterRun(func(call *api.Call) {
			if out := &call.Out[0]; out.Len() > 0 && call.Threads == 3 {
				api.Storage[uint32](out)[0] ^= 1
			}
		}), `depends on the thread count`},
		"missed index error": {api.Gather, withRun(func(sound api.Backend, call *api.Call) error {
			_ = sound.Run(call)
			return nil
		}), `got no error, want one`},
		"crash in place of an error": {api.Gather, withRun(func(sound api.Backend, call *api.Call) error {
			if errors.Is(sound.Run(call), api.ErrIndex) {
				return call.Parallel(1, func(int) { panic("planted") })
			}
			return nil
		}), `(?s)want an error with a cause.*planted`},
		"panic": {api.Abs, afterRun(func(*api.Call) {
			if calls.Add(1) == 5 {
				panic("planted")
			}
		}), `panic: planted`},
	} {
		t.Run(name, func(t *testing.T) {
			var messages string
			for _, failure := range runBuiltin(cases, fault.backend, fault.op) {
				messages += failure.Message + "\n"
			}
			assert.Regexp(t, fault.message, messages)
		})
	}
}
