package engine

import (
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// workspace is the memory of one running task. Its pool keeps it with a thread,
// and so in that core's cache, and no task needs more than a few cache-sized blocks.
type workspace struct {
	// strip is here because a kernel's argument escapes.
	strip api.Strip

	left, right, sums, vector, scores, spare area
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newWorkspace() *workspace { return workspaces.Get().(*workspace) }

func (w *workspace) release() {
	w.strip = api.Strip{}
	workspaces.Put(w)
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

// lineAligned returns zeroed memory that starts a cache line.
func lineAligned(bytes int) []byte {
	const line = 64
	memory := make([]byte, bytes+line)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % line)
	return memory[skip : skip+bytes]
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

// partition cuts a range into parts whose sizes differ by one at most.
type partition struct{ size, parts int }

// partsOfAtMost is the partition with the fewest parts that are within limit.
func partsOfAtMost(size, limit int) partition {
	if size <= limit {
		return partition{size, 1}
	}
	return partition{size, (size-1)/limit + 1}
}

// part returns the start and size of part i.
func (p partition) part(i int) (start, size int) {
	if p.parts == 1 {
		return 0, p.size
	}
	size, larger := p.size/p.parts, p.size%p.parts
	start = i*size + min(i, larger)
	if i < larger {
		size++
	}
	return start, size
}

func (p partition) largest() int {
	_, size := p.part(0)
	return size
}

// inShares groups items, each of about the given cost, into tasks of about
// taskCost, and runs item on each with the workspace of its task.
func inShares(c *api.Call, items, cost, taskCost int, item func(w *workspace, i int)) error {
	tasks := partsOfAtMost(items, max(taskCost/max(cost, 1), 1))
	return c.Parallel(tasks.parts, func(task int) {
		w := newWorkspace()
		first, count := tasks.part(task)
		for i := range count {
			item(w, first+i)
		}
		w.release()
	})
}
