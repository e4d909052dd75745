package kerneltest

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// expOfDifference allows for rounding a difference of up to 32 before exp magnifies it.
var expOfDifference = tolerance{24, 1e-30}

// constant returns an operand of n times value.
func (t *trial) constant(d api.DType, n int, value float64) operand {
	plain := api.Bytes(slices.Repeat([]float64{value}, n))
	reference.Cast[api.F64][d](unsafe.Pointer(&plain[0]), unsafe.Pointer(&value), nil, nil, n, api.RepeatA)
	return t.operandOf(d, plain[:n*d.Size()])
}

func TestLineKernels(t *testing.T) {
	type table = [api.NumDTypes]api.ColumnKernel
	for _, test := range []struct {
		name    string
		allowed tolerance
		kernels func(k *api.Kernels) (rows, columns *table)
	}{
		{"exp", expOfDifference, func(k *api.Kernels) (_, _ *table) { return &k.ExpRows, &k.ExpColumns }},
		{"lower", exact, func(k *api.Kernels) (_, _ *table) { return &k.LowerRows, &k.LowerColumns }},
		{"scale", exact, func(k *api.Kernels) (_, _ *table) { return &k.ScaleRows, &k.ScaleColumns }},
		{"weigh", exact, func(k *api.Kernels) (_, _ *table) { return &k.WeighRows, &k.WeighColumns }},
		// Products of either sign cancel, so the error follows their sizes.
		{"dot", tolerance{8, 1024}, func(k *api.Kernels) (_, _ *table) { return &k.DotRows, &k.DotColumns }},
	} {
		for _, byRow := range []bool{false, true} {
			pick := func(k *api.Kernels, d api.DType) api.ColumnKernel {
				rows, columns := test.kernels(k)
				return either(byRow, rows, columns)[d]
			}
			eachSet(t, func(t *trial) {
				t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, cols int) {
					dst, src, lines := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, moderate), either(byRow, rows, cols)
					a, b := t.operand(d, lines, moderate), t.constant(d, lines, 0x1p-20)
					if test.name == "exp" {
						a = t.constant(d, lines, 16)
					}
					t.both(func(k *api.Kernels, fenced bool) {
						pick(k, d)(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride, a.pointer(fenced), b.pointer(fenced))
					})
					t.agree(dst.operand, test.allowed, test.name, byRow, rows, cols)
					t.agree(b, test.allowed, test.name, "sums", byRow, rows, cols)
				})
			})
		}
	}
}

func TestPeakKernels(t *testing.T) {
	for _, byRow := range []bool{false, true} {
		pick := func(k *api.Kernels, d api.DType) api.BlockKernel {
			return either(byRow, k.PeakRows[d], k.PeakColumns[d])
		}
		eachSet(t, func(t *trial) {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, cols int) {
				dst, src := matrix{t.operand(d, either(byRow, rows, cols), moderate), 1, 0}, t.matrix(d, rows, cols, moderate)
				t.runBlock(func(k *api.Kernels) api.BlockKernel { return pick(k, d) }, dst, src, rows, cols)
				t.agree(dst.operand, exact, byRow, rows, cols)
			})
		})
	}
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
