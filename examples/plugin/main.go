// Plugin is a backend in its own process that multiplies f32 matrices, and nothing else.
//
//	go build -o matmul-plugin ./examples/plugin
//	go run ./cmd/kiln conform --plugin ./matmul-plugin
package main

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/plugin"
)

func main() { plugin.Serve(multiplier{}) }

type multiplier struct{}

var f32 = api.DTypesOf(api.F32)

func (multiplier) Info() api.Info {
	return api.Info{Name: "multiplier", Description: "f32 matmul in three loops", Stores: f32, Computes: f32}
}

// Supports leaves Strided unset, so operands arrive row-major.
func (multiplier) Supports(op api.Op) api.Support {
	if op != api.MatMul {
		return api.Support{}
	}
	return api.Support{DTypes: f32}
}

func (multiplier) Run(call *api.Call) error {
	left, right := &call.In[0], &call.In[1]
	if right.Rank() != 2 {
		return api.ErrUnsupported // The host takes vectors and batches of matrices itself.
	}
	a, b, product := api.Elements[float32](left), api.Elements[float32](right), api.Elements[float32](&call.Out[0])
	depth, columns := right.Shape[0], right.Shape[1]
	return call.Parallel(len(product)/max(columns, 1), func(row int) {
		for column := range columns {
			var sum float64
			for k := range depth {
				sum += float64(a[row*depth+k]) * float64(b[k*columns+column])
			}
			product[row*columns+column] = float32(sum)
		}
	})
}

func (multiplier) Close() error { return nil }
