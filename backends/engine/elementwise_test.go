package engine_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestElementwiseOnAnyLayout(t *testing.T) {
	plain := map[api.Op]func(x, y float64) float64{
		api.Sub:     func(x, y float64) float64 { return x - y },
		api.Mul:     func(x, y float64) float64 { return x * y },
		api.Maximum: math.Max,
		api.Neg:     func(x, _ float64) float64 { return -x },
	}
	forSamples(t, 800, func(t *testing.T, s sampler) {
		op, shape := oneOf(s, api.Sub, api.Mul, api.Maximum, api.Neg), s.shape(0)
		d := s.dtype(op.DTypes())
		c := &api.Call{Op: op, In: []api.View{s.source(d, s.broadcastable(shape), -11, 12)}}
		if op != api.Neg {
			c.In = append(c.In, s.source(d, s.broadcastable(shape), -11, 12))
			if api.Halves.Has(d) && s.IntN(4) == 0 {
				c.In[s.IntN(2)] = s.source(api.F32, nil, -11, 12)
			}
		}
		out := planCall(t, c)
		if s.IntN(2) == 0 {
			*out = s.destination(out.DType, out.Shape)
		}
		want, y := numbersAs(&c.In[0], out.Shape), numbersAs(&c.In[len(c.In)-1], out.Shape)
		for i, x := range want {
			want[i] = plain[op](x, y[i])
		}
		requireResult(t, c, want)
	})
}

func TestCastOnAnyLayout(t *testing.T) {
	forSamples(t, 800, func(t *testing.T, s sampler) {
		from, shape := s.dtype(api.AllDTypes), s.shape(0)
		c := &api.Call{Op: api.Cast, In: []api.View{s.source(from, shape, 0, 128)}}
		c.Attrs.SetDType(api.AttrDType, oneOf(s, from, s.dtype(api.AllDTypes)))
		out := planCall(t, c)
		*out = s.destination(out.DType, shape)
		requireResult(t, c, numbersAs(&c.In[0], shape))
	})
}

func TestCatOnAnyLayout(t *testing.T) {
	forSamples(t, 300, func(t *testing.T, s sampler) {
		d, shape := s.dtype(api.AllDTypes), s.shape(1)
		dim := s.IntN(len(shape))
		c := &api.Call{Op: api.Cat}
		c.Attrs.SetInt(api.AttrDim, dim)
		var parts [][]float64
		for rest := shape[dim]; rest > 0; {
			part := slices.Clone(shape)
			part[dim] = s.IntN(min(rest, shape[dim]/2+1) + 1)
			rest -= part[dim]
			in := s.source(d, part, 0, 128)
			c.In, parts = append(c.In, in), append(parts, numbersAs(&in, part))
		}
		planCall(t, c)
		var want []float64
		outer := (&api.Layout{Shape: shape[:dim]}).Len()
		for i := range outer {
			for _, part := range parts {
				want = append(want, part[i*(len(part)/outer):][:len(part)/outer]...)
			}
		}
		requireResult(t, c, want)
	})
}

func TestIntegerDivisionByZeroIsAnError(t *testing.T) {
	for _, n := range []int{1, 100, 100_000} {
		divisors := slices.Repeat([]int32{1}, n)
		divisors[n-1] = 0
		c := &api.Call{Op: api.Div, In: []api.View{api.ViewOf([]int32{7}), api.ViewOf(divisors, n)}}
		planCall(t, c)
		assert.ErrorIs(t, genericBackend.Run(c), api.ErrDivideByZero)
	}
}

func TestCancelledCallWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := &api.Call{Op: api.Neg, In: []api.View{api.ViewOf([]float32{1})}, Context: ctx}
	out := planCall(t, c)
	assert.ErrorIs(t, genericBackend.Run(c), context.Canceled)
	assert.Equal(t, guardedBytes(len(out.Data)), out.Data)
}

func TestWithFallbackRedoesOnlyNaNs(t *testing.T) {
	// This kernel marks what it did with a 0, and gives up on anything above 100.
	vector := func(dst, a, _, _ unsafe.Pointer, n int, _ api.Repeat) bool {
		out, ok := unsafe.Slice((*float32)(dst), n), true
		for i, x := range unsafe.Slice((*float32)(a), n) {
			if out[i] = 0; x > 100 {
				out[i], ok = float32(math.NaN()), false
			}
		}
		return ok
	}
	kernel := engine.WithFallback(api.F32, vector, generic.Kernels().Map[api.Sub][api.F32])
	in, one := []float32{1, 200, 3, 400}, float32(1)
	for _, out := range [][]float32{make([]float32, len(in)), in} {
		require.True(t, kernel(unsafe.Pointer(&out[0]), unsafe.Pointer(&in[0]), unsafe.Pointer(&one), nil, len(in), api.RepeatB))
		assert.Equal(t, []float32{0, 199, 0, 399}, out)
	}
}
