package tensor_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPreparedWeightIsAValidOperandEverywhere(t *testing.T) {
	source := counting(3, 2).Transpose(0, 1)
	prepared := source.PrepareLinear()
	require.NoError(t, source.CopyFrom(vector(0)))
	for _, backend := range dispatch.Usable() {
		w := tensor.NewScope(t.Context(), tensor.WithBackend(backend)).Use(prepared)
		holds(t, vector(1, 1, 2).Linear(w, nil), []int{2}, 10, 14)
		holds(t, w.IndexSelect(0, tensor.FromSlice([]int64{1})), []int{1, 3}, 1, 3, 5)
		holds(t, w.Neg(), []int{2, 3}, 0, -2, -4, -1, -3, -5)
		holds(t, vector(1, 1).Linear(w.Transpose(0, 1), nil), []int{3}, 1, 5, 9)
		holds(t, vector(1, 1, 2).Linear(w.Flip(0), nil), []int{2}, 14, 10)
		holds(t, w.AsStrided([]int{2}, []int{5}, 0), []int{2}, 0, 5)
		holds(t, w.PrepareLinear(), []int{2, 3}, 0, 2, 4, 1, 3, 5)
		assert.Equal(t, []float32{0, 2, 4, 1, 3, 5}, valuesOf[float32](t, w))
		require.NoError(t, source.CopyFrom(w))
		holds(t, source, []int{2, 3}, 0, 2, 4, 1, 3, 5)
	}
	prepared.Release()
	assert.ErrorIs(t, prepared.Err(), tensor.ErrReleased)
}

func TestPreparingForAnyOperationKeepsAQuantizedWeightsValues(t *testing.T) {
	for _, backend := range dispatch.Usable() {
		s := tensor.NewScope(t.Context(), tensor.WithBackend(backend))
		for _, shape := range [][]int{{32}, {3, 32}, {3, 2, 32}, {3, 2, 2, 32}, {3, 2, 1, 2, 32}} {
			q := s.Use(counting(shape...)).Quantize(quant.Q4Block)
			want := valuesOf[float32](t, q)
			for op := range api.Op(api.NumOps) {
				require.Equal(t, want, valuesOf[float32](t, q.Prepare(op)), "%s: %v of %v", backend, op, shape)
			}
		}
		// These are whole multiples of their scales, 1 and 2.
		w := tensor.FromSliceIn(s, []float32{127, 3, -254, 8}, 2, 1, 2).Quantize(quant.Q8Channel).PrepareConv()
		holds(t, vector(1, 2).Reshape(1, 1, 2).Conv(w, nil, tensor.ConvOptions{}), []int{1, 2, 1}, 133, -238)
	}
}

// plainOnly takes no quantized input.
type plainOnly struct{ remote }

func (p plainOnly) Supports(op api.Op) api.Support {
	support := p.remote.Supports(op)
	support.Quantized = false
	return support
}

func TestABackendIsNotAskedToPrepareCodesThatItCannotRead(t *testing.T) {
	backend := plainOnly{remote{generic.New(), new(atomic.Int32)}}
	w := tensor.NewScope(t.Context(), through(t, backend)).Use(counting(2, 32).Quantize(quant.Q4Block)).PrepareLinear()
	assert.Equal(t, quant.Q4Block, w.Scheme())
	w.Release()
	assert.Zero(t, backend.releases.Load())
}

func TestAPackedWeightKeepsNoPlainCopy(t *testing.T) {
	var weight api.View
	s := tensor.NewScope(t.Context(), through(t, watched{generic.New(), &weight}))
	holds(t, s.Ones(tensor.F32, 2).Linear(s.Use(counting(2, 2)).PrepareLinear(), nil), []int{2}, 1, 5)
	assert.NotNil(t, weight.Prepared)
	assert.Nil(t, weight.Data)
}

// watched notes the weight of linear, and packs it as generic does.
type watched struct {
	api.Backend
	weight *api.View
}

type watchedForm struct{ api.Restorer }

func (watchedForm) Serves(api.Backend, api.Op, int) bool { return true }

func (w watched) Prepare(c *api.Call, weight *api.View) (api.Prepared, error) {
	form, err := w.Backend.(api.Preparer).Prepare(c, weight)
	return watchedForm{form.(api.Restorer)}, err
}

func (w watched) Run(c *api.Call) error {
	if c.Op == api.Linear {
		*w.weight = c.In[1]
		c.In[1].Prepared = c.In[1].Prepared.(watchedForm).Restorer
	}
	return w.Backend.Run(c)
}

// remote has a prepared form that cannot be restored, and counts its releases.
type remote struct {
	api.Backend
	releases *atomic.Int32
}

func (r remote) Prepare(*api.Call, *api.View) (api.Prepared, error) { return r, nil }
func (r remote) Serves(api.Backend, api.Op, int) bool               { return false }
func (r remote) Release()                                           { r.releases.Add(1) }

func TestALossyFormKeepsItsSourceAndIsReleasedOnce(t *testing.T) {
	backend := remote{generic.New(), new(atomic.Int32)}
	s := tensor.NewScope(t.Context(), through(t, backend))
	source := counting(2, 2)
	w := s.Use(source).PrepareLinear()
	source.Release()
	holds(t, vector(1, 1).Linear(w, nil), []int{2}, 1, 5)
	w.Release()
	s.Close()
	assert.EqualValues(t, 1, backend.releases.Load())

	tensor.NewScope(t.Context(), through(t, backend)).Ones(tensor.F32, 2, 2).PrepareLinear()
	assert.Eventually(t, func() bool {
		runtime.GC()
		return backend.releases.Load() == 2
	}, 10*time.Second, time.Millisecond, "a weight that nobody releases")
}
