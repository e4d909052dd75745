package engine

import (
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// workspace is the memory of one running task. Its pool keeps it with a thread,
// and so in that core's cache, and no task needs more than a few cache-sized blocks.
type workspace struct {
	// These would escape to the heap as local variables.
	strip          api.Strip
	coded          api.CodedStrip
	window         api.WindowStrip
	stencil        api.Stencil
	transform      api.Transform
	corners        api.Corners
	shape, strides [api.MaxRank]int

	offsets                                               []int
	left, right, sums, vector, scores, spare, aside, tile area
	// kept outlasts a task, so that the next one of a convolution may find its inputs there.
	kept    area
	keptFor keptInputs
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newWorkspace() *workspace { return workspaces.Get().(*workspace) }

func (w *workspace) release() {
	w.stencil, w.transform, w.corners = api.Stencil{}, api.Transform{}, api.Corners{}
	w.strip, w.coded, w.window = api.Strip{}, api.CodedStrip{}, api.WindowStrip{}
	workspaces.Put(w)
}

// unitLayout returns a layout in w whose axes all have size 1.
func (w *workspace) unitLayout(rank, offset int) api.Layout {
	for axis := range rank {
		w.shape[axis], w.strides[axis] = 1, 0
	}
	return api.Layout{Shape: w.shape[:rank], Strides: w.strides[:rank], Offset: offset}
}

// checkScratch refuses a matrix that memory cannot hold. It is for scratch space that follows
// the size of an input, which takes no memory itself if it is expanded.
func checkScratch(dtype api.DType, rows, cols int) error {
	if cols > 0 && rows > api.MaxElements/cols {
		return api.Errorf(api.ErrTooLarge, "%d by %d elements of scratch space are too many to address", rows, cols)
	}
	return bufpool.CheckSize(rows * cols * dtype.Size())
}

// area is memory that grows on demand.
type area []byte

// matrix returns the area as a row-major block with arbitrary contents.
func (a *area) matrix(dtype api.DType, rows, cols int) block {
	if bytes := max(rows*cols*dtype.Size(), 1); bytes > len(*a) {
		*a = lineAligned(bytes)
	}
	return block{unsafe.Pointer(&(*a)[0]), dtype, cols, 1}
}

// sliceOf returns the area as n elements with arbitrary contents.
func sliceOf[T api.Element](a *area, n int) []T {
	return unsafe.Slice((*T)(a.matrix(api.DTypeOf[T](), 1, n).data), n)
}

// addressOf is the address of a slice's first element.
func addressOf[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// lineAligned returns zeroed memory that starts a cache line.
func lineAligned(bytes int) []byte {
	const line = 64
	memory := make([]byte, bytes+line)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % line)
	return memory[skip : skip+bytes]
}
