package dispatch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

// negator is a backend that has neg on f32, and nothing else.
type negator struct{}

func (negator) Info() api.Info { return api.Info{Name: "negator"} }
func (negator) Close() error   { return nil }

func (negator) Supports(op api.Op) api.Support {
	if op != api.Neg {
		return api.Support{}
	}
	return api.Support{DTypes: api.DTypesOf(api.F32)}
}

func (negator) Run(call *api.Call) error {
	out := api.Elements[float32](&call.Out[0])
	for i, x := range api.Elements[float32](&call.In[0]) {
		out[i] = -x
	}
	return nil
}

// What a backend declines falls back to a built-in one, and a trace says why.
func Example() {
	dispatcher, err := dispatch.New(negator{})
	if err != nil {
		log.Fatal(err)
	}
	trace := func(e dispatch.Event) { fmt.Printf("%v %v %q\n", e.Op, e.Inputs, e.Fallback) }
	s := tensor.NewScope(context.Background(), tensor.WithDispatcher(dispatcher), tensor.WithTrace(trace))
	defer s.Close()
	fmt.Println(tensor.FromSliceIn(s, []float32{-1, 2}).Neg().Relu())
	// Output:
	// neg [f32[2]] ""
	// relu [f32[2]] "negator has no relu"
	// [1. 0.]
}
