package tensor_test

import (
	"context"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

// outcome is all that can be seen of a result.
func outcome(x *tensor.Tensor) []any {
	if err := x.Err(); err != nil {
		return []any{err.Error()}
	}
	data, err := x.Bytes()
	return []any{x.DType(), x.Shape(), x.Strides(), data, err}
}

// A traced call takes no shortcut, and conformance holds that way to its references.
func TestShortcutsChangeNothing(t *testing.T) {
	traced := tensor.NewScope(t.Context(), tensor.WithTrace(func(dispatch.Event) {}))
	defer traced.Close()
	for dtype := range api.AllDTypes.All() {
		values := counting(5, 1, 7).SubScalar(8).MulScalar(0.75).Cast(dtype)
		a, b := values.Narrow(0, 0, 2), values.Narrow(0, 3, 2)
		for _, pair := range [][2]*tensor.Tensor{
			{a, b}, {b, a}, {a.Transpose(0, 2), b.Transpose(0, 2)}, {a, b.Narrow(0, 0, 1)}, {a, b.Cast(tensor.I16)},
			{a.Narrow(0, 0, 0), b.Narrow(0, 0, 0)}, {tensor.Ones(dtype), tensor.Ones(dtype)}, {a, nil},
		} {
			x, slow := pair[0], traced.Use(pair[0])
			for op := range api.Ops() {
				if op.Elementwise() {
					var results [2][][]any
					for i, first := range []*tensor.Tensor{x, slow} {
						results[i] = append(results[i], outcome(tensor.Apply(op, nil, first)[0]), outcome(tensor.Apply(op, nil, first, pair[1])[0]))
					}
					require.Equal(t, results[1], results[0], "%v of %v", op, x.Descriptor())
				}
			}
			for _, number := range []tensor.Number{3, 0, -1, 0.1, 1 << 20, true, nil, "3"} {
				for _, method := range []func(*tensor.Tensor, tensor.Number) *tensor.Tensor{
					(*tensor.Tensor).SubScalar, (*tensor.Tensor).DivScalar, (*tensor.Tensor).LtScalar,
				} {
					var results [2][]any
					for i, first := range []*tensor.Tensor{x, slow} {
						results[i] = outcome(method(first, number))
					}
					require.Equal(t, results[1], results[0], "%v and %v", x.Descriptor(), number)
				}
			}
		}
	}
}

func TestSmallCallsHeedTheirScope(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, other := tensor.NewScope(ctx), tensor.NewScope(t.Context())
	defer other.Close()
	x := vector(1, 2)
	sum := x.Add(s.Use(x))
	holds(t, sum, []int{2}, 2, 4)
	require.ErrorContains(t, s.Use(x).Add(other.Use(x)).Err(), "scope")
	cancel()
	require.ErrorIs(t, x.Add(s.Use(x)).Err(), context.Canceled)
	s.Close()
	assert.ErrorIs(t, x.Add(sum).Err(), tensor.ErrReleased)
}

func TestAKernelsPanicInASmallCallIsAnError(t *testing.T) {
	kernels := generic.Kernels()
	kernels.Map[api.Neg][api.F32] = func(_, _, _, _ unsafe.Pointer, _ int, _ api.Repeat) bool { panic("no negatives") }
	s := tensor.NewScope(t.Context(), through(t, engine.New("faulty", "", kernels)))
	defer s.Close()
	assert.ErrorContains(t, s.Use(vector(1)).Neg().Err(), "backend faulty panicked: no negatives")
}
