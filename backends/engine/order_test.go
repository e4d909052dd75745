package engine_test

import (
	"cmp"
	"context"
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

func fewerIfShort(samples int) int {
	if testing.Short() {
		return samples / 5
	}
	return samples
}

// fillToOrder gives v one of the kinds of data that trouble sorts.
func (s sampler) fillToOrder(v *api.View) {
	size := v.DType.Size()
	n, kind := len(v.Data)/size, s.IntN(8)
	if v.DType == api.Bool {
		return
	}
	pool := make([]uint64, oneOf(s, 1, 3, 300))
	for i := range pool {
		pool[i] = oneOf(s, s.Uint64(), s.Uint64(), 0, 1<<(8*size-1), math.MaxUint64, math.MaxUint64>>(65-8*size))
	}
	for i := range n {
		bits := pool[s.IntN(len(pool))]
		switch kind {
		case 0:
			bits = s.Uint64()
		case 1:
			bits = s.Uint64() >> s.IntN(64)
		case 2, 3:
			// Clusters whose members differ only in their last bits.
			bits ^= s.Uint64N(64)
		case 4:
			bits = uint64(i)
		case 5:
			bits = uint64(n - i)
		}
		copy(v.Data[i*size:][:size], api.Bytes([]uint64{bits}))
	}
}

func compareElements(v *api.View, i, j int) int {
	switch v.DType {
	case api.I64:
		return cmp.Compare(api.Storage[int64](v)[i], api.Storage[int64](v)[j])
	case api.U64:
		return cmp.Compare(api.Storage[uint64](v)[i], api.Storage[uint64](v)[j])
	case api.U32, api.U16, api.U8:
		size, a, b := v.DType.Size(), []uint64{0}, []uint64{0}
		copy(api.Bytes(a), v.Data[i*size:][:size])
		copy(api.Bytes(b), v.Data[j*size:][:size])
		return cmp.Compare(a[0], b[0])
	}
	// Go puts NaN first, so compare the negatives in reverse.
	return cmp.Compare(-numberAt(v, j), -numberAt(v, i))
}

// ordering plans a sort, or a topk of one of the given sizes.
func (s sampler) ordering(t *testing.T, x api.View, dim int, keeps ...int) (c *api.Call, descending bool) {
	c, descending = &api.Call{Op: api.Sort, In: []api.View{x}}, oneOf(s, false, true)
	c.Attrs.SetInt(api.AttrDim, dim)
	if s.IntN(2) == 0 {
		c.Op = api.TopK
		c.Attrs.SetInt(api.AttrK, min(oneOf(s, keeps...), x.Shape[dim]))
		c.Attrs.SetBool(api.AttrLargest, descending)
	} else {
		c.Attrs.SetBool(api.AttrDescending, descending)
	}
	require.NoError(t, c.Plan())
	for i := range c.Out {
		c.Out[i].Data = guardedBytes(c.Out[i].Len()*c.Out[i].DType.Size() + 64)
	}
	return c, descending
}

// requireOrdered compares the results with the standard library's sort, bit for bit.
func requireOrdered(t *testing.T, c *api.Call, descending bool) {
	x, values, indices, dim := &c.In[0], &c.Out[0], &c.Out[1], c.Attrs.Int(api.AttrDim)
	starts := func(v *api.View) []int {
		l := api.Layout{Shape: slices.Clone(v.Shape), Strides: v.Strides, Offset: v.Offset}
		l.Shape[dim] = 1
		return positionsAs(l, l.Shape)
	}
	size, order, results := x.DType.Size(), make([]int, x.Shape[dim]), starts(values)
	for line, start := range starts(x) {
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(i, j int) int {
			sign := compareElements(x, start+i*x.Strides[dim], start+j*x.Strides[dim])
			if descending {
				sign = -sign
			}
			return cmp.Or(sign, i-j)
		})
		for place, want := range order[:values.Shape[dim]] {
			from, to := start+want*x.Strides[dim], results[line]+place*values.Strides[dim]
			if got := api.Storage[int64](indices)[to]; got != int64(want) || !slices.Equal(values.Data[to*size:][:size], x.Data[from*size:][:size]) {
				t.Fatalf("%v along %d: line %d has index %d at %d, want %d and its bits", c, dim, line, got, place, want)
			}
		}
	}
	for _, out := range c.Out {
		require.Equal(t, guardedBytes(64), out.Data[len(out.Data)-64:])
	}
}

func TestOrderOfAnyLayout(t *testing.T) {
	forSamples(t, fewerIfShort(300), func(t *testing.T, s sampler) {
		lengths := append(around(2, 16, 64, 128, 256), 5, 100, 700, 1500)
		shape := s.sizes(4000, lengths, []int{1, 3, 20, 300}, []int{1, 2, 9})
		dim := s.IntN(len(shape))
		shape[0], shape[dim] = shape[dim], shape[0]
		x := s.source(s.dtype(api.AllDTypes), shape, 0, 2)
		s.fillToOrder(&x)
		c, descending := s.ordering(t, x, dim, 0, 1, 2, 7, 40, 1000)
		require.NoError(t, oneOf(s, allBackends...).Run(c))
		requireOrdered(t, c, descending)
	})
}

func TestOrderOfLongLines(t *testing.T) {
	forSamples(t, fewerIfShort(30), func(t *testing.T, s sampler) {
		n := oneOf(s, 5000, 8192, 8193, 9000, 20_001, 33_000, 70_001)
		x := s.source(oneOf(s, api.F32, api.F64, s.dtype(api.AllDTypes)), []int{n}, 0, 2)
		s.fillToOrder(&x)
		c, descending := s.ordering(t, x, 0, 1, 50, n/32, n/2)
		require.NoError(t, oneOf(s, allBackends...).Run(c))
		requireOrdered(t, c, descending)
	})
}

// One bucket, and for f64 one run of ties, holds nearly all of these.
func TestOrderOfALargeCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long under emulation")
	}
	forSamples(t, 2, func(t *testing.T, s sampler) {
		n := 1<<18 + 100
		x := s.reals(api.F32, []int{n}, 1)
		step := epsilon[api.F32]
		if s.seed == 1 {
			x, step = s.reals(api.F64, []int{n}, 1), epsilon[api.F64]
		}
		for i := range len(x.Data) / x.DType.Size() {
			if i%9001 > 1 {
				setNumber(&x, i, 0.5+step*float64(s.IntN(200)))
			}
		}
		c, descending := s.ordering(t, x, 0, n-1)
		require.NoError(t, allBackends[len(allBackends)-1].Run(c))
		requireOrdered(t, c, descending)
	})
}

// expiring is a context that is cancelled once it has been asked some number of times.
type expiring struct {
	context.Context
	left int
}

func (e *expiring) Err() error {
	if e.left--; e.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestOrderStopsAtAnyStep(t *testing.T) {
	forSamples(t, fewerIfShort(20), func(t *testing.T, s sampler) {
		x := s.source(oneOf(s, api.F32, api.F64), []int{70_000}, 0, 2)
		s.fillToOrder(&x)
		c, _ := s.ordering(t, x, 0, 10, 30_000)
		ctx := &expiring{t.Context(), 1 + s.IntN(40)}
		c.Context, c.Threads = ctx, 1
		if err := allBackends[len(allBackends)-1].Run(c); ctx.left < 0 {
			require.ErrorIs(t, err, context.Canceled)
		} else {
			require.NoError(t, err)
		}
	})
}
