package kerneltest

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// expOfDifference allows for rounding a difference of up to 32 before exp magnifies it.
var expOfDifference = tolerance{24, 1e-30}

func TestSoftmaxRows(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.SoftmaxRows[d] }, func(d api.DType, rows, cols int) {
			for kind, allowed := range map[values]tolerance{moderate: expOfDifference, awkward: {24, 1e-3}} {
				dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, kind)
				t.runBlock(func(k *api.Kernels) api.BlockKernel { return k.SoftmaxRows[d] }, dst, src, rows, cols)
				t.agree(dst.operand, allowed, rows, cols)
			}
		})
	})
}

func TestLogSoftmaxRows(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.LogSoftmaxRows[d] }, func(d api.DType, rows, cols int) {
			for _, kind := range []values{moderate, awkward} {
				dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, kind)
				t.runBlock(func(k *api.Kernels) api.BlockKernel { return k.LogSoftmaxRows[d] }, dst, src, rows, cols)
				t.agree(dst.operand, tolerance{2, 8}, rows, cols) // the documented bound
			}
		})
	})
}

// constant returns an operand of n times value.
func (t *trial) constant(d api.DType, n int, value float64) operand {
	plain := api.Bytes(slices.Repeat([]float64{value}, n))
	reference.Cast[api.F64][d](unsafe.Pointer(&plain[0]), unsafe.Pointer(&value), nil, nil, n, api.RepeatA)
	return t.operandOf(d, plain[:n*d.Size()])
}

func TestColumnKernels(t *testing.T) {
	for name, pick := range map[string]func(*api.Kernels, api.DType) api.ColumnKernel{
		"exp":   func(k *api.Kernels, d api.DType) api.ColumnKernel { return k.ExpColumns[d] },
		"lower": func(k *api.Kernels, d api.DType) api.ColumnKernel { return k.LowerColumns[d] },
		"scale": func(k *api.Kernels, d api.DType) api.ColumnKernel { return k.ScaleColumns[d] },
	} {
		eachSet(t, func(t *trial) {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, cols int) {
				dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, moderate)
				a, b := t.operand(d, cols, moderate), t.constant(d, cols, 0x1p-20)
				if name == "exp" {
					a = t.constant(d, cols, 16)
				}
				t.both(func(k *api.Kernels, fenced bool) {
					pick(k, d)(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride, a.pointer(fenced), b.pointer(fenced))
				})
				t.agree(dst.operand, expOfDifference, name, rows, cols)
				t.agree(b, expOfDifference, name, "sums", rows, cols)
			})
		})
	}
}

func TestLayerNorm(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.LayerNorm[d] }, func(d api.DType, rows, cols int) {
			dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, moderate)
			weight, bias, eps := t.operand(d, cols, moderate), t.operand(d, cols, moderate), t.constant(d, 1, 0.01)
			t.both(func(k *api.Kernels, fenced bool) {
				k.LayerNorm[d](dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride,
					weight.pointer(fenced), bias.pointer(fenced), eps.pointer(fenced))
			})
			t.agree(dst.operand, tolerance{8, 64}, rows, cols)
		})
	})
}
