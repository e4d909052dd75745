package conformance

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

// functions holds those of package tensor that compute. Reflection finds the methods.
var functions = map[string]any{
	"AdaptiveAvgPoolBackward": tensor.AdaptiveAvgPoolBackward, "Attention": tensor.Attention,
	"AvgPoolBackward": tensor.AvgPoolBackward, "CTCLoss": tensor.CTCLoss, "CTCLossBackward": tensor.CTCLossBackward,
	"Cat": tensor.Cat, "EmbeddingBackward": tensor.EmbeddingBackward, "FFT": tensor.FFT, "IFFT": tensor.IFFT,
	"IRFFT": tensor.IRFFT, "InterpolateBackward": tensor.InterpolateBackward, "LinearBackward": tensor.LinearBackward,
	"LayerNormOverBackward": tensor.LayerNormOverBackward, "MaxPoolBackward": tensor.MaxPoolBackward,
	"SoftmaxBackward": tensor.SoftmaxBackward, "Stack": tensor.Stack, "Where": tensor.Where, "WhereScalar": tensor.WhereScalar,
	"Arange": tensor.Arange, "Eye": tensor.Eye, "Full": tensor.Full, "HannWindow": tensor.HannWindow, "Linspace": tensor.Linspace,
}

// FuzzPublicAPI calls every method of Tensor, and every operation with the
// operands of one of its cases, on random and extreme arguments.
func FuzzPublicAPI(f *testing.F) {
	seeds := 8
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		f.Add(uint64(seed))
	}
	require.NoError(f, dispatch.Configure(dispatch.Config{MemoryLimit: 256 << 20}))
	f.Cleanup(func() { assert.NoError(f, dispatch.Configure(dispatch.Config{})) })
	var templates [api.NumOps][]*Case
	for _, c := range builtinCases(f) {
		if !c.Error {
			templates[c.Op] = append(templates[c.Op], c)
		}
	}
	callable := map[string]reflect.Value{}
	for name, function := range functions {
		callable[name] = reflect.ValueOf(function)
	}
	for method := range reflect.TypeFor[*tensor.Tensor]().Methods() {
		callable[method.Name] = method.Func
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		d := &drawer{Rand: rand.New(rand.NewPCG(seed, 9))}
		backends := dispatch.Usable()
		w := newWitness(t, backends[d.IntN(len(backends))])
		dispatcher, err := dispatch.New(w)
		require.NoError(t, err)
		try := func(name string, call func() []reflect.Value) {
			d.reset(tensor.NewScope(t.Context(), tensor.WithDispatcher(dispatcher)))
			defer d.scope.Close()
			var err error
			assert.NotPanics(t, func() { err = checkResults(call()) }, "seed %d: %s%v", seed, name, &d.drawn)
			assert.NoError(t, err, "seed %d: %s%v", seed, name, d.drawn)
		}
		for _, name := range slices.Sorted(maps.Keys(callable)) {
			try(name, func() []reflect.Value { return d.call(callable[name]) })
		}
		for op := range api.Ops() {
			try(op.String(), func() []reflect.Value { return d.apply(templates[op][d.IntN(len(templates[op]))]) })
		}
	})
}

// checkResults requires each result to be readable, or an error with a known cause.
func checkResults(results []reflect.Value) error {
	for _, result := range results {
		var tensors []*tensor.Tensor
		var err error
		switch r := result.Interface().(type) {
		case *tensor.Tensor:
			tensors = append(tensors, r)
		case []*tensor.Tensor:
			tensors = r
		case tensor.Gradients:
			tensors = append(tensors, r.Input, r.Weight, r.Bias)
		case error:
			err = r
		}
		for _, y := range tensors {
			if err = y.Err(); err == nil && y.Len() <= maxRandomElements {
				if _, err := y.Bytes(); err != nil {
					return err
				}
			}
		}
		if err != nil && !errors.Is(err, tensor.ErrReadOnly) && checkCause(err) != nil {
			return err
		}
	}
	return nil
}

// witness is a backend that runs each call on another and on generic, and fails if they
// differ. Their operands lie in different poison, so a read outside one shows too.
type witness struct {
	api.Backend
	generic api.Backend
}

func newWitness(t *testing.T, name string) witness {
	backend, err := dispatch.Open(name)
	require.NoError(t, err)
	generic, err := dispatch.Open("generic")
	require.NoError(t, err)
	return witness{backend, generic}
}

func (w witness) Run(c *api.Call) error {
	if countElements(c.In) > maxRandomElements || countElements(c.Out) > maxRandomElements {
		return api.Errorf(api.ErrArgument, "too large for a quick test")
	}
	reference, failure := runInPoison(w.generic, c, poisonLarge)
	call, err := runInPoison(w.Backend, c, poisonNaN)
	if (failure == nil) != (err == nil) {
		return fmt.Errorf("generic says %q, and %s %q", fmt.Sprint(failure), w.Info().Name, fmt.Sprint(err))
	}
	for i := 0; i < len(c.Out) && err == nil; i++ {
		got, want := rowMajor.arrange(&call.Out[i]), rowMajor.arrange(&reference.Out[i])
		var allowed allowance
		if allowed, err = allowanceFor(nil, withPlainInputs(reference), &want); err == nil {
			err = compare(&got, &want, bothWays(allowed), poisonNaN)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.Info().Name, err)
	}
	return w.Backend.Run(c)
}

// runInPoison runs a copy of c whose operands have guarded storage.
func runInPoison(backend api.Backend, c *api.Call, poison byte) (*api.Call, error) {
	call := *c
	call.In, call.Out = slices.Clone(c.In), slices.Clone(c.Out)
	var inputs, outputs []guarded
	for i := range call.In {
		inputs = append(inputs, guard(&call.In[i], len(c.In[i].Data), poison))
		copy(call.In[i].Data, c.In[i].Data)
	}
	for i := range call.Out {
		outputs = append(outputs, guard(&call.Out[i], len(c.Out[i].Data), poison))
	}
	failure := backend.Run(&call)
	for i, g := range inputs {
		if err := g.checkInput(&c.In[i]); err != nil {
			return nil, fmt.Errorf("input %d: %w", i, err)
		}
	}
	for i, g := range outputs {
		if err := g.checkOutput(&call.Out[i]); err != nil {
			return nil, fmt.Errorf("output %d: %w", i, err)
		}
	}
	return &call, failure
}
