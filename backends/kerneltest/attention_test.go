package kerneltest

import (
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func TestCacheKernels(t *testing.T) {
	eachSet(t, func(t *trial) {
		for d := range api.Floats.All() {
			for _, dim := range lengths {
				count := 1 + t.random.IntN(11)
				t.checkCacheKernel(t.kernels.Scores[d], reference.Scores[d][0], d, count, dim, dim, count)
				t.checkCacheKernel(t.kernels.Mix[d], reference.Mix[d][0], d, count, dim, count, dim)
			}
		}
	})
}

// checkCacheKernel runs one of the kernels, and plain on each of its rows. A result is
// one of cols in its row, and a sum of depth products.
func (t *trial) checkCacheKernel(kernels []api.CacheKernel, plain api.CacheKernel, d api.DType, count, dim, depth, cols int) {
	rows, wide := 1+t.random.IntN(len(kernels)), d.Compute()
	dst, left, cache := t.matrix(wide, rows, cols, moderate), t.operand(wide, rows*depth, moderate), t.matrix(d, count, dim, moderate)
	t.both(func(_ *api.Kernels, fenced bool) {
		if fenced {
			kernels[rows-1](dst.pointer(true), left.pointer(true), cache.pointer(true), count, dim, dst.stride, cache.stride)
			return
		}
		for r := range rows {
			plain(unsafe.Add(dst.pointer(false), r*dst.stride*wide.Size()), unsafe.Add(left.pointer(false), r*depth*wide.Size()),
				cache.pointer(false), count, dim, dst.stride, cache.stride)
		}
	})
	t.agree(dst.operand, tolerance{4, 32 * float64(depth)}, d, rows, count, dim)
}

func TestWeigh(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.Weigh[d] }, func(d api.DType, rows, cols int) {
			size := 2 + t.random.IntN(40)
			states := matrix{operand: t.constant(d, rows*size, 6), stride: size}
			scores := t.matrix(d, rows, cols, moderate)
			t.runBlock(func(k *api.Kernels) api.BlockKernel { return k.Weigh[d] }, states, scores, rows, cols)
			t.agree(states.operand, expOfDifference, "states", rows, cols)
			t.agree(scores.operand, expOfDifference, "weights", rows, cols)
		})
	})
}
