package tensor_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCopyFromWritesThroughAView(t *testing.T) {
	x := tensor.Zeros(tensor.F32, 2, 4)
	require.NoError(t, x.Slice(1, -1, tensor.End, -2).CopyFrom(vector(1, 2)))
	require.NoError(t, x.Narrow(0, 2, 0).CopyFrom(vector(9)))
	holds(t, x, []int{2, 4}, 0, 2, 0, 1, 0, 2, 0, 1)
}

func TestCopyFromIsRightOnOverlap(t *testing.T) {
	for _, n := range []int{3, 300} {
		x := counting(n, n)
		for _, src := range []*tensor.Tensor{x.Transpose(0, 1), x.Flip(0, 1), x.Select(1, 1)} {
			want := valuesOf[float32](t, src.Expand(n, n))
			require.NoError(t, x.CopyFrom(src))
			assert.Equal(t, want, valuesOf[float32](t, x))
		}
	}
	values := []int32{1, 2, 3, 4}
	require.NoError(t, tensor.Wrap(values[1:]).CopyFrom(tensor.Wrap(values[:3]).Flip(0)))
	assert.Equal(t, []int32{1, 3, 2, 1}, values)
}

func TestARefusedWriteChangesNothing(t *testing.T) {
	x, one := counting(4), vector(1)
	for _, dst := range []*tensor.Tensor{x.Expand(2, 4), x.Unfold(0, 2, 1), x.ReadOnly().Flip(0), x.PrepareLinear()} {
		assert.ErrorIs(t, dst.CopyFrom(one), tensor.ErrReadOnly)
	}
	assert.ErrorIs(t, x.CopyFrom(counting(3)), tensor.ErrShape)
	assert.ErrorIs(t, x.CopyFrom(one.Cast(tensor.F64)), tensor.ErrDType)
	assert.ErrorIs(t, x.CopyFrom(nil), tensor.ErrArgument)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, tensor.NewScope(ctx).Use(x).CopyFrom(one), context.Canceled)
	holds(t, x, []int{4}, 0, 1, 2, 3)
	assert.NoError(t, x.Unfold(0, 2, 2).CopyFrom(one))
}

// fuse is a context that is cancelled once it has been asked a number of times.
type fuse struct {
	context.Context
	left atomic.Int32
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAWriteThatStopsHalfWayFailsItsDestination(t *testing.T) {
	const n = 1 << 21
	ctx := &fuse{Context: t.Context()}
	ctx.left.Store(4)
	x := tensor.Zeros(tensor.F32, n)
	other := x.Narrow(0, 0, 1)
	require.ErrorIs(t, tensor.NewScope(ctx).Use(x).CopyFrom(vector(1)), context.Canceled)
	assert.ErrorIs(t, x.Err(), context.Canceled)
	assert.ErrorContains(t, other.Neg().Err(), "stopped half-way")

	x.Release()
	assert.NoError(t, tensor.Zeros(tensor.F32, n).Err(), "the failure must not pass to the buffer's next user")
}
