package loadtest

import (
	"flag"
	"math"
	"math/bits"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

var huge = flag.Bool("huge", false, "run the test that needs 5 GB of memory")

func TestSizesThatWrapAroundAreErrors(t *testing.T) {
	// The square of root wraps to 0, as do four quarters.
	const root, quarter = 1 << (bits.UintSize / 2), 1 << (bits.UintSize - 2)
	one, four := tensor.Ones(tensor.F32, 1), tensor.Ones(tensor.F32, 4)
	column, row := one.Expand(root, 1), one.Expand(1, root)
	deep := tensor.Ones(tensor.F32, slices.Repeat([]int{1}, tensor.MaxRank)...)
	require.NoError(t, deep.Add(deep).Sum(3).Err())
	for i, y := range []*tensor.Tensor{
		tensor.Zeros(tensor.U8, root, root), tensor.Zeros(tensor.U8, 0, root, root), tensor.Eye(tensor.U8, root, root),
		tensor.Wrap([]float32{}, root, root), one.Expand(root, root), column.Add(row), column.MatMul(row),
		column.Linear(column, nil), four.Repeat(quarter), four.Pad([2]int{math.MaxInt, math.MaxInt}),
		tensor.Cat(0, slices.Repeat([]*tensor.Tensor{one.Expand(api.MaxElements)}, 17)...),
		four.View(1, 1, 2, 2).Interpolate([]int{root, root}, tensor.InterpolateOptions{}),
		four.View(1, 1, 2, 2).AdaptiveAvgPool(root, root), four.Cast(tensor.I32).OneHot(tensor.U8, quarter),
		tensor.Stack(0, deep, deep), deep.Cast(tensor.I32).OneHot(tensor.U8, 2), tensor.Zeros(tensor.U8, append(deep.Shape(), 1)...),
	} {
		assert.ErrorIs(t, y.Err(), tensor.ErrTooLarge, "call %d", i)
	}
}

// spoiler runs every call as tasks, of which the last panics.
type spoiler struct{ api.Backend }

func (spoiler) Run(c *api.Call) error {
	return c.Parallel(64, func(task int) { _ = make([]int, 63)[task] })
}

func TestAPanicInATaskReachesTheCaller(t *testing.T) {
	d, err := dispatch.New(spoiler{generic.New()})
	require.NoError(t, err)
	x := tensor.Ones(tensor.F32, 1<<18)
	s := tensor.NewScope(t.Context(), tensor.WithDispatcher(d))
	defer s.Close()
	assert.ErrorContains(t, s.Use(x).Exp().Err(), "exp(f32[262144]): a task panicked: runtime error: index out of range [63]")
	assert.EqualValues(t, 1<<18, item(t, x.Sum()), "the pool works afterwards")
}

func item(t *testing.T, x *tensor.Tensor) int64 {
	t.Helper()
	value, err := tensor.Item[int64](x.Cast(tensor.I64))
	require.NoError(t, err)
	return value
}

func TestMoreThan2To31Elements(t *testing.T) {
	if !*huge || bits.UintSize < 64 {
		t.Skip("needs -huge and a 64-bit system")
	}
	rows, columns := 1<<15+1, 1<<16
	n := rows * columns
	x := tensor.Ones(tensor.U8, n)
	require.NoError(t, x.Select(0, n-2).Fill(7))
	matrix, last := x.View(rows, columns), tensor.FromSlice([]int64{int64(n - 2)})
	at := func(y *tensor.Tensor, position int) *tensor.Tensor { return y.View(-1).Select(0, position) }
	for _, c := range []struct {
		name string
		call func(x, matrix *tensor.Tensor) *tensor.Tensor
		want int
	}{
		{"argmax", func(x, _ *tensor.Tensor) *tensor.Tensor { return x.ArgMaxAll() }, n - 2},
		{"amax", func(_, m *tensor.Tensor) *tensor.Tensor { return at(m.Amax(0), -2) }, 7},
		{"sum", func(x, _ *tensor.Tensor) *tensor.Tensor { return x.Sum().RemainderScalar(128) }, 6},
		{"add", func(x, _ *tensor.Tensor) *tensor.Tensor { return at(x.Add(x), -2) }, 14},
		{"flip", func(x, _ *tensor.Tensor) *tensor.Tensor { return at(x.Flip(0).Contiguous(), 1) }, 7},
		{"transpose", func(_, m *tensor.Tensor) *tensor.Tensor { return at(m.Transpose(0, 1).Contiguous(), -1-rows) }, 7},
		{"cat", func(x, _ *tensor.Tensor) *tensor.Tensor { return at(tensor.Cat(0, x.Narrow(0, 0, 5), x), n+3) }, 7},
		{"pad", func(x, _ *tensor.Tensor) *tensor.Tensor { return at(x.Pad([2]int{3, 3}), n+1) }, 7},
		{"cummax", func(x, _ *tensor.Tensor) *tensor.Tensor { return at(x.CumMax(0), -1) }, 7},
		{"gather", func(x, _ *tensor.Tensor) *tensor.Tensor { return x.Gather(0, last) }, 7},
		{"index_select", func(x, _ *tensor.Tensor) *tensor.Tensor { return x.IndexSelect(0, last) }, 7},
		{"scatter", func(x, _ *tensor.Tensor) *tensor.Tensor {
			return at(x.ScatterReduce(0, last, x.Narrow(0, 0, 1), tensor.ReduceAdd), -2)
		}, 8},
		{"topk", func(x, _ *tensor.Tensor) *tensor.Tensor { _, index := x.TopK(1, 0, true); return index }, n - 2},
		{"matmul", func(x, m *tensor.Tensor) *tensor.Tensor {
			return at(m.MatMul(x.Narrow(0, 0, columns)), -1).RemainderScalar(128)
		}, 6},
	} {
		t.Run(c.name, func(t *testing.T) {
			debug.FreeOSMemory()
			s := tensor.NewScope(t.Context())
			defer s.Close()
			assert.EqualValues(t, c.want, item(t, c.call(s.Use(x), s.Use(matrix))))
		})
	}
}
