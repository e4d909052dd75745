package dispatch_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// partial is generic cut down to some calls. It insists on plain, contiguous operands.
type partial struct {
	api.Backend
	support map[api.Op]api.Support
	ran     []api.Op
	// failure, if not nil, is what Run returns.
	failure error
}

var onlyF32 = api.Support{DTypes: api.DTypesOf(api.F32)}

func newPartial(support map[api.Op]api.Support) *partial {
	return &partial{Backend: generic.New(), support: support}
}

func (p *partial) Info() api.Info                 { return api.Info{Name: "partial"} }
func (p *partial) Supports(op api.Op) api.Support { return p.support[op] }

func (p *partial) Run(c *api.Call) error {
	p.ran = append(p.ran, c.Op)
	for _, v := range append(append([]api.View{}, c.In...), c.Out...) {
		if !v.IsContiguous() || v.Prepared != nil {
			return errors.New("got an operand that is not plain")
		}
	}
	if p.failure != nil {
		return p.failure
	}
	return p.Backend.Run(c)
}

func dispatcherFor(t *testing.T, backend api.Backend) *dispatch.Dispatcher {
	setUp(t, "", "", "")
	d, err := dispatch.New(backend)
	require.NoError(t, err)
	return d
}

func planned(t *testing.T, c *api.Call) *api.Call {
	require.NoError(t, c.Plan())
	c.Out[0].Data = api.Bytes(make([]uint64, c.Out[0].Len()))
	return c
}

func callOf(op api.Op, in ...api.View) *api.Call { return &api.Call{Op: op, In: in} }

// resultOf runs a call and returns its result in row-major order.
func resultOf[T api.Element](t *testing.T, d *dispatch.Dispatcher, c *api.Call) (values []T) {
	t.Helper()
	require.NoError(t, d.Run(planned(t, c)))
	for position := range c.Out[0].Positions() {
		values = append(values, api.Storage[T](&c.Out[0])[position])
	}
	return values
}

func matrix() api.View { return api.ViewOf([]float32{1, 2, 3, 4, 5, 6}, 2, 3) }

func TestADeclinedCallFallsBackAndSaysWhy(t *testing.T) {
	p := newPartial(map[api.Op]api.Support{api.Neg: onlyF32, api.Gelu: onlyF32, api.LayerNorm: onlyF32, api.Add: {DTypes: api.Halves}})
	d := dispatcherFor(t, p)
	assert.Equal(t, []float32{-1}, resultOf[float32](t, d, callOf(api.Neg, api.ViewOf([]float32{1}))))
	assert.Equal(t, []int8{-1}, resultOf[int8](t, d, callOf(api.Neg, api.ViewOf([]int8{1}))))
	assert.Equal(t, []api.Op{api.Neg}, p.ran)
	assert.Equal(t, "runs on partial: it is the chosen backend", d.Explain(planned(t, callOf(api.Neg, matrix()))).String())

	tanh := callOf(api.Gelu, matrix())
	tanh.Attrs.SetText(api.AttrApproximate, api.ApproximateTanh)
	for why, c := range map[string]*api.Call{
		"partial has no exp":                                          callOf(api.Exp, matrix()),
		"the neg of partial does not take i8":                         callOf(api.Neg, api.ViewOf([]int8{1})),
		"the gelu of partial does not take the attribute approximate": tanh,
		"the layer_norm of partial does not take the input weight":    callOf(api.LayerNorm, matrix(), api.ViewOf([]float32{1, 1, 1}, 3)),
		"the add of partial does not take f32 beside 16-bit floats":   callOf(api.Add, api.ViewOf([]api.Float16{0}, 1), api.ViewOf([]float32{1})),
	} {
		assert.Equal(t, dispatch.Route{Backend: dispatch.Usable()[0], Reason: why}, d.Explain(planned(t, c)))
		assert.Equal(t, dispatch.Route{Reason: why}, d.WithoutFallback().Explain(c))
		err := d.WithoutFallback().Run(c)
		assert.ErrorIs(t, err, api.ErrUnsupported)
		assert.EqualError(t, err, why)
	}
}

func TestOnlyErrUnsupportedFallsBackFromARun(t *testing.T) {
	p := newPartial(map[api.Op]api.Support{api.Neg: onlyF32})
	d := dispatcherFor(t, p)
	p.failure = api.Errorf(api.ErrUnsupported, "too small")
	assert.Equal(t, []float32{-1}, resultOf[float32](t, d, callOf(api.Neg, api.ViewOf([]float32{1}))))
	assert.Equal(t, p.failure, d.WithoutFallback().Run(planned(t, callOf(api.Neg, matrix()))))
	p.failure = errors.New("on fire")
	assert.Equal(t, p.failure, d.Run(planned(t, callOf(api.Neg, matrix()))))

	p.Backend, p.failure = nil, nil
	assert.ErrorContains(t, d.Run(planned(t, callOf(api.Neg, matrix()))), "backend partial panicked")
}

func TestACancelledCallReachesNoBackend(t *testing.T) {
	p := newPartial(map[api.Op]api.Support{api.Neg: onlyF32})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := planned(t, &api.Call{Op: api.Neg, In: []api.View{matrix()}, Context: ctx})
	assert.ErrorIs(t, dispatcherFor(t, p).Run(c), context.Canceled)
	assert.Empty(t, p.ran)
}

func TestOperandsAreMadeContiguous(t *testing.T) {
	p := newPartial(map[api.Op]api.Support{api.Sub: onlyF32})
	transposed, expanded := matrix(), matrix()
	transposed.Layout = api.Layout{Shape: []int{3, 2}, Strides: []int{1, 3}}
	expanded.Layout = api.Layout{Shape: []int{3, 2}, Strides: []int{0, -1}, Offset: 1}
	c := callOf(api.Sub, transposed, expanded)
	assert.Equal(t, []float32{-1, 3, 0, 4, 1, 5}, resultOf[float32](t, dispatcherFor(t, p), c))
	assert.False(t, c.Out[0].IsContiguous())
	assert.Equal(t, []api.Op{api.Sub}, p.ran)
}

func TestLinearIsLoweredToMatMul(t *testing.T) {
	p := newPartial(map[api.Op]api.Support{api.MatMul: onlyF32})
	d := dispatcherFor(t, p)
	c := callOf(api.Linear, api.ViewOf([]float32{1, 0, -1}, 3), matrix(),
		api.ViewOf([]api.BFloat16{api.NewBFloat16(1), api.NewBFloat16(5)}, 2), api.ViewOf([]float32{0.5}))
	c.Attrs.SetText(api.AttrActivation, api.ActivationRelu)
	assert.Equal(t, []float32{0, 3.5}, resultOf[float32](t, d, c))
	assert.Equal(t, "runs on partial: partial has no linear, so the product is lowered to matmul", d.Explain(c).String())
	assert.ErrorIs(t, d.WithoutFallback().Run(c), api.ErrUnsupported)

	// The product, 120000, is beyond f16, so it must not be rounded before the bias is added.
	half := func(x float64, shape ...int) api.View { return api.ViewOf([]api.Float16{api.NewFloat16(x)}, shape...) }
	c = callOf(api.Linear, half(2, 1), half(60000, 1, 1), half(-60000, 1))
	assert.Equal(t, []api.Float16{api.NewFloat16(60000)}, resultOf[api.Float16](t, d, c))
	assert.Equal(t, []api.Op{api.MatMul, api.MatMul}, p.ran)

	p.failure = api.ErrUnsupported
	assert.Equal(t, []api.Float16{api.NewFloat16(60000)}, resultOf[api.Float16](t, d, c))
}

func TestAPreparedWeightIsRestoredWhereItDoesNotServe(t *testing.T) {
	weight := matrix()
	// A backend without linear leaves the packing to the one that will run it.
	form, err := dispatcherFor(t, newPartial(nil)).Prepare(&api.Call{Op: api.Linear}, &weight)
	require.NoError(t, err)
	require.NotNil(t, form)
	lowering := dispatcherFor(t, newPartial(map[api.Op]api.Support{api.MatMul: onlyF32}))
	none, err := lowering.Prepare(&api.Call{Op: api.Linear}, &weight)
	require.NoError(t, err)
	assert.Nil(t, none)

	weight.Prepared, weight.Data = form, nil
	for _, d := range []*dispatch.Dispatcher{lowering, dispatcherFor(t, newPartial(map[api.Op]api.Support{api.Linear: onlyF32}))} {
		assert.Equal(t, []float32{6, 15}, resultOf[float32](t, d, callOf(api.Linear, api.ViewOf([]float32{1, 1, 1}, 3), weight)))
		assert.Equal(t, []float32{21}, resultOf[float32](t, d, callOf(api.Sum, weight)))
	}
}

func TestAStandInTooLargeForMemoryIsAnError(t *testing.T) {
	vast := api.ViewOf([]float64{math.Pi})
	vast.Layout = api.Layout{Shape: []int{api.MaxElements}, Strides: []int{0}}
	d := dispatcherFor(t, newPartial(map[api.Op]api.Support{api.Sum: {DTypes: api.Floats}}))
	assert.ErrorIs(t, d.Run(planned(t, callOf(api.Sum, vast))), api.ErrTooLarge)
}
