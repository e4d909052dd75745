package tensor_test

import (
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func valuesOf[T tensor.Element](t *testing.T, x *tensor.Tensor) []T {
	t.Helper()
	values, err := tensor.Values[T](x)
	require.NoError(t, err)
	return values
}

// holds checks the shape and, in row-major order, the values of a tensor of any dtype.
func holds(t *testing.T, x *tensor.Tensor, shape []int, values ...float64) {
	t.Helper()
	assert.Equal(t, append([]float64{}, values...), valuesOf[float64](t, x.Cast(tensor.F64)))
	assert.Equal(t, append([]int{}, shape...), x.Shape())
}

// counting returns 0, 1, 2, ... as f32 in the given shape.
func counting(shape ...int) *tensor.Tensor {
	values := make([]float32, (&api.Layout{Shape: shape}).Len())
	for i := range values {
		values[i] = float32(i)
	}
	return tensor.FromSlice(values, shape...)
}

func vector(values ...float32) *tensor.Tensor { return tensor.FromSlice(values) }

// spy is the generic backend with a function that runs before each call.
type spy struct {
	api.Backend
	before func(*api.Call)
}

func (s spy) Run(c *api.Call) error {
	s.before(c)
	return s.Backend.Run(c)
}

func spying(t *testing.T, before func(*api.Call)) tensor.Option {
	return through(t, spy{generic.New(), before})
}

func through(t *testing.T, backend api.Backend) tensor.Option {
	d, err := dispatch.New(backend)
	require.NoError(t, err)
	return tensor.WithDispatcher(d)
}
