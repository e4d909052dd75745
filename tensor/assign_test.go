package tensor_test

import (
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWritesAreRightWhateverTheyOverlap(t *testing.T) {
	const side = 301
	views := map[string]func(x *tensor.Tensor) *tensor.Tensor{
		"corner":     func(x *tensor.Tensor) *tensor.Tensor { return x.Narrow(0, 0, side).Narrow(1, 0, side) },
		"shifted":    func(x *tensor.Tensor) *tensor.Tensor { return x.Narrow(0, 1, side).Narrow(1, 1, side) },
		"transposed": func(x *tensor.Tensor) *tensor.Tensor { return x.Narrow(0, 0, side).Narrow(1, 0, side).Transpose(0, 1) },
		"flipped":    func(x *tensor.Tensor) *tensor.Tensor { return x.Narrow(0, 0, side).Narrow(1, 0, side).Flip(0, 1) },
		"apart":      func(x *tensor.Tensor) *tensor.Tensor { return x.Narrow(0, side+1, side).Narrow(1, 0, side) },
	}
	for dstName, dst := range views {
		for srcName, src := range views {
			x := counting(2*side+1, side+1)
			want := valuesOf[float32](t, src(x))
			for i, own := range valuesOf[float32](t, dst(x)) {
				want[i] -= own
			}
			require.NoError(t, dst(x).SetSub(src(x), dst(x)))
			require.Equal(t, want, valuesOf[float32](t, dst(x)), "%s from %s", dstName, srcName)
		}
	}
}

func TestWritesOfEachKind(t *testing.T) {
	x := counting(2, 2)
	require.NoError(t, x.SetAdd(x, x.Select(0, 0)))
	require.NoError(t, x.SetMul(x, x))
	require.NoError(t, x.SetDiv(x, vector(2)))
	holds(t, x, []int{2, 2}, 0, 2, 2, 8)
	require.NoError(t, tensor.ApplyTo(x, api.MatMul, nil, x, x))
	require.NoError(t, x.Diagonal(0, 0, 1).Fill(-1))
	holds(t, x, []int{2, 2}, -1, 16, 16, -1)
	holds(t, x.Neg(), []int{2, 2}, 1, -16, -16, 1)
}

func TestARefusedAssignmentChangesNothing(t *testing.T) {
	x, whole := counting(2), ids(6, 8)
	assert.ErrorIs(t, x.ReadOnly().SetAdd(x, x), tensor.ErrReadOnly)
	assert.ErrorIs(t, x.Expand(2, 2).SetAdd(counting(2, 2), x), tensor.ErrReadOnly)
	assert.ErrorIs(t, x.SetAdd(counting(2, 2), x), tensor.ErrShape)
	assert.ErrorIs(t, x.SetAdd(whole, whole), tensor.ErrDType)
	assert.ErrorIs(t, x.SetAdd(x, nil), tensor.ErrArgument)
	assert.ErrorIs(t, tensor.ApplyTo(nil, api.Neg, nil, x), tensor.ErrArgument)
	assert.ErrorIs(t, whole.Fill(0.5), tensor.ErrArgument)
	assert.ErrorIs(t, whole.SetDiv(whole, ids(2, 0)), tensor.ErrDivideByZero)
	holds(t, x, []int{2}, 0, 1)
	holds(t, whole, []int{2}, 6, 8)
}
