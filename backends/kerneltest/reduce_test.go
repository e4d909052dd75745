package kerneltest

import (
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// wholeNumbers is a matrix on which sums and products are exact in any order.
func (t *trial) wholeNumbers(d api.DType, rows, cols int) matrix {
	m := t.matrix(d, rows, cols, moderate)
	for at := 0; at < len(m.plain) && api.Floats.Has(d); at += d.Size() {
		x := [...]float64{1, -1, 1, -1, 1, -1, 2, -0.5}[t.random.IntN(8)]
		reference.Cast[api.F64][d](unsafe.Pointer(&m.plain[at]), unsafe.Pointer(&x), nil, nil, 1, 0)
	}
	copy(m.fenced, m.plain)
	return m
}

// terms is a source for op: exact numbers for arithmetic, and any at all for extremes.
func (t *trial) terms(op api.Op, d api.DType, rows, cols int) matrix {
	if op == api.Sum || op == api.Prod || op == api.Var {
		return t.wholeNumbers(d, rows, cols)
	}
	return t.matrix(d, rows, cols, values(t.random.IntN(2)))
}

// eachDirection calls test for the kernels of rows and of columns, with the shape of a result for each line.
func eachDirection[K any](t *testing.T, tables func(*api.Kernels) (rows, columns *[api.NumOps][api.NumDTypes]K),
	test func(t *trial, pick func(*api.Kernels) K, op api.Op, src matrix, rows, cols, height, width int),
) {
	t.Helper()
	eachSet(t, func(t *trial) {
		for op := range api.Ops() {
			for _, across := range []bool{false, true} {
				pick := func(k *api.Kernels, d api.DType) K {
					rows, columns := tables(k)
					if across {
						return columns[op][d]
					}
					return rows[op][d]
				}
				t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, cols int) {
					height, width := 1, cols
					if !across {
						cols, height, width = min(cols, 256), rows, 1
					}
					test(t, func(k *api.Kernels) K { return pick(k, d) }, op, t.terms(op, d, rows, cols), rows, cols, height, width)
				})
			}
		}
	})
}

func TestReduce(t *testing.T) {
	eachDirection(t, func(k *api.Kernels) (_, _ *[api.NumOps][api.NumDTypes]api.BlockKernel) {
		return &k.ReduceRows, &k.ReduceColumns
	}, func(t *trial, pick func(*api.Kernels) api.BlockKernel, op api.Op, src matrix, rows, cols, height, width int) {
		dst := t.matrix(src.dtype, height, width, moderate)
		t.runBlock(pick, dst, src, rows, cols)
		t.agree(dst.operand, exact, op, rows, cols)
	})
}

func TestPairs(t *testing.T) {
	eachDirection(t, func(k *api.Kernels) (_, _ *[api.NumOps][api.NumDTypes]api.PairKernel) {
		return &k.PairRows, &k.PairColumns
	}, func(t *trial, pick func(*api.Kernels) api.PairKernel, op api.Op, src matrix, rows, cols, height, width int) {
		dst := t.wholeNumbers(src.dtype, height, width)
		second := dst
		second.operand = t.operand(src.dtype, len(dst.plain)/src.dtype.Size(), moderate)
		t.both(func(k *api.Kernels, fenced bool) {
			pick(k)(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride, second.pointer(fenced))
		})
		t.agree(dst.operand, exact, op, rows, cols)
		t.agree(second.operand, exact, op, "second result", rows, cols)
	})
}

func TestSpreadOfDeviations(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.Spread[d] }, func(d api.DType, _, n int) {
			dst, a, b, count := t.operand(d, n, moderate), t.wholeNumbers(d, 1, n), t.wholeNumbers(d, 1, n), t.wholeNumbers(d, 1, 1)
			t.both(func(k *api.Kernels, fenced bool) {
				k.Spread[d](dst.pointer(fenced), a.pointer(fenced), b.pointer(fenced), count.pointer(fenced), n, api.RepeatC)
			})
			t.agree(dst, exact, n)
		})
	})
}

func TestScans(t *testing.T) {
	eachDirection(t, func(k *api.Kernels) (_, _ *[api.NumOps][api.NumDTypes]api.ScanKernel) {
		return &k.ScanRows, &k.ScanColumns
	}, func(t *trial, pick func(*api.Kernels) api.ScanKernel, op api.Op, src matrix, rows, cols, height, width int) {
		d := src.dtype
		dst, carry, lost := t.matrix(d, rows, cols, moderate), t.terms(op, d, 1, height*width), t.terms(op, d, 1, height*width)
		t.both(func(k *api.Kernels, fenced bool) {
			pick(k)(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride, carry.pointer(fenced), lost.pointer(fenced))
		})
		t.agree(dst.operand, exact, op, rows, cols)
		t.agree(carry.operand, exact, op, "carry", rows, cols)
		t.agree(lost.operand, exact, op, "lost", rows, cols)
	})
}
