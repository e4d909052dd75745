package main

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

// routines is BLAS at one precision.
type routines[T float] struct {
	dtype string
	axpy  func(n int, alpha T, x []T, incX int, y []T, incY int)
	gemv  func(t blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int)
	gemm  func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
}

var (
	blasF32, blasF64 = blas32.Implementation(), blas64.Implementation()

	single = routines[float32]{"f32", blasF32.Saxpy, blasF32.Sgemv, blasF32.Sgemm}
	double = routines[float64]{"f64", blasF64.Daxpy, blasF64.Dgemv, blasF64.Dgemm}
)

// layout describes an operand's last two axes to BLAS.
func layout(o *peer.Operand) (transpose blas.Transpose, leading int, ok bool) {
	rank := len(o.Shape)
	if rank < 2 {
		return 0, 0, false
	}
	rows, columns := o.Shape[rank-2], o.Shape[rank-1]
	down, across := o.Strides[rank-2], o.Strides[rank-1]
	if across == 1 && down >= columns {
		return blas.NoTrans, down, true
	}
	return blas.Trans, across, down == 1 && across >= rows
}

// matrices returns the storage of each matrix in a batch.
func matrices[T float](o *peer.Operand) [][]T {
	whole := *o
	whole.Offset = 0
	storage, batch := elements[T](&whole), o.Shape[:len(o.Shape)-2]
	all := make([][]T, peer.Count(batch))
	for i := range all {
		offset, rest := o.Offset, i
		for axis, size := range slices.Backward(batch) {
			offset += rest % size * o.Strides[axis]
			rest /= size
		}
		all[i] = storage[offset:]
	}
	return all
}

func (r routines[T]) matmul(row peer.Row) (peer.Call, error) {
	a, b := row.Inputs[0], row.Inputs[1]
	transposeA, leadingA, okA := layout(a)
	transposeB, leadingB, okB := layout(b)
	batch := len(a.Shape) - 2
	if !okA || !okB || !slices.Equal(a.Shape[:batch], b.Shape[:len(b.Shape)-2]) {
		return nil, errLayout
	}
	m, k, n := a.Shape[batch], a.Shape[batch+1], b.Shape[batch+1]
	left, right := matrices[T](a), matrices[T](b)
	return oneResult(r.dtype, slices.Concat(a.Shape[:batch], []int{m, n}), func(out []T) {
		for i := range left {
			// out is already zero, so a beta of 1 saves a pass.
			r.gemm(transposeA, transposeB, m, n, k, 1, left[i], leadingA, right[i], leadingB, 1, out[i*m*n:], n)
		}
	}), nil
}

func (r routines[T]) linear(row peer.Row) (peer.Call, error) {
	if row.Input(3) != nil || peer.Attr(row, "activation", "none") != "none" {
		return nil, peer.Lacks("gonum has no fused residual or activation")
	}
	if !allRowMajor(row) {
		return nil, errLayout
	}
	x, weight := elements[T](row.Inputs[0]), elements[T](row.Inputs[1])
	n, k := row.Inputs[1].Shape[0], row.Inputs[1].Shape[1]
	var bias []T
	if row.Input(2) != nil {
		bias = elements[T](row.Inputs[2])[:n]
	}
	shape := slices.Clone(row.Inputs[0].Shape)
	shape[len(shape)-1] = n
	m := peer.Count(shape) / n
	return oneResult(r.dtype, shape, func(out []T) {
		for line := range slices.Chunk(out, n) {
			copy(line, bias)
		}
		if m == 1 {
			r.gemv(blas.NoTrans, n, k, 1, weight, k, x, 1, 1, out, 1)
			return
		}
		r.gemm(blas.NoTrans, blas.Trans, m, n, k, 1, x, k, weight, k, 1, out, n)
	}), nil
}

// addScaled is x + alpha*y, the one elementwise operation that gonum has in f32.
func (r routines[T]) addScaled(alpha T) func(peer.Row) (peer.Call, error) {
	return elementwise(func(out, x, y []T) []T {
		copy(out, x)
		r.axpy(len(out), alpha, y, 1, out, 1)
		return out
	})
}
