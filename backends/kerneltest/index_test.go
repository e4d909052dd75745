package kerneltest

import (
	"math"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// runIndexed compares a kernel that moves cols elements for each of n indices, one of which may be bad.
func (t *trial) runIndexed(d api.DType, n, cols int, run func(k *api.Kernels, table, line, index unsafe.Pointer, size, stride, step, lineStep int) bool) {
	size, stride, step, lineStep := 1+t.random.IntN(20), cols, 0, cols
	if t.random.IntN(3) == 0 {
		stride, step, lineStep = stride+t.random.IntN(2), t.random.IntN(2), lineStep+t.random.IntN(2)
	}
	indices, valid := make([]int64, n), t.random.IntN(4) > 0
	for i := range indices {
		indices[i] = t.random.Int64N(int64(size))
	}
	if !valid {
		indices[t.random.IntN(n)] = []int64{-1, int64(size), 1 << 32, math.MinInt64, math.MaxInt64}[t.random.IntN(5)]
	}
	table, line := t.operand(d, (size-1)*stride+(n-1)*step+cols, moderate), t.operand(d, (n-1)*lineStep+cols, moderate)
	index := t.operandOf(api.I64, api.Bytes(indices))
	t.both(func(k *api.Kernels, fenced bool) {
		if run(k, table.pointer(fenced), line.pointer(fenced), index.pointer(fenced), size, stride, step, lineStep) != valid {
			t.Fatalf("%v indices %v into %d: ok is not %v", d, indices, size, valid)
		}
	})
	if valid {
		t.agree(table, exact, "table", n, cols)
		t.agree(line, exact, "line", n, cols)
	}
}

func TestIndexed(t *testing.T) {
	eachSet(t, func(t *trial) {
		for _, pick := range []func(*api.Kernels, api.DType) api.IndexedKernel{
			func(k *api.Kernels, d api.DType) api.IndexedKernel { return k.Gather[d] },
			func(k *api.Kernels, d api.DType) api.IndexedKernel { return k.Scatter[d] },
			func(k *api.Kernels, d api.DType) api.IndexedKernel { return k.ScatterWith[api.Add][d] },
		} {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, _, n int) {
				t.runIndexed(d, n, 1, func(k *api.Kernels, table, line, index unsafe.Pointer, size, stride, step, lineStep int) bool {
					return pick(k, d)(table, line, index, n, size, stride, step, lineStep)
				})
			})
		}
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.GatherRows[d] }, func(d api.DType, n, cols int) {
			t.runIndexed(d, n, cols, func(k *api.Kernels, table, line, index unsafe.Pointer, size, stride, step, lineStep int) bool {
				return k.GatherRows[d](table, line, index, n, size, stride, step, lineStep, cols)
			})
		})
	})
}
