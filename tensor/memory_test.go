package tensor_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shelved is a number of f32 whose buffer is sure to be the next one handed out after its release.
const shelved = 10_000

func TestAReleasedTensorNeverShowsItsSuccessor(t *testing.T) {
	x := tensor.Ones(tensor.F32, shelved)
	before := x.Narrow(0, 0, 2)
	x.Release()
	successor := tensor.Full(tensor.F32, 7, shelved)
	for _, stale := range []*tensor.Tensor{x, before, x.Flip(0), x.Exp(), successor.Add(x)} {
		_, err := tensor.Values[float32](stale)
		assert.ErrorIs(t, err, tensor.ErrReleased)
	}
	assert.ErrorIs(t, before.CopyFrom(vector(1, 2)), tensor.ErrReleased)
	x.Release()
	holds(t, successor.Narrow(0, 0, 2), []int{2}, 7, 7)
}

func TestReleasingAViewIsHarmless(t *testing.T) {
	x := counting(2)
	for _, view := range []*tensor.Tensor{x.Flip(0), x.Contiguous(), x.Cast(tensor.F32), x.Reshape(2), x.Squeeze(), x.ReadOnly()} {
		assert.NotSame(t, x, view)
		view.Release()
		assert.NoError(t, view.Err())
	}
	holds(t, x, []int{2}, 0, 1)
}

func TestReleasedMemoryIsReusedAndNeverShows(t *testing.T) {
	var results []*byte
	s := tensor.NewScope(t.Context(), spying(t, func(c *api.Call) { results = append(results, &c.Out[0].Data[0]) }))
	x := s.Ones(tensor.F32, shelved)
	x.Neg().Release()
	x.Abs().Release()
	assert.Same(t, results[0], results[1])
	assert.Equal(t, make([]float32, shelved), valuesOf[float32](t, tensor.Zeros(tensor.F32, shelved)))
}

func TestAUsersSliceIsNeverRecycled(t *testing.T) {
	x := tensor.Ones(tensor.F32, shelved)
	values := valuesOf[float32](t, x)
	x.Release()
	tensor.Wrap(values).Release()
	tensor.Zeros(tensor.F32, shelved)
	tensor.Zeros(tensor.F32, shelved)
	assert.Equal(t, slices.Repeat([]float32{1}, shelved), values)
}

func TestAnOperandIsPinnedDuringItsCall(t *testing.T) {
	x := tensor.Ones(tensor.F32, shelved)
	s := tensor.NewScope(t.Context(), spying(t, func(*api.Call) {
		x.Release()
		tensor.Zeros(tensor.F32, shelved)
	}))
	assert.Equal(t, slices.Repeat([]float32{-1}, shelved), valuesOf[float32](t, s.Use(x).Neg()))
	assert.ErrorIs(t, x.Err(), tensor.ErrReleased)
}

func TestAReleaseThatRacesWithUseGivesTheValuesOrAnError(t *testing.T) {
	for round := range 300 {
		n := []int{16, shelved}[round%2]
		s := tensor.NewScope(t.Context())
		x := s.Full(tensor.I32, round, n)
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() {
				for range 5 {
					if values, err := tensor.Values[int32](x.Flip(0).Abs()); err == nil {
						assert.Equal(t, [2]int32{int32(round), int32(round)}, [2]int32{slices.Min(values), slices.Max(values)})
					} else {
						assert.Regexp(t, "after its release|scope is closed", err.Error())
					}
				}
			})
		}
		for _, release := range []func(){x.Release, s.Close} {
			group.Go(func() {
				release()
				tensor.Full(tensor.I32, -1, n).Release()
			})
		}
		group.Wait()
		require.ErrorIs(t, x.Err(), tensor.ErrReleased)
	}
}
