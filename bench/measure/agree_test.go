package measure

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/conformance"
)

func floatResult(values ...float32) result {
	return result{peer.Tensor{DType: api.F32, Shape: []int{len(values)}}, api.Bytes(values)}
}

func TestTiesMayComeInAnyOrder(t *testing.T) {
	ordering := func(indices ...int64) []result {
		return []result{floatResult(5, 5, 5.0001), {peer.Tensor{DType: api.I64, Shape: []int{3}}, api.Bytes(indices)}}
	}
	for op, attrs := range map[string]string{"sort": `{}`, "topk": `{"k":3,"largest":false}`} {
		row := parse(t, op, attrs, `{"dtype":"f32","shape":[3],"data":[5,5.0001,5]}`)
		require.NoError(t, agree(row, ordering(2, 0, 1), ordering(0, 2, 1)), op)
		require.Error(t, agree(row, ordering(1, 0, 2), ordering(0, 2, 1)), op)
		require.Error(t, agree(row, ordering(0, 3, 1), ordering(0, 2, 1)), op)
	}
}

func TestNear(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	want := floatResult(100, 0, nan, inf)
	require.NoError(t, near(floatResult(100, 0.001, nan, inf), want, nil))
	require.Error(t, near(floatResult(100, 0.1, nan, inf), want, nil))
	require.Error(t, near(floatResult(100, nan, nan, inf), want, nil))

	own := &conformance.Tolerance{Relative: 0.01, Absolute: 0.2}
	require.NoError(t, near(floatResult(101, 0.1, nan, inf), want, own))
	require.Error(t, near(floatResult(100, 0.5, nan, inf), want, own))
	require.Error(t, near(floatResult(100, 0, nan, 1), want, own))
}
