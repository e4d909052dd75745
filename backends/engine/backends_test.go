package engine_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx2"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/backends/neon"
	"github.com/stretchr/testify/require"
)

var (
	vectorBackends = usable(avx512.New, avx2.New, neon.New)
	// allBackends differ in their tile sizes, which steer the engine's loops.
	allBackends = append([]api.Backend{genericBackend, oddBackend()}, vectorBackends...)
)

func usable(constructors ...func() (api.Backend, error)) (backends []api.Backend) {
	for _, construct := range constructors {
		if backend, err := construct(); err == nil {
			backends = append(backends, backend)
		}
	}
	return backends
}

// oddBackend's f32 product is the loop that documents [api.Strip], with sizes
// that no built-in set has.
func oddBackend() api.Backend {
	const panel, height = 24, 5
	at := func(p unsafe.Pointer, i int) *float32 { return (*float32)(unsafe.Add(p, 4*i)) }
	kernels := generic.Kernels()
	product := api.ProductKernels{Panel: panel}
	for last := range height {
		product.Strips = append(product.Strips, func(s *api.Strip) {
			for i := range (last + 1) * s.N {
				r, j, sum := i/s.N, i%s.N, float32(0)
				for k := range s.K {
					sum += *at(s.A, r*s.ARow+k*s.AStep) * *at(s.B, j/panel*s.BPanel+k*s.BStep+j%panel)
				}
				if s.Bias != nil {
					sum += *at(s.Bias, j)
				}
				if s.Add != nil {
					sum += *at(s.Add, r*s.AddRow+j)
				}
				*at(s.C, r*s.CRow+j) = sum
			}
		})
	}
	kernels.Product[api.F32] = product
	return engine.New("odd", "strips of 5 by 24", kernels)
}

// sizes draws one size from each list, and shrinks some until their product is within room.
func (s sampler) sizes(room int, choices ...[]int) []int {
	sizes := make([]int, len(choices))
	for _, i := range s.Perm(len(sizes)) {
		sizes[i] = min(oneOf(s, choices[i]...), room)
		room /= max(sizes[i], 1)
	}
	return sizes
}

// around lists each edge and its two neighbours.
func around(edges ...int) (sizes []int) {
	for _, edge := range edges {
		sizes = append(sizes, edge-1, edge, edge+1)
	}
	return sizes
}

// reals is a source whose values are fractions in about (-limit, limit).
func (s sampler) reals(d api.DType, shape []int, limit float64) api.View {
	v := s.source(d, shape, 0, 1)
	for i := range len(v.Data) / d.Size() {
		setNumber(&v, i, limit*(2*s.Float64()-1))
	}
	return v
}

// maybe returns v or an absent input.
func (s sampler) maybe(v api.View) api.View { return oneOf(s, v, api.View{}) }

// numbersOr is numbersAs for an input that stands for neutral when it is absent.
func numbersOr(v *api.View, shape []int, neutral float64) []float64 {
	if !v.Present() {
		return slices.Repeat([]float64{neutral}, (&api.Layout{Shape: shape}).Len())
	}
	return numbersAs(v, shape)
}

// epsilon is the distance from 1 to the next number of a float dtype.
var epsilon = map[api.DType]float64{api.F64: 0x1p-52, api.F32: 0x1p-23, api.F16: 0x1p-10, api.BF16: 0x1p-7}

// requireClose runs c and checks that it wrote nothing outside its result, and
// that each element is within slack epsilons of the arithmetic, times 1 plus its
// magnitude, before it is rounded to the result's dtype.
func requireClose(t *testing.T, backend api.Backend, c *api.Call, want []float64, slack float64) {
	t.Helper()
	out := &c.Out[0]
	require.Len(t, want, out.Len())
	require.NoError(t, backend.Run(c))
	for i, got := range numbersAs(out, out.Shape) {
		size := math.Abs(want[i])
		bound := slack*epsilon[out.DType.Compute()]*(1+size) + epsilon[out.DType]/2*max(size, 0x1p-14)
		near := !math.IsInf(size, 0) && math.Abs(got-want[i]) <= bound
		if got != want[i] && !near && (!math.IsNaN(got) || !math.IsNaN(want[i])) {
			require.Failf(t, "wrong element", "%v on %s: element %d is %v, want %v", c, backend.Info().Name, i, got, want[i])
		}
	}
	guard := out.Data[out.Len()*out.DType.Size():]
	require.Equal(t, guardedBytes(len(guard)), guard)
}

func TestResultsHaveTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	calls := []struct {
		op     api.Op
		shapes [][]int
	}{
		{api.Sum, [][]int{{130, 3, 301}}},
		{api.Mean, [][]int{{70_000, 3}}},
		{api.MatMul, [][]int{{37, 530}, {530, 140}}},
		{api.MatMul, [][]int{{2, 700}, {700, 450}}},
		{api.MatMul, [][]int{{150, 2100}, {2100}}},
		{api.MatMul, [][]int{{9, 31, 40}, {9, 40, 33}}},
		{api.Linear, [][]int{{300, 70}, {50, 70}, {50}, {300, 50}}},
		{api.Attention, [][]int{{1, 4, 70, 8}, {1, 2, 140, 8}, {1, 2, 140, 8}}},
		{api.LayerNorm, [][]int{{100, 300}, {300}, {300}}},
		{api.LayerNorm, [][]int{{1, 70_000}}},
	}
	forSamples(t, 4*len(calls), func(t *testing.T, s sampler) {
		call, backend := calls[s.seed%len(calls)], oneOf(s, allBackends...)
		c := &api.Call{Op: call.op}
		for _, shape := range call.shapes {
			c.In = append(c.In, s.reals(api.F32, shape, 1))
		}
		if call.op == api.Sum {
			c = s.reduction(api.Sum, c.In[0])
		}
		requireSameBitsOnAnyThreads(t, backend, c)
	})
}

func requireSameBitsOnAnyThreads(t *testing.T, backend api.Backend, c *api.Call) {
	t.Helper()
	var alone []byte
	for _, c.Threads = range []int{1, 2, 3, 8} {
		result := planCall(t, c).Data
		require.NoError(t, backend.Run(c))
		if alone == nil {
			alone = result
		}
		require.True(t, bytes.Equal(alone, result), "%v on %d threads", c, c.Threads)
	}
}
