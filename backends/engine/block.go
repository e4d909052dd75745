package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

const (
	// stageElements is the size of a tile that passes through buffers: at f32,
	// three of them fit the smallest L1 cache.
	stageElements = 2048
	// shortRow is the length below which a kernel call for each row costs more
	// than gathering the rows for a single call.
	shortRow = 24
)

// block is a 2-D window on memory. Its strides are in elements.
type block struct {
	data     unsafe.Pointer
	dtype    api.DType
	row, col int
}

// element is the address of the element at the given distance from the first.
func (b block) element(offset int) unsafe.Pointer { return unsafe.Add(b.data, offset*b.dtype.Size()) }

// from returns the part of b that starts at the given row and column.
func (b block) from(row, col int) block { return b.shifted(row*b.row + col*b.col) }

// shifted moves b by a number of elements. An absent block stays absent.
func (b block) shifted(elements int) block {
	if b.data != nil {
		b.data = b.element(elements)
	}
	return b
}

// isPlain reports whether a kernel for dtype can take b's rows as they are.
func (b block) isPlain(dtype api.DType, cols int) bool {
	return b.dtype == dtype && (b.col == 1 || cols == 1)
}

func (b block) transposed() block { return block{b.data, b.dtype, b.col, b.row} }

func (b block) upsideDown(rows int) block {
	return block{b.element((rows - 1) * b.row), b.dtype, -b.row, b.col}
}

// isDense reports whether rows by cols elements follow each other in memory.
func (b block) isDense(rows, cols int) bool { return b.col == 1 && (rows == 1 || b.row == cols) }

// bufferStart is the address of a buffer's first byte.
func bufferStart(b *bufpool.Buffer) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b.Bytes)) }

// copyBlock copies rows by cols elements, with any strides and any cast, on
// the calling goroutine. The blocks must not overlap, and should fit a cache.
func (e *engine) copyBlock(dst, src block, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	if cols == 1 || rows > 1 && magnitude(dst.row) < magnitude(dst.col) {
		dst, src, rows, cols = dst.transposed(), src.transposed(), cols, rows
	}
	if dst.row == cols*dst.col && src.row == cols*src.col {
		rows, cols = 1, rows*cols
	}
	if cols == 1 {
		dst.col, src.col = 1, 1
	}
	switch {
	case dst.col == 1 && src.row == 0 && cols < shortRow && rows > shortAxis && dst.row == cols:
		e.repeatRow(dst, src, rows, cols)
	case dst.col == 1 && (src.col == 1 || src.col == 0) && (rows == 1 || dst.dtype != src.dtype && cols >= shortRow):
		cast, repeat := e.kernels.Cast[src.dtype][dst.dtype], api.RepeatA*api.Repeat(1-src.col)
		for r := range rows {
			cast(dst.element(r*dst.row), src.element(r*src.row), nil, nil, cols, repeat)
		}
	case dst.dtype != src.dtype:
		e.castStrided(dst, src, rows, cols)
	case dst.col != 1 || !e.gatherRows(dst, src, rows, cols):
		copyStrided(dst, src, rows, cols)
	}
}

// gatherRows copies to contiguous rows of src's dtype, if a kernel can read its layout.
func (e *engine) gatherRows(dst, src block, rows, cols int) bool {
	k, d := &e.kernels.CopyKernels, src.dtype
	along := func(kernel *api.BlockedKernel) bool {
		return runBlocked(kernel, dst.data, src.data, rows, cols, dst.row, src.row)
	}
	across := func(kernel *api.BlockedKernel) bool {
		return runBlocked(kernel, dst.data, src.data, cols, rows, dst.row, src.col)
	}
	switch {
	case src.row == 1 && cols <= api.MaxWays && dst.row == cols && across(&k.Interleave[d][cols]):
	case src.col == 1:
		k.CopyRows[d](dst.data, src.data, rows, cols, dst.row, src.row)
	case src.col == 0:
		k.FillRows[d](dst.data, src.data, rows, cols, dst.row, src.row)
	case src.row == 1 && rows <= api.MaxWays && src.col == rows && across(&k.Deinterleave[d][rows]):
	case src.row == 1 && (across(&k.Transpose[d]) || across(&k.TransposeSmall[d])):
	case src.row == -1 && rows > 1 && magnitude(src.col) > 1:
		return e.gatherRows(dst.upsideDown(rows), src.upsideDown(rows), rows, cols)
	case src.col == -1:
		return along(&k.Reverse[d])
	default:
		return uint(src.col) <= api.MaxWays && along(&k.Step[d][src.col])
	}
	return true
}

// runBlocked runs a kernel if it takes the block, and says whether it did.
func runBlocked(k *api.BlockedKernel, dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) bool {
	if !k.Takes(rows, cols) {
		return false
	}
	k.Run(dst, src, rows, cols, dstStride, srcStride)
	return true
}

// streamBlock copies contiguous rows of one dtype, and writes their whole lines past the caches.
func (e *engine) streamBlock(dst, src block, rows, cols int) {
	if dst.isDense(rows, cols) && src.isDense(rows, cols) {
		rows, cols = 1, rows*cols
	}
	bytes := cols * dst.dtype.Size()
	for r := range rows {
		to, from := unsafe.Slice((*byte)(dst.element(r*dst.row)), bytes), unsafe.Slice((*byte)(src.element(r*src.row)), bytes)
		head := copy(to[:min(int(-uintptr(unsafe.Pointer(&to[0]))%lineBytes), bytes)], from)
		lines := (bytes - head) / lineBytes
		copy(to[head+lines*lineBytes:], from[head+lines*lineBytes:])
		if lines > 0 {
			e.kernels.Stream(unsafe.Pointer(&to[head]), unsafe.Pointer(&from[head]), lines)
		}
	}
}

// repeatRow fills a dense block with one row, by doubling what it has written.
func (e *engine) repeatRow(dst, src block, rows, cols int) {
	e.copyBlock(dst, src, 1, cols)
	size := dst.dtype.Size()
	bytes := unsafe.Slice((*byte)(dst.data), rows*cols*size)
	for done := cols * size; done < len(bytes); done *= 2 {
		copy(bytes[done:], bytes[:done])
	}
}

// castStrided gathers, casts and scatters, one buffer's worth at a time.
func (e *engine) castStrided(dst, src block, rows, cols int) {
	const squareSide = 32
	tileCols := min(cols, stageElements/min(rows, squareSide))
	tileRows := min(rows, stageElements/tileCols)
	// Eight bytes an element keep the second half aligned for any dtype.
	half := tileRows * tileCols * 8
	buffer := bufpool.Get(2 * half)
	defer buffer.Release()
	for r := 0; r < rows; r += tileRows {
		for c := 0; c < cols; c += tileCols {
			height, width := min(tileRows, rows-r), min(tileCols, cols-c)
			in, out := src.from(r, c), dst.from(r, c)
			if !in.isDense(height, width) {
				gathered := block{bufferStart(buffer), src.dtype, width, 1}
				e.copyBlock(gathered, in, height, width)
				in = gathered
			}
			cast := out
			if !out.isDense(height, width) {
				cast = block{unsafe.Add(bufferStart(buffer), half), dst.dtype, width, 1}
			}
			e.kernels.Cast[src.dtype][dst.dtype](cast.data, in.data, nil, nil, height*width, 0)
			if cast != out {
				e.copyBlock(out, cast, height, width)
			}
		}
	}
}

// copyStrided copies between blocks of one dtype, an element at a time.
func copyStrided(dst, src block, rows, cols int) {
	if cols < shortAxis && rows > cols {
		dst, src, rows, cols = dst.transposed(), src.transposed(), cols, rows
	}
	switch src.dtype.Size() {
	case 1:
		copyWords[uint8](dst, src, rows, cols)
	case 2:
		copyWords[uint16](dst, src, rows, cols)
	case 4:
		copyWords[uint32](dst, src, rows, cols)
	default:
		copyWords[uint64](dst, src, rows, cols)
	}
}

func copyWords[T any](dst, src block, rows, cols int) {
	for r := range rows {
		copyLine(wordAt[T](dst.data, r*dst.row), wordAt[T](src.data, r*src.row), cols, dst.col, src.col)
	}
}

// copyLine is kept apart so that its loop has the registers to itself.
//
//go:noinline
func copyLine[T any](dst, src *T, n, dstStep, srcStep int) {
	to, from := unsafe.Pointer(dst), unsafe.Pointer(src)
	d, s := 0, 0
	for ; n >= 4; n -= 4 {
		p, q := unsafe.Pointer(wordAt[T](to, d)), unsafe.Pointer(wordAt[T](from, s))
		*wordAt[T](p, 0) = *wordAt[T](q, 0)
		*wordAt[T](p, dstStep) = *wordAt[T](q, srcStep)
		*wordAt[T](p, 2*dstStep) = *wordAt[T](q, 2*srcStep)
		*wordAt[T](p, 3*dstStep) = *wordAt[T](q, 3*srcStep)
		d, s = d+4*dstStep, s+4*srcStep
	}
	for i := range n {
		*wordAt[T](to, d+i*dstStep) = *wordAt[T](from, s+i*srcStep)
	}
}

// wordAt points to element i of the array of T at p.
func wordAt[T any](p unsafe.Pointer, i int) *T {
	return (*T)(unsafe.Add(p, i*int(unsafe.Sizeof(*new(T)))))
}

// matrixOf returns the last two axes of v, of which missing ones and those of
// size 1 broadcast. It is absent if v is absent or empty.
func matrixOf(v *api.View) block {
	if !v.Present() || v.Len() == 0 {
		return block{}
	}
	return block{v.Pointer(), v.DType, strideFromEnd(v, 2), strideFromEnd(v, 1)}
}

// strideFromEnd is the stride of v's nth axis from the end, once v is broadcast.
func strideFromEnd(v *api.View, n int) int {
	if axis := v.Rank() - n; axis >= 0 && v.Shape[axis] > 1 {
		return v.Strides[axis]
	}
	return 0
}
