package tensor_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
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
