package kerneltest

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// grid is an operand with no element outside its first and last, and any strides.
type grid struct {
	operand
	first, row, col int
}

func (t *trial) grid(dtype api.DType, rows, cols, row, col int) grid {
	down, across := (rows-1)*row, (cols-1)*col
	first := -min(down, 0) - min(across, 0)
	return grid{t.operand(dtype, first+max(down, 0)+max(across, 0)+1, awkward), first, row, col}
}

// at is the memory from an element on.
func (g grid) at(memory []byte, row, col int) []byte {
	return memory[(g.first+row*g.row+col*g.col)*g.dtype.Size():]
}

// pitch is a stride for rows of the given length, which may leave gaps or run backward.
func (t *trial) pitch(length int) int { return (length + t.random.IntN(3)) * (1 - 2*t.random.IntN(2)) }

// moves checks that a kernel copies src to dst, whose rows are dstStride apart.
func (t *trial) moves(run api.BlockKernel, dst, src grid, rows, cols, dstStride int) {
	t.both(func(_ *api.Kernels, fenced bool) {
		if fenced {
			run(unsafe.Pointer(&dst.at(dst.fenced, 0, 0)[0]), unsafe.Pointer(&src.at(src.fenced, 0, 0)[0]), rows, cols, dstStride, src.row)
			return
		}
		for i := range rows * cols {
			copy(dst.at(dst.plain, i/cols, i%cols)[:dst.dtype.Size()], src.at(src.plain, i/cols, i%cols))
		}
	})
	t.agree(dst.operand, exact, rows, cols, src.row, src.col)
}

// atLeast returns the size itself, or more by up to two blocks.
func (t *trial) atLeast(size int) int { return size + t.random.IntN(2)*t.random.IntN(2*size+1) }

func TestCopiesAlongRows(t *testing.T) {
	eachSet(t, func(t *trial) {
		for d := range api.Unsigned.All() {
			byStep := map[int]api.BlockedKernel{-1: t.kernels.Reverse[d], 0: {Cols: 1, Run: t.kernels.FillRows[d]}}
			for step := 2; step <= api.MaxWays; step++ {
				byStep[step] = t.kernels.Step[d][step]
			}
			for step := -1; step <= api.MaxWays; step++ {
				for _, cols := range lengths {
					if kernel, rows := byStep[step], 1+t.random.IntN(3); kernel.Takes(rows, cols) {
						dst := t.grid(d, rows, cols, t.pitch(cols), 1)
						t.moves(kernel.Run, dst, t.grid(d, rows, cols, t.pitch(cols), step), rows, cols, dst.row)
					}
				}
			}
		}
	})
}

func TestTransposes(t *testing.T) {
	eachSet(t, func(t *trial) {
		for d := range api.Unsigned.All() {
			check := func(kernel api.BlockedKernel, rows, cols, dstStride, srcStride int) {
				if kernel.Run != nil {
					t.moves(kernel.Run, t.grid(d, rows, cols, 1, dstStride), t.grid(d, rows, cols, srcStride, 1), rows, cols, dstStride)
				}
			}
			for range 8 {
				for _, kernel := range []api.BlockedKernel{t.kernels.Transpose[d], t.kernels.TransposeSmall[d]} {
					rows, cols := t.atLeast(kernel.Rows), t.atLeast(kernel.Cols)
					check(kernel, rows, cols, t.pitch(rows), t.pitch(cols))
				}
				for ways := 2; ways <= api.MaxWays; ways++ {
					n := t.atLeast(t.kernels.Interleave[d][ways].Cols)
					check(t.kernels.Interleave[d][ways], ways, n, ways, t.pitch(n)*t.random.IntN(2))
					check(t.kernels.Deinterleave[d][ways], n, ways, t.pitch(n), ways)
				}
			}
		}
	})
}

// A prefetch has no result, but it must end, and leave memory as it was.
func TestPrefetch(t *testing.T) {
	eachSet(t, func(t *trial) {
		for bytes := 1; bytes < 200 && t.kernels.Prefetch != nil; bytes += 33 {
			src := t.operand(api.U8, 3*bytes, awkward)
			t.kernels.Prefetch(src.pointer(true), 3, bytes, bytes)
			t.used = 0
			t.agree(src, exact, bytes)
		}
	})
}

func TestStream(t *testing.T) {
	const lineBytes = 64
	eachSet(t, func(t *trial) {
		for lines := 1; lines < 6 && t.kernels.Stream != nil; lines++ {
			dst, src := t.operand(api.U8, lines*lineBytes, awkward), t.operand(api.U8, lines*lineBytes, awkward)
			t.kernels.Stream(dst.pointer(true), src.pointer(true), lines)
			t.kernels.Fence()
			dst.plain, t.used = slices.Clone(src.plain), 0
			t.agree(dst, exact, lines)
		}
	})
}
