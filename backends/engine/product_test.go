package engine_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// productSizes draws m, n and k from either side of strips, panels and blocks.
func (s sampler) productSizes() (m, n, k int) {
	sizes := s.sizes(oneOf(s, 2000, 30_000, 30_000, 600_000),
		around(1, 3, 6, 12, 16, 48, 66, 512), around(1, 4, 16, 24, 32, 64, 128, 256, 1024), around(1, 4, 16, 32, 128, 512, 1024))
	if s.IntN(8) == 0 {
		// One operand is a vector, and often a long one.
		sizes = s.sizes(150_000, []int{1, 5, 70, 300}, []int{1, 5, 70, 300}, around(64, 700, 2048, 4096, 16_384))
		sizes[s.IntN(2)] = 1
	}
	return sizes[0], sizes[1], sizes[2]
}

// plainProduct multiplies count pairs of row-major matrices.
func plainProduct(a, b []float64, count, m, n, k int) []float64 {
	c := make([]float64, count*m*n)
	for row := range count * m {
		for i := range k {
			for col := range n {
				c[row*n+col] += a[row*k+i] * b[(row/m*k+i)*n+col]
			}
		}
	}
	return c
}

func transposed(v api.View) *api.View {
	v.Shape, v.Strides = []int{v.Shape[1], v.Shape[0]}, []int{v.Strides[1], v.Strides[0]}
	return &v
}

// Sums of small whole numbers are exact in any order.
func TestMatMulOnAnyLayout(t *testing.T) {
	forSamples(t, 700, func(t *testing.T, s sampler) {
		d := oneOf(s, api.F32, api.F32, s.dtype(api.Floats), s.dtype(api.Numbers))
		m, n, k := s.productSizes()
		var batch []int
		if m*n*k < 20_000 {
			batch = oneOf(s, nil, []int{3}, []int{2, 7}, []int{2, 1, 3})
		}
		aShape, bShape := slices.Concat(s.broadcastable(batch), []int{m, k}), slices.Concat(s.broadcastable(batch), []int{k, n})
		a, b := s.source(d, aShape, -3, 4), s.source(d, bShape, -3, 4)
		c := &api.Call{Op: api.MatMul, In: []api.View{a, b}}
		out := planCall(t, c)
		batch = slices.Clone(out.Shape[:out.Rank()-2])
		want := plainProduct(numbersAs(&a, append(batch, m, k)), numbersAs(&b, append(batch, k, n)), (&api.Layout{Shape: batch}).Len(), m, n, k)

		if a.Rank() == 2 && m == 1 && s.IntN(2) == 0 {
			c.In[0].Shape, c.In[0].Strides = a.Shape[1:], a.Strides[1:]
		}
		if b.Rank() == 2 && n == 1 && s.IntN(2) == 0 {
			c.In[1].Shape, c.In[1].Strides = b.Shape[:1], b.Strides[:1]
		}
		planCall(t, c)
		requireResultOn(t, oneOf(s, allBackends...), c, want)
	})
}

var plainActivations = map[string]func(float64) float64{
	api.None:           func(x float64) float64 { return x },
	api.ActivationRelu: func(x float64) float64 { return max(x, 0) },
	api.ActivationGelu: func(x float64) float64 { return x / 2 * math.Erfc(-x/math.Sqrt2) },
	api.ActivationSilu: func(x float64) float64 { return x / (1 + math.Exp(-x)) },
}

func TestLinearOnAnyLayout(t *testing.T) {
	forSamples(t, 700, func(t *testing.T, s sampler) {
		backend, d := oneOf(s, allBackends...), oneOf(s, api.F32, s.dtype(api.Floats))
		weightDType := d
		if d == api.F32 {
			weightDType = oneOf(s, d, d, api.F16, api.BF16)
		}
		m, n, k := s.productSizes()
		rows := []int{m}
		if m*n*k < 20_000 {
			rows = oneOf(s, rows, nil, []int{m, 3}, []int{2, 1, m})
		}
		xShape, outShape := slices.Concat(rows, []int{k}), slices.Concat(rows, []int{n})
		x, weight := s.source(d, xShape, -3, 4), s.source(weightDType, []int{n, k}, -3, 4)
		bias, residual := s.maybe(s.source(weightDType, []int{n}, -9, 9)), s.maybe(s.source(d, s.broadcastable(outShape), -9, 9))
		activation := oneOf(s, api.None, api.ActivationRelu, api.ActivationGelu, api.ActivationSilu)

		want := plainProduct(numbersAs(&x, xShape), numbersAs(transposed(weight), []int{k, n}), 1, (&api.Layout{Shape: rows}).Len(), n, k)
		biases, residuals := numbersOr(&bias, outShape, 0), numbersOr(&residual, outShape, 0)
		for i, sum := range want {
			want[i] = plainActivations[activation](sum + biases[i] + residuals[i])
		}
		if n*k > 0 && s.IntN(2) == 0 {
			weight = prepared(t, backend, weight)
		}
		c := &api.Call{Op: api.Linear, In: []api.View{x, weight, bias, residual}}
		c.Attrs.SetText(api.AttrActivation, activation)
		planCall(t, c)
		requireClose(t, backend, c, want, 4)
	})
}

// prepared returns a weight that exists only in the backend's own form.
func prepared(t testing.TB, backend api.Backend, weight api.View) api.View {
	t.Helper()
	form, err := backend.(api.Preparer).Prepare(&api.Call{Op: api.Linear}, &weight)
	require.NoError(t, err)
	return api.View{DType: weight.DType, Layout: api.RowMajor(weight.Shape...), Prepared: form}
}

func TestPreparedWeightsRestoreAndLookUp(t *testing.T) {
	forSamples(t, 200, func(t *testing.T, s sampler) {
		backend, shape := oneOf(s, allBackends...), s.sizes(20_000, around(2, 16, 24, 64, 128), around(2, 16, 300))
		plain := s.source(s.dtype(api.Floats), shape, -100, 100)
		weight, values := prepared(t, backend, plain), numbersAs(&plain, shape)

		restored := api.View{DType: plain.DType, Layout: weight.Layout, Data: guardedBytes(plain.Len() * plain.DType.Size())}
		require.NoError(t, weight.Prepared.(api.Restorer).Restore(new(api.Call), &restored))
		require.True(t, slices.Equal(values, numbersAs(&restored, shape)))

		dim := s.IntN(2)
		index := s.source(api.I32, []int{oneOf(s, 1, 5, 70)}, 0, shape[dim])
		c := &api.Call{Op: api.IndexSelect, In: []api.View{weight, index}}
		c.Attrs.SetInt(api.AttrDim, dim)
		out, indices := planCall(t, c), numbersAs(&index, index.Shape)
		var want []float64
		for i := range out.Len() {
			at := [2]int{i / out.Shape[1], i % out.Shape[1]}
			at[dim] = int(indices[at[dim]])
			want = append(want, values[at[0]*shape[1]+at[1]])
		}
		requireResultOn(t, backend, c, want)

		setNumber(&index, index.Offset, float64(shape[dim]))
		assert.ErrorIs(t, backend.Run(c), api.ErrIndex)
	})
}

func TestPreparedWeightsServeOnlyWhatCanReadThem(t *testing.T) {
	weight := api.ViewOf(make([]float32, 300), 100, 3)
	form := prepared(t, genericBackend, weight).Prepared
	assert.True(t, form.Serves(generic.New(), api.Linear, 1))
	assert.True(t, form.Serves(genericBackend, api.IndexSelect, 0))
	assert.False(t, form.Serves(genericBackend, api.Linear, 0))
	assert.False(t, form.Serves(genericBackend, api.MatMul, 1))
	assert.False(t, form.Serves(oddBackend(), api.Linear, 1))

	for _, weight := range []api.View{api.ViewOf([]int32{1}, 1, 1), api.ViewOf([]float32{1}, 1), api.ViewOf([]float32{}, 0, 3)} {
		_, err := genericBackend.(api.Preparer).Prepare(&api.Call{Op: api.Linear}, &weight)
		assert.ErrorIs(t, err, api.ErrUnsupported, weight.String())
	}
}

// One shape for each path: direct, streamed, dots, narrow, and packed or paired.
func TestEveryProductPathHasTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	shapes := [][2][]int{
		{{5, 1, 7, 9}, {41, 9, 5}},
		{{14, 270}, {270, 200}},
		{{1, 1100}, {1100, 75}},
		{{5, 1100}, {1100, 75}},
		{{90, 1100}, {1100, 3}},
		{{55, 521}, {521, 131}},
	}
	dtypes := []api.DType{api.F32, api.F64, api.F16, api.BF16}
	forSamples(t, 2*len(dtypes)*len(shapes), func(t *testing.T, s sampler) {
		shape, d := shapes[s.seed/2%len(shapes)], dtypes[s.seed/2/len(shapes)]
		c := &api.Call{Op: api.MatMul, In: []api.View{s.reals(d, shape[0], 1), s.reals(d, shape[1], 1)}}
		if b := shape[1]; s.seed%2 == 1 && len(b) == 2 {
			c.In[1] = *transposed(s.reals(d, []int{b[1], b[0]}, 1))
		}
		requireSameBitsOnAnyThreads(t, oneOf(s, allBackends...), c)
	})
}

func TestZeroTimesInfinityIsNaN(t *testing.T) {
	for _, backend := range allBackends {
		a, b := api.ViewOf([]float32{0, 1, 1, 1}, 2, 2), api.ViewOf([]float32{float32(math.Inf(1)), 2, 3, 4}, 2, 2)
		c := &api.Call{Op: api.MatMul, In: []api.View{a, b}}
		planCall(t, c)
		requireResultOn(t, backend, c, []float64{math.NaN(), 4, math.Inf(1), 6})
	}
}

func TestLongProductStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	kernels, strips := generic.Kernels(), 0
	kernels.Product[api.I32].Dots = []func(*api.Strip){func(*api.Strip) { strips++; cancel() }}
	vector := api.ViewOf(make([]int32, 100_000), 100_000)
	c := &api.Call{Op: api.MatMul, In: []api.View{vector, vector}, Context: ctx}
	planCall(t, c)
	assert.ErrorIs(t, engine.New("cancelling", "", kernels).Run(c), context.Canceled)
	assert.Equal(t, 1, strips)
}
