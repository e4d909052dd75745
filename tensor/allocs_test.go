//go:build !race

package tensor_test

import (
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

// The race detector makes sync.Pool drop items, so this is built without it.
func TestASmallCallAllocatesOnce(t *testing.T) {
	x, factor := counting(4, 4), 0.3
	scoped := tensor.NewScope(t.Context()).Use(x)
	for name, call := range map[string]func() *tensor.Tensor{
		"add":       func() *tensor.Tensor { return x.Add(x) },
		"in scope":  func() *tensor.Tensor { return scoped.Add(x) },
		"scalar":    func() *tensor.Tensor { factor++; return x.MulScalar(factor) },
		"apply":     func() *tensor.Tensor { return tensor.Apply(api.Add, nil, x, x)[0] },
		"transpose": func() *tensor.Tensor { return x.Transpose(0, 1) },
		"reshape":   func() *tensor.Tensor { return x.Reshape(2, -1, 2) },
		"expand":    func() *tensor.Tensor { return x.Expand(2, 4, 4) },
		"flatten":   func() *tensor.Tensor { return x.Flatten(0, 1) },
		"zeros":     func() *tensor.Tensor { return tensor.Zeros(tensor.F32, 4) },
	} {
		assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { call().Release() }), 1.0, name)
	}
}

// A language model makes these calls in every layer for every token.
func TestADecodingStepAllocatesOnlyItsHeaders(t *testing.T) {
	x, cache := counting(1, 64).Cast(tensor.F32), tensor.Zeros(tensor.F32, 4, 64)
	assert.Zero(t, testing.AllocsPerRun(100, func() { _ = cache.CopyFrom(x) }), "a write")
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() {
		x.Scoped(func(x *tensor.Tensor) *tensor.Tensor { return x.Add(x) }).Release()
	}), 4.0, "a scope and three tensors")
}
