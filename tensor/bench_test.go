package tensor_test

import (
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

// BenchmarkCall times what a call costs beside its arithmetic, on 16 elements.
func BenchmarkCall(b *testing.B) {
	x, y := tensor.Ones(tensor.F32, 16), tensor.Ones(tensor.F32, 16)
	m := tensor.Ones(tensor.F32, 4, 4)
	s := tensor.NewScope(b.Context())
	defer s.Close()
	scoped := s.Use(x)
	for _, row := range []struct {
		name string
		call func()
	}{
		{"add", func() { x.Add(y).Release() }},
		{"add_unreleased", func() { x.Add(y) }},
		{"add_in_scope", func() { scoped.Add(y).Release() }},
		{"add_scalar", func() { x.AddScalar(1.5).Release() }},
		{"apply", func() { tensor.Apply(api.Add, nil, x, y)[0].Release() }},
		{"sum", func() { m.Sum(1).Release() }},
		{"layer_of_three", func() { x.Scoped(func(x *tensor.Tensor) *tensor.Tensor { return x.Add(y).Mul(y).Relu() }).Release() }},
		{"transpose", func() { m.Transpose(0, 1) }},
		{"reshape", func() { x.Reshape(2, -1, 2) }},
		{"slice", func() { m.Slice(1, 0, tensor.End, 2) }},
		{"zeros", func() { tensor.Zeros(tensor.F32, 16).Release() }},
	} {
		b.Run(row.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				row.call()
			}
		})
	}
}

func BenchmarkCreate(b *testing.B) {
	const n = 1 << 20
	g := tensor.NewGenerator(1)
	for _, row := range []struct {
		name string
		call func() *tensor.Tensor
	}{
		{"ones", func() *tensor.Tensor { return tensor.Ones(tensor.F32, n) }},
		{"arange", func() *tensor.Tensor { return tensor.Arange(tensor.F32, 0, n, 1) }},
		{"uniform", func() *tensor.Tensor { return g.Uniform(tensor.F32, 0, 1, n) }},
		{"normal", func() *tensor.Tensor { return g.Normal(tensor.F32, 0, 1, n) }},
		{"bernoulli", func() *tensor.Tensor { return g.Bernoulli(tensor.F32, 0.5, n) }},
		{"integers", func() *tensor.Tensor { return g.Integers(tensor.I32, 0, 1000, n) }},
	} {
		b.Run(row.name, func(b *testing.B) {
			for b.Loop() {
				row.call().Release()
			}
		})
	}
}
