package loadtest

import (
	"context"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// longCalls returns a call on x for each loop of each family, in the shapes that
// are hardest to cut into tasks. x is a vector whose length is a square and a multiple of 4096.
func longCalls(x *tensor.Tensor) map[string]func() *tensor.Tensor {
	s, n := x.Scope(), x.Len()
	side := int(math.Sqrt(float64(n)))
	square, image, planes := x.View(side, side), x.View(1, 1, side, side), x.View(1, 64, side/8, side/8)
	g := tensor.NewGenerator(1).In(s)
	index, mask, positive := g.Integers(tensor.I32, 0, int64(n), n), x.GtScalar(0), x.Abs()
	rows := index.RemainderScalar(side)
	q8 := square.Quantize(quant.Q8Channel)
	packed, coded, filters := square.PrepareLinear(), q8.PrepareLinear(), x.View(-1, 64, 4, 4)
	line, head := x.Narrow(0, 0, n/4).View(1, 1, -1), x.View(4, 1, -1).PrepareConv()
	floats, bytes := make([]float32, n), make([]byte, n)
	first := func(y, _ *tensor.Tensor) *tensor.Tensor { return y }
	window := tensor.PoolOptions{Kernel: []int{3, 3}, Stride: []int{1, 1}}
	heads := x.Narrow(0, 0, 2*side*64).View(1, 1, -1, 64)
	return map[string]func() *tensor.Tensor{
		"from_slice":     func() *tensor.Tensor { return tensor.FromSliceIn(s, floats) },
		"from_bools":     func() *tensor.Tensor { return s.FromBytes(tensor.Bool, bytes, n) },
		"ones":           func() *tensor.Tensor { return s.Ones(tensor.F32, n) },
		"normal":         func() *tensor.Tensor { return g.Normal(tensor.F32, 0, 1, n) },
		"window":         func() *tensor.Tensor { return s.HannWindow(tensor.F32, n, true) },
		"multinomial":    func() *tensor.Tensor { return g.Multinomial(positive, n/16, true) },
		"sin":            x.Sin,
		"transposed":     square.Transpose(0, 1).Contiguous,
		"cat":            func() *tensor.Tensor { return tensor.Cat(1, square, square) },
		"pad":            func() *tensor.Tensor { return x.PadWith(tensor.PadOptions{Mode: "reflect"}, [2]int{n / 2, 1}) },
		"tril":           func() *tensor.Tensor { return square.Tril(0) },
		"sum":            func() *tensor.Tensor { return x.Sum() },
		"sum_columns":    func() *tensor.Tensor { return x.View(-1, 4).Sum(0) },
		"var":            func() *tensor.Tensor { return x.Var() },
		"argmax":         x.ArgMaxAll,
		"cumsum":         func() *tensor.Tensor { return x.CumSum(0) },
		"cumprod":        func() *tensor.Tensor { return x.CumProd(0) },
		"sort":           func() *tensor.Tensor { return x.ArgSort(0, false) },
		"sort_wide":      func() *tensor.Tensor { return x.Cast(tensor.F64).ArgSort(0, false) },
		"sort_ties":      func() *tensor.Tensor { return mask.Cast(tensor.I64).ArgSort(0, false) },
		"topk":           func() *tensor.Tensor { return first(x.TopK(100, 0, true)) },
		"median":         func() *tensor.Tensor { return first(x.Median(0)) },
		"gather":         func() *tensor.Tensor { return x.Gather(0, index) },
		"gather_nd":      func() *tensor.Tensor { return x.GatherND(index.Unsqueeze(1)) },
		"index_select":   func() *tensor.Tensor { return x.View(1, -1).IndexSelect(0, s.Zeros(tensor.I32, 1)) },
		"scatter":        func() *tensor.Tensor { return x.ScatterReduce(0, index, x, tensor.ReduceAdd) },
		"scatter_nd":     func() *tensor.Tensor { return x.ScatterND(index.Unsqueeze(1), x) },
		"index_assign":   func() *tensor.Tensor { return square.IndexAssign(0, rows.Narrow(0, 0, side), square) },
		"nonzero":        mask.NonZero,
		"softmax":        func() *tensor.Tensor { return x.Softmax(0) },
		"softmax_slope":  func() *tensor.Tensor { return tensor.SoftmaxBackward(x, x, 0) },
		"layer_norm":     func() *tensor.Tensor { return x.LayerNorm(x, x, 1e-5) },
		"norm_slope":     func() *tensor.Tensor { return tensor.LayerNormBackward(x, x, x, x, 1e-5).Input },
		"group_norm":     func() *tensor.Tensor { return planes.GroupNorm(1, nil, nil, 1e-5) },
		"dot":            func() *tensor.Tensor { return x.MatMul(x) },
		"matmul":         func() *tensor.Tensor { return square.Narrow(0, 0, side/16).MatMul(square) },
		"matmul_deep":    func() *tensor.Tensor { return x.View(16, -1).MatMul(x.View(-1, 16)) },
		"quantize":       func() *tensor.Tensor { return x.View(1, -1).Quantize(quant.Q8Channel) },
		"dequantize":     q8.Dequantize,
		"linear_q8":      func() *tensor.Tensor { return square.Narrow(0, 0, side/16).Linear(q8, nil) },
		"select_q8":      func() *tensor.Tensor { return q8.IndexSelect(0, rows.Narrow(0, 0, side)) },
		"prepare":        square.PrepareLinear,
		"prepare_q8":     q8.PrepareLinear,
		"prepare_conv":   filters.PrepareConv,
		"unpack":         func() *tensor.Tensor { return packed.Select(0, 0).Neg() },
		"unpack_q8":      func() *tensor.Tensor { return coded.Select(0, 0).Neg() },
		"attention":      func() *tensor.Tensor { return tensor.Attention(heads, heads, heads, tensor.AttentionOptions{}) },
		"attention_step": func() *tensor.Tensor { return attendOnce(x.View(1, 1, -1, 64)) },
		"conv":           func() *tensor.Tensor { return planes.Conv(s.Ones(tensor.F32, 16, 64, 3, 3), nil, tensor.ConvOptions{}) },
		"conv_plane":     func() *tensor.Tensor { return image.Conv(s.Ones(tensor.F32, 1, 1, 5, 5), nil, tensor.ConvOptions{}) },
		"conv_head":      func() *tensor.Tensor { return line.Conv(head, nil, tensor.ConvOptions{}) },
		"max_pool":       func() *tensor.Tensor { return image.MaxPool(window) },
		"global_pool":    func() *tensor.Tensor { return image.AdaptiveAvgPool(1, 1) },
		"pool_slope":     func() *tensor.Tensor { return tensor.MaxPoolBackward(image.MaxPool(window), image, window) },
		"interpolate": func() *tensor.Tensor {
			return image.Interpolate([]int{side + 1, side - 1}, tensor.InterpolateOptions{})
		},
		"grid_sample": func() *tensor.Tensor { return image.GridSample(x.View(1, side, -1, 2), tensor.GridSampleOptions{}) },
		"rfft":        func() *tensor.Tensor { return first(x.RFFT(n, 0)) },
		"rfft_chirp":  func() *tensor.Tensor { return first(x.RFFT(n/4-3, 0)) },
		"ctc": func() *tensor.Tensor {
			return tensor.CTCLoss(x.Narrow(0, 0, 64*side).View(-1, 1, 16), s.Ones(tensor.I32, 1, side/8),
				s.Full(tensor.I32, 4*side, 1), s.Full(tensor.I32, side/8, 1), 0)
		},
	}
}

func attendOnce(cache *tensor.Tensor) *tensor.Tensor {
	return tensor.Attention(cache.Narrow(2, 0, 1), cache, cache, tensor.AttentionOptions{})
}

// watched is a context, for one thread, that is cancelled by being looked at.
type watched struct {
	context.Context
	looks, cancelAt int
	last            time.Time
	longestGap      time.Duration
}

func (w *watched) restart(cancelAt int) { *w = watched{w.Context, 0, cancelAt, time.Now(), 0} }

func (w *watched) Err() error {
	now := time.Now()
	w.looks, w.last, w.longestGap = w.looks+1, now, max(w.longestGap, now.Sub(w.last))
	if w.looks > w.cancelAt {
		return context.Canceled
	}
	return nil
}

func watchedCalls(t testing.TB, n int) (*watched, map[string]func() *tensor.Tensor) {
	ctx := &watched{Context: t.Context(), cancelAt: math.MaxInt}
	s := tensor.NewScope(ctx, tensor.WithThreads(1))
	t.Cleanup(s.Close)
	return ctx, longCalls(tensor.NewGenerator(1).In(s).Uniform(tensor.F32, -1, 1, n))
}

func TestEveryFamilyStopsHalfWay(t *testing.T) {
	if testing.Short() {
		t.Skip("the operands are large")
	}
	ctx, calls := watchedCalls(t, 1<<20)
	for name, call := range calls {
		call().Release() // A plan that is kept would make the next run shorter than this.
		ctx.restart(math.MaxInt)
		y := call()
		require.NoError(t, y.Err(), name)
		y.Release()
		looks := ctx.looks
		assert.GreaterOrEqual(t, looks, 4, "%s hardly looks at its context", name)
		for _, cancelAt := range []int{looks / 3, looks - 1} {
			ctx.restart(cancelAt)
			assert.ErrorIs(t, call().Err(), context.Canceled, "%s at look %d of %d", name, cancelAt, looks)
		}
		ctx.restart(math.MaxInt)
	}
}

// BenchmarkCancellation reports the longest that a call on 64 MiB goes without looking at its context.
// It takes the best of the runs, since the first waits for the system to supply pages.
func BenchmarkCancellation(b *testing.B) {
	ctx, calls := watchedCalls(b, 1<<24)
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		b.Run(name, func(b *testing.B) {
			longest := time.Duration(math.MaxInt64)
			for b.Loop() {
				ctx.restart(math.MaxInt)
				y := calls[name]()
				require.NoError(b, y.Err())
				require.NoError(b, ctx.Err())
				longest = min(longest, ctx.longestGap)
				y.Release()
			}
			b.ReportMetric(milliseconds(longest), "gap-ms")
		})
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }
