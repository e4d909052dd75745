package tensor_test

import (
	"context"
	"runtime"
	"sync"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClosingReleasesAllButTheKeptAndTheBorrowed(t *testing.T) {
	weight := vector(1, 2)
	s := tensor.NewScope(t.Context())
	x := s.Use(weight)
	owned := []*tensor.Tensor{
		x.Neg(), weight.Add(x), x.Flip(0).Contiguous(), x.PrepareLinear(), s.Zeros(tensor.I8, 2),
		tensor.FromSliceIn(s, []bool{true}), tensor.Random.In(s).Normal(tensor.F32, 0, 1, 2),
	}
	for range 100 {
		owned = append(owned, x.Exp())
	}
	y := x.Mul(x)
	kept, outside := s.Keep(y.Flip(0)), weight.Neg()
	s.Keep(x).Release()
	s.Keep(weight).Release()
	s.Close()
	s.Close()

	for i, result := range owned {
		assert.ErrorIs(t, result.Err(), tensor.ErrReleased, "result %d", i)
	}
	holds(t, kept.Add(y), []int{2}, 5, 5)
	holds(t, outside, []int{2}, -1, -2)
	holds(t, weight, []int{2}, 1, 2)
	y.Release()
	assert.ErrorIs(t, kept.Err(), tensor.ErrReleased)
	for _, late := range []*tensor.Tensor{s.Use(weight), s.Ones(tensor.F32), s.Child().Ones(tensor.F32)} {
		assert.ErrorIs(t, late.Err(), tensor.ErrScope)
	}
}

func TestAResultBelongsToTheDeepestScope(t *testing.T) {
	outer := tensor.NewScope(t.Context())
	inner, sibling := outer.Child(), outer.Child()
	a, b, c := outer.Ones(tensor.F32), inner.Ones(tensor.F32), sibling.Ones(tensor.F32)
	assert.Same(t, inner, a.Add(b).Scope())
	assert.Same(t, inner, b.Add(a).Scope())
	assert.ErrorIs(t, b.Add(c).Err(), tensor.ErrScope)
	assert.ErrorIs(t, tensor.Cat(0, b, a, c).Err(), tensor.ErrScope)
	assert.ErrorIs(t, a.Add(tensor.NewScope(t.Context()).Ones(tensor.F32)).Err(), tensor.ErrScope)

	kept := inner.Keep(b.Add(inner.Use(c)))
	assert.Same(t, outer, kept.Scope())
	inner.Close()
	holds(t, kept, nil, 2)
	holds(t, c, nil, 1)
	outer.Close()
	assert.ErrorIs(t, kept.Err(), tensor.ErrReleased)
}

func TestClosingSparesWhoeverGotAReleasedBuffer(t *testing.T) {
	s := tensor.NewScope(t.Context())
	s.Ones(tensor.F32, shelved).Release()
	successor := tensor.Ones(tensor.F32, shelved)
	s.Close()
	assert.NoError(t, successor.Err())
}

func TestScopedKeepsOnlyTheResult(t *testing.T) {
	for _, s := range []*tensor.Scope{nil, tensor.NewScope(t.Context())} {
		x := tensor.FromSliceIn(s, []float32{1, 2})
		var temporary *tensor.Tensor
		y := x.Scoped(func(x *tensor.Tensor) *tensor.Tensor {
			temporary = x.Neg()
			return temporary.Scoped((*tensor.Tensor).Abs).Mul(temporary).Unsqueeze(0)
		})
		assert.ErrorIs(t, temporary.Err(), tensor.ErrReleased)
		holds(t, y, []int{1, 2}, -1, -4)
		assert.Same(t, s, y.Scope())

		x.Scoped((*tensor.Tensor).Contiguous).Release()
		holds(t, x, []int{2}, 1, 2)
	}
}

func TestAScopeCarriesItsSettings(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var threads []int
	s := tensor.NewScope(ctx, tensor.WithThreads(3), spying(t, func(c *api.Call) { threads = append(threads, c.Threads) }))
	y := s.Child().Use(vector(1)).Neg()
	s.Child(tensor.WithThreads(1)).Use(y).Neg()
	assert.Equal(t, []int{3, 1}, threads)

	cancel()
	assert.ErrorIs(t, y.Neg().Err(), context.Canceled)
	assert.ErrorIs(t, s.Ones(tensor.F32).Err(), context.Canceled)
	assert.ErrorIs(t, s.Err(), context.Canceled)
	assert.Equal(t, []float32{-1}, valuesOf[float32](t, y))
	assert.NoError(t, s.Child(tensor.WithContext(t.Context())).Use(y).Neg().Err())
}

func TestAScopeChoosesItsBackend(t *testing.T) {
	route, err := tensor.Explain(api.Exp, nil, tensor.NewScope(t.Context(), tensor.WithBackend("Generic")).Ones(tensor.F32))
	require.NoError(t, err)
	assert.Equal(t, "generic", route.Backend)

	err = tensor.NewScope(t.Context(), tensor.WithBackend("cuda")).Use(vector(1)).Exp().Err()
	assert.ErrorIs(t, err, tensor.ErrBackend)
	assert.Regexp(t, `"cuda" is unknown; usable backends: .*generic`, err)
	assert.ErrorIs(t, tensor.NewScope(t.Context(), tensor.WithThreads(-1)).Err(), tensor.ErrArgument)
}

func TestRequestsShareWeights(t *testing.T) {
	weight := counting(2, 2).PrepareLinear()
	var group sync.WaitGroup
	for request := range 16 {
		group.Go(func() {
			for range 20 {
				s := tensor.NewScope(t.Context())
				got, err := tensor.Values[float32](s.Full(tensor.F32, request, 2).Linear(weight, nil))
				s.Close()
				assert.NoError(t, err)
				assert.Equal(t, []float32{float32(request), float32(5 * request)}, got)
			}
		})
	}
	group.Wait()
}

func TestALongLivedScopeForgetsWhatWasReleased(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	s := tensor.NewScope(t.Context())
	defer s.Close()
	x, before := s.Ones(tensor.F32), heap()
	for range 100_000 {
		x.Neg().Release()
	}
	assert.Less(t, heap()-before, int64(400_000))
}

func TestReleasingAKeptViewSparesItsSiblings(t *testing.T) {
	s := tensor.NewScope(t.Context())
	parts := s.Use(tensor.FromSlice([]float32{1, 2})).Neg().Chunk(2, 0)
	first, second := s.Keep(parts[0]), s.Keep(parts[1])
	s.Close()
	first.Release()
	holds(t, second, []int{1}, -2)
	assert.ErrorIs(t, second.Scoped(nil).Err(), tensor.ErrArgument)
}
