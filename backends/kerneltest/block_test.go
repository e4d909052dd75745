package kerneltest

import (
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// matrix is an operand whose rows may have gaps between them, or run backward.
type matrix struct {
	operand
	stride, first int
}

func (t *trial) matrix(dtype api.DType, rows, cols int, kind values) matrix {
	m := matrix{stride: cols + t.random.IntN(3)}
	m.operand = t.operand(dtype, (rows-1)*m.stride+cols, kind)
	if t.random.IntN(4) == 0 {
		m.first, m.stride = (rows-1)*m.stride, -m.stride
	}
	return m
}

func (m matrix) pointer(fenced bool) unsafe.Pointer {
	return unsafe.Add(m.operand.pointer(fenced), m.first*m.dtype.Size())
}

// eachBlock calls test with blocks of every width, for each dtype whose kernel the set overrides.
func (t *trial) eachBlock(pick func(*api.Kernels, api.DType) any, test func(dtype api.DType, rows, cols int)) {
	for dtype := range api.AllDTypes.All() {
		if overrides(pick(t.kernels, dtype), pick(reference, dtype)) {
			for _, cols := range lengths {
				test(dtype, 1+t.random.IntN(9), cols)
			}
		}
	}
}

func (t *trial) runBlock(pick func(*api.Kernels) api.BlockKernel, dst, src matrix, rows, cols int) {
	t.both(func(k *api.Kernels, fenced bool) {
		pick(k)(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride)
	})
}

func TestCopyRows(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.CopyRows[d] }, func(d api.DType, rows, cols int) {
			dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, cols, awkward)
			t.runBlock(func(k *api.Kernels) api.BlockKernel { return k.CopyRows[d] }, dst, src, rows, cols)
			t.agree(dst.operand, exact, rows, cols)
		})
	})
}
