package kernels

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["copy"] = func(s *Family) {
		for t := range api.Unsigned.All() {
			s.add("copy", t, mapSignature, unaryBody(t, t, func(x vec.Vec) vec.Vec { return x }), entries("Cast[%s][%[1]s]", sameSize(t))...)
			s.add("copyRows", t, blockSignature, copyRows(t), entries("CopyRows[%s]", sameSize(t))...)
			s.add("fillRows", t, blockSignature, fillRows(t), entries("FillRows[%s]", sameSize(t))...)
			s.addTransposes(t)
			s.addWeaves(t)
		}
		s.add("stream", api.U8, signature(blockPointers, "lines int"), stream, "Stream")
		s.add("fence", api.U8, signature(), (*vec.Func).Fence, "Fence")
		s.add("prefetch", api.U8, signature("src unsafe.Pointer", "rows bytes pitch int"), prefetchRows, "Prefetch")
	}
}

// addBlocked defines an [api.BlockedKernel] for the dtypes of t's size.
func (s *Family) addBlocked(name string, t api.DType, rows, cols int, body func(*vec.Func), format string) {
	kernel := s.add(name, t, blockSignature, body, entries(format, sameSize(t))...)
	kernel.Install = strings.ReplaceAll(kernel.Install, "$", fmt.Sprintf("api.BlockedKernel{Rows: %d, Cols: %d, Run: $}", rows, cols))
}

// cover runs body at the start of each block of a range that holds at least one.
// The last block overlaps the one before, so that no tail is left.
func cover(f *vec.Func, n vec.Int, block int, body func(start vec.Int)) {
	start, last := f.Int(0), n.Sub(block)
	f.DoWhile(start.Is(vec.Less, n), func() {
		f.If(start.Is(vec.Greater, last), func() { start.Set(last) })
		body(start)
		start.Advance(block)
	})
}

func copyRows(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		writeRows(f, t, 1, func(src, col vec.Int, lanes int) vec.Vec { return f.Load(t, lanes, src.Index(col, t.Size())) })
	}
}

func fillRows(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		writeRows(f, t, 1, func(src, _ vec.Int, lanes int) vec.Vec { return f.Broadcast(t, src.At(0)).First(lanes) })
	}
}

// writeRows writes rows of at least the given lanes. A short row takes two moves
// that overlap, of the largest power of two that fits it.
func writeRows(f *vec.Func, t api.DType, lanes int, read func(src, col vec.Int, lanes int) vec.Vec) {
	cols := f.Arg("cols")
	move := func(dst, src, col vec.Int) { read(src, col, lanes).Store(dst.Index(col, t.Size())) }
	if lanes == 2*f.Lanes(t) {
		eachRow(f, t, func(dst, src vec.Int) { cover(f, cols, lanes, func(col vec.Int) { move(dst, src, col) }) })
		return
	}
	f.IfElse(cols.Is(vec.Greater, 2*lanes-1), func() { writeRows(f, t, 2*lanes, read) }, func() {
		first, last := f.Int(0), cols.Sub(lanes)
		dstStep, srcStep := f.Arg("dstStride").Mul(t.Size()), f.Arg("srcStride").Mul(t.Size())
		rowsOf := func(starts ...vec.Int) func() {
			return func() {
				dst, src := f.Arg("dst"), f.Arg("src")
				f.Times(f.Arg("rows"), func() {
					for _, col := range starts {
						move(dst, src, col)
					}
					dst.Advance(dstStep)
					src.Advance(srcStep)
				})
			}
		}
		f.IfElse(last.Is(vec.Equal, 0), rowsOf(first), rowsOf(first, last))
	})
}

func stream(f *vec.Func) {
	const lineBytes = 64
	dst, src := f.Arg("dst"), f.Arg("src")
	f.Times(f.Arg("lines"), func() {
		f.Load(api.U8, lineBytes, src.At(0)).Stream(dst.At(0))
		dst.Advance(lineBytes)
		src.Advance(lineBytes)
	})
}

func prefetchRows(f *vec.Func) {
	row := f.Arg("src")
	f.Times(f.Arg("rows"), func() {
		line, end := row.And(-cacheLine), row.Add(f.Arg("bytes"))
		f.DoWhile(line.Is(vec.Less, end), func() {
			f.Prefetch(line.At(0))
			line.Advance(cacheLine)
		})
		row.Advance(f.Arg("pitch"))
	})
}
