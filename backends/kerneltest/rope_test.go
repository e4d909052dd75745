package kerneltest

import (
	"testing"

	"github.com/kiln/kiln/api"
)

func TestRope(t *testing.T) {
	// A 16-bit result may round the other way.
	allowed := map[api.DType]tolerance{api.F64: {1, 128}, api.F32: {1, 128}, api.F16: {1 << 13, 128}, api.BF16: {1 << 16, 128}}
	for name, pick := range map[string]func(*api.Kernels, api.DType) api.RopeKernel{
		"split":       func(k *api.Kernels, d api.DType) api.RopeKernel { return k.RopeSplit[d] },
		"interleaved": func(k *api.Kernels, d api.DType) api.RopeKernel { return k.RopeInterleaved[d] },
	} {
		eachSet(t, func(t *trial) {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, pairs int) {
				rows = min(rows, 3)
				dstGap, xGap := pairs, pairs
				if name == "split" {
					dstGap, xGap = pairs+t.random.IntN(3), pairs+t.random.IntN(3)
				}
				dst, x := t.matrix(d, rows, dstGap+pairs, moderate), t.matrix(d, rows, xGap+pairs, moderate)
				cos, sin := t.matrix(d, rows, pairs, moderate), t.matrix(d, rows, pairs, moderate)
				t.both(func(k *api.Kernels, fenced bool) {
					pick(k, d)(dst.pointer(fenced), x.pointer(fenced), cos.pointer(fenced), sin.pointer(fenced),
						rows, pairs, dst.stride, x.stride, cos.stride, sin.stride, dstGap, xGap)
				})
				t.agree(dst.operand, allowed[d], name, rows, pairs)
			})
		})
	}
}
