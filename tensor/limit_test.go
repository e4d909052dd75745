package tensor_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func TestTheMemoryLimitCountsLiveTensorsAlone(t *testing.T) {
	const limit = 32 << 20
	require.NoError(t, dispatch.Configure(dispatch.Config{MemoryLimit: limit}))
	t.Cleanup(func() { assert.NoError(t, dispatch.Configure(dispatch.Config{})) })
	for _, bytes := range []int{4 << 10, 64 << 10, 2 << 20} {
		x := tensor.Zeros(tensor.U8, bytes)
		for range 3 * limit / bytes {
			require.NoError(t, x.Neg().Err(), "garbage does not count")
		}
		var live []*tensor.Tensor
		for y := x.Neg(); y.Err() == nil && len(live)*bytes < 2*limit; y = x.Neg() {
			live = append(live, y)
		}
		assert.InDelta(t, limit, len(live)*bytes, limit/8)
		assert.ErrorIs(t, x.Neg().Err(), api.ErrTooLarge)
		assert.ErrorContains(t, tensor.Ones(tensor.U8, bytes).Err(), "would pass the memory limit of 33554432")

		for _, y := range live {
			y.Release()
		}
		assert.NoError(t, tensor.Ones(tensor.U8, limit/4).Err(), "released memory serves any size")
		runtime.KeepAlive(append(live, x))
	}
}

func TestAConvolutionToFewChannelsTakesLittleScratchSpace(t *testing.T) {
	require.NoError(t, dispatch.Configure(dispatch.Config{MemoryLimit: 32 << 20}))
	t.Cleanup(func() { assert.NoError(t, dispatch.Configure(dispatch.Config{})) })
	x := tensor.Ones(tensor.F32, 1, 1, 512, 512).Expand(1, 16, 512, 512)
	assert.NoError(t, x.Conv(tensor.Ones(tensor.F32, 4, 16, 3, 3), nil, tensor.ConvOptions{}).Err())
}

func TestTheGradientOfALongPoolingTakesLittleScratchSpace(t *testing.T) {
	require.NoError(t, dispatch.Configure(dispatch.Config{MemoryLimit: 32 << 20}))
	t.Cleanup(func() { assert.NoError(t, dispatch.Configure(dispatch.Config{})) })
	x, window := tensor.Ones(tensor.F32, 1, 1, 1<<20), tensor.PoolOptions{Kernel: []int{4}}
	assert.NoError(t, tensor.AvgPoolBackward(x.AvgPool(window), x, window).Err())
}

func TestScratchSpaceForExpandedInputsHeedsTheLimit(t *testing.T) {
	require.NoError(t, dispatch.Configure(dispatch.Config{MemoryLimit: 32 << 20}))
	t.Cleanup(func() { assert.NoError(t, dispatch.Configure(dispatch.Config{})) })
	const long = 1 << 24
	one, zero := tensor.Ones(tensor.F32, 1), tensor.Zeros(tensor.I64, 1)
	largest, _ := one.Expand(long).TopK(1, 0, true)
	median, _ := one.Expand(long).Median(0)
	wide := one.Expand(1, 1, 2, long)
	for name, result := range map[string]*tensor.Tensor{
		"topk":             largest,
		"median":           median,
		"scatter_nd index": one.ScatterND(zero.Expand(long, 1), one.Expand(long)),
		"scatter_nd src":   one.Expand(1, 1<<12).ScatterND(zero.Expand(1<<12, 1), one.Expand(1<<12, 1<<12)),
		"gather_nd":        tensor.Ones(tensor.U8, 1).GatherND(zero.Expand(long/4, 1)),
		"attention":        tensor.Attention(wide, wide, one.Expand(1, 1, 2, 1), tensor.AttentionOptions{}),
	} {
		assert.ErrorIs(t, result.Err(), api.ErrTooLarge, name)
	}
	assert.NoError(t, tensor.NewGenerator(1).Multinomial(one.Expand(0, long), 1, true).Err())
}

func TestAQuantizedWeightIsPreparedWhereItsFloatsWouldNotFit(t *testing.T) {
	require.NoError(t, dispatch.Configure(dispatch.Config{MemoryLimit: 32 << 20}))
	t.Cleanup(func() { assert.NoError(t, dispatch.Configure(dispatch.Config{})) })
	const outputs, inputs = 2100, 4096
	w := tensor.WrapQuantized(quant.GGUFQ40, make([]byte, outputs*inputs/32*18), outputs, inputs)
	assert.ErrorIs(t, w.Dequantize().Err(), api.ErrTooLarge)
	assert.NoError(t, tensor.Ones(tensor.F32, inputs).Linear(w.PrepareLinear(), nil).Err())
}
