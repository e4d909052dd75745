package kerneltest

import (
	"testing"

	"github.com/kiln/kiln/api"
)

// ofNormalised allows for a product of moderate values that a sum then cancels.
var ofNormalised = tolerance{8, 64}

// perhaps returns n moderate elements, or at times a nil operand.
func (t *trial) perhaps(d api.DType, n int) operand {
	return either(t.random.IntN(3) > 0, t.operand(d, n, moderate), operand{})
}

func TestRowNorms(t *testing.T) {
	for _, centred := range []bool{false, true} {
		pick := func(k *api.Kernels, d api.DType) api.NormKernel { return either(centred, k.LayerNorm[d], k.RMSNorm[d]) }
		eachSet(t, func(t *trial) {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, cols int) {
				dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, moderate)
				weight, bias, eps := t.perhaps(d, cols), either(centred, t.perhaps(d, cols), operand{}), t.constant(d, 1, 0.01)
				t.both(func(k *api.Kernels, fenced bool) {
					pick(k, d)(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride,
						weight.pointer(fenced), bias.pointer(fenced), eps.pointer(fenced))
				})
				t.agree(dst.operand, ofNormalised, centred, rows, cols)
			})
		})
	}
}

func TestAffineKernels(t *testing.T) {
	for _, byRow := range []bool{false, true} {
		pick := func(k *api.Kernels, d api.DType) api.AffineKernel {
			return either(byRow, k.AffineRows[d], k.AffineColumns[d])
		}
		eachSet(t, func(t *trial) {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, cols int) {
				dst, src, lines := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, moderate), either(byRow, rows, cols)
				centre, scale, shift := t.operand(d, lines, moderate), t.operand(d, lines, moderate), t.operand(d, lines, moderate)
				t.both(func(k *api.Kernels, fenced bool) {
					pick(k, d)(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride,
						centre.pointer(fenced), scale.pointer(fenced), shift.pointer(fenced))
				})
				t.agree(dst.operand, tolerance{2, 8}, byRow, rows, cols)
			})
		})
	}
}

func TestLayerNormBackward(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.LayerNormBackward[d] }, func(d api.DType, rows, cols int) {
			dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, moderate)
			grad := matrix{t.operand(d, len(src.plain)/d.Size(), moderate), src.stride, src.first}
			weight, eps := t.operand(d, cols, moderate), t.constant(d, 1, 1)
			dWeight, dBias := t.operand(d, cols, moderate), t.operand(d, cols, moderate)
			t.both(func(k *api.Kernels, fenced bool) {
				k.LayerNormBackward[d](dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride,
					grad.pointer(fenced), weight.pointer(fenced), eps.pointer(fenced), dWeight.pointer(fenced), dBias.pointer(fenced))
			})
			t.agree(dst.operand, ofNormalised, "input", rows, cols)
			t.agree(dWeight, ofNormalised, "weight", rows, cols)
			t.agree(dBias, exact, "bias", rows, cols)
		})
	})
}
