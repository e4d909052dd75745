package engine_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/stretchr/testify/require"
)

var genericBackend = generic.New()

// sampler draws shapes, layouts and values.
type sampler struct {
	*rand.Rand
	seed int
}

// forSamples runs check on seeded samplers. A failure's name holds its seed.
func forSamples(t *testing.T, n int, check func(*testing.T, sampler)) {
	t.Helper()
	for seed := range n {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, sampler{rand.New(rand.NewPCG(uint64(seed), 1)), seed}) }) {
			return
		}
	}
}

func oneOf[T any](s sampler, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s sampler) dtype(set api.DTypeSet) api.DType { return oneOf(s, slices.Collect(set.All())...) }

// shape mixes sizes from either side of the engine's thresholds. One shape in
// eight may be large enough for several tasks.
func (s sampler) shape(minRank int) []int {
	room := oneOf(s, 30, 200, 200, 1000, 1000, 5000, 5000, 100_000)
	shape := make([]int, minRank+s.IntN(5-minRank))
	for _, axis := range s.Perm(len(shape)) {
		shape[axis] = min(oneOf(s, 1, 2, 3, 7, 8, 9, 23, 24, 64, 65, 130, 300, 2049, 40_000), room)
		room /= shape[axis]
	}
	return shape
}

// destination returns a view with gaps, flips and its axes in any order, over
// storage that is filled with a guard value.
func (s sampler) destination(d api.DType, shape []int) api.View {
	v := api.View{DType: d, Layout: api.RowMajor(shape...)}
	order := v.Order(nil)
	if s.IntN(2) == 0 {
		order = s.Perm(len(shape))
	}
	v.Offset = s.IntN(3)
	start, step, awkward := v.Offset, 1, s.IntN(2) == 0
	for _, axis := range slices.Backward(order) {
		if awkward {
			step = oneOf(s, step, step, step, step+1, 2*step)
		}
		v.Strides[axis] = step
		if awkward && s.IntN(4) == 0 {
			v.Strides[axis], v.Offset = -step, v.Offset+max(shape[axis]-1, 0)*step
		}
		step *= max(shape[axis], 1)
	}
	v.Data = guardedBytes((start + step + 2) * d.Size())
	return v
}

// source is a destination that holds whole numbers in [low, high), as far as
// its dtype can, and whose axes may be expanded or overlap.
func (s sampler) source(d api.DType, shape []int, low, high int) api.View {
	v := s.destination(d, shape)
	if d == api.Bool {
		high = 2
	}
	if !(api.Floats | api.Signed).Has(d) {
		low = max(low, 0)
	}
	for i := range len(v.Data) / d.Size() {
		setNumber(&v, i, float64(low+s.IntN(high-low)))
	}
	for axis, stride := range v.Strides {
		if s.IntN(8) == 0 {
			v.Strides[axis] = oneOf(s, 0, max(min(stride, 1), -1))
		}
	}
	return v
}

// broadcastable drops and shrinks some of shape's axes.
func (s sampler) broadcastable(shape []int) []int {
	if s.IntN(2) == 0 {
		return shape
	}
	shape = slices.Clone(shape[s.IntN(len(shape)+1):])
	for axis := range shape {
		shape[axis] = oneOf(s, shape[axis], shape[axis], 1)
	}
	return shape
}

func guardedBytes(n int) []byte { return bytes.Repeat([]byte{0x5a}, n) }

func setNumber(v *api.View, i int, x float64) {
	switch {
	case v.DType == api.F64:
		api.Storage[float64](v)[i] = x
	case v.DType == api.F32:
		api.Storage[float32](v)[i] = float32(x)
	case v.DType == api.F16:
		api.Storage[api.Float16](v)[i] = api.NewFloat16(x)
	case v.DType == api.BF16:
		api.Storage[api.BFloat16](v)[i] = api.NewBFloat16(x)
	case v.DType == api.Bool:
		api.Storage[bool](v)[i] = x != 0
	case v.DType.Size() == 8:
		api.Storage[int64](v)[i] = int64(x)
	case v.DType.Size() == 4:
		api.Storage[int32](v)[i] = int32(int64(x))
	case v.DType.Size() == 2:
		api.Storage[int16](v)[i] = int16(int64(x))
	default:
		api.Storage[int8](v)[i] = int8(int64(x))
	}
}

func numberAt(v *api.View, i int) float64 {
	switch v.DType {
	case api.F64:
		return api.Storage[float64](v)[i]
	case api.F32:
		return float64(api.Storage[float32](v)[i])
	case api.F16:
		return float64(api.Storage[api.Float16](v)[i].Float32())
	case api.BF16:
		return float64(api.Storage[api.BFloat16](v)[i].Float32())
	case api.I64, api.U64:
		return float64(api.Storage[int64](v)[i])
	case api.I32, api.U32:
		return float64(api.Storage[int32](v)[i])
	case api.I16, api.U16:
		return float64(api.Storage[int16](v)[i])
	}
	return float64(api.Storage[int8](v)[i])
}

// positionsAs lists the positions of l's elements once it is broadcast to shape.
func positionsAs(l api.Layout, shape []int) []int {
	wide := api.Layout{Shape: shape, Strides: make([]int, len(shape)), Offset: l.Offset}
	for axis, size := range l.Shape {
		if size != 1 {
			wide.Strides[len(shape)-l.Rank()+axis] = l.Strides[axis]
		}
	}
	return slices.Collect(wide.Positions())
}

// numbersAs lists v's elements once it is broadcast to shape. They must be small.
func numbersAs(v *api.View, shape []int) []float64 {
	var numbers []float64
	for _, position := range positionsAs(v.Layout, shape) {
		numbers = append(numbers, numberAt(v, position))
	}
	return numbers
}

// planCall plans c and gives its result storage with a guard after it.
func planCall(t testing.TB, c *api.Call) *api.View {
	t.Helper()
	require.NoError(t, c.Plan())
	out := &c.Out[0]
	out.Data = guardedBytes((out.Len() + 2) * out.DType.Size())
	return out
}

// requireResult runs c and checks that it wrote want, and nothing else.
func requireResult(t *testing.T, c *api.Call, want []float64) {
	t.Helper()
	requireResultOn(t, genericBackend, c, want)
}

func requireResultOn(t *testing.T, backend api.Backend, c *api.Call, want []float64) {
	t.Helper()
	got, expected := &c.Out[0], c.Out[0]
	require.Len(t, want, got.Len())
	expected.Data = bytes.Clone(got.Data)
	for i, position := range slices.Collect(got.Positions()) {
		setNumber(&expected, position, want[i])
	}
	require.NoError(t, backend.Run(c))
	for i := range len(got.Data) / got.DType.Size() {
		if g, w := numberAt(got, i), numberAt(&expected, i); g != w && !(math.IsNaN(g) && math.IsNaN(w)) {
			require.Failf(t, "wrong element", "%v on %s with strides %v into %v: position %d is %v, want %v",
				c, backend.Info().Name, c.In[0].Strides, got.Layout, i, g, w)
		}
	}
}
