package engine

import (
	"sync"

	"github.com/kiln/kiln/api"
)

// tiling cuts a nest into 2-D tiles. Their columns run along axis 0 and their
// rows along rowAxis. They are numbered in the nest's own order.
type tiling struct {
	nest
	rowAxis            int
	tileRows, tileCols int
	tiles              int
}

// cut chooses tiles of about the given number of elements, at most maxCols wide.
func (t *tiling) cut(rowAxis, elements, maxCols int) {
	t.rowAxis = rowAxis
	t.tileCols = min(t.axes[0].size, maxCols)
	t.tileRows = t.axes[rowAxis].size
	if t.tileRows*t.tileCols > elements {
		t.tileRows = max(elements/t.tileCols, 1)
	}
	t.tiles = 1
	for axis := range t.rank {
		t.tiles *= t.tilesAlong(axis)
	}
}

// extent is the length of a whole tile along an axis.
func (t *tiling) extent(axis int) int {
	switch axis {
	case 0:
		return t.tileCols
	case t.rowAxis:
		return t.tileRows
	}
	return 1
}

func (t *tiling) tilesAlong(axis int) int {
	size, extent := t.axes[axis].size, t.extent(axis)
	if size == extent {
		return 1
	}
	return (size-1)/extent + 1
}

// tilesPerTask shares out the tiles, given the fewest elements that are worth
// a task. If that is less than two tasks, it returns them all.
func (t *tiling) tilesPerTask(grain int) int {
	// Larger calls get larger tasks, as long as there are enough to balance.
	const wantedTasks, maxGrowth = 32, 8
	elements := 1
	for axis := range t.rank {
		elements *= t.axes[axis].size
	}
	if elements < 2*grain {
		return t.tiles
	}
	tasks := max(min(elements/grain, wantedTasks), elements/(grain*maxGrowth))
	return max(t.tiles/tasks, 1)
}

// tileCursor is a position in a tiling.
type tileCursor struct {
	rows, cols int
	index      [maxAxes]int
	offset     [maxOperands]int
}

// seek moves a new cursor to the given tile.
func (t *tiling) seek(at *tileCursor, tile int) {
	for axis := 0; tile > 0; axis++ {
		count := t.tilesAlong(axis)
		t.move(at, axis, tile%count*t.extent(axis))
		tile /= count
	}
	t.measure(at)
}

// advance moves to the next tile, or from the last to the first.
func (t *tiling) advance(at *tileCursor) {
	for axis := range t.rank {
		if extent := t.extent(axis); at.index[axis]+extent < t.axes[axis].size {
			t.move(at, axis, extent)
			break
		}
		t.move(at, axis, -at.index[axis])
	}
	t.measure(at)
}

func (t *tiling) move(at *tileCursor, axis, steps int) {
	at.index[axis] += steps
	for operand := range at.offset {
		at.offset[operand] += steps * t.axes[axis].stride[operand]
	}
}

func (t *tiling) measure(at *tileCursor) {
	at.rows = min(t.tileRows, t.axes[t.rowAxis].size-at.index[t.rowAxis])
	at.cols = min(t.tileCols, t.axes[0].size-at.index[0])
}

// tileOf returns an operand's part of the cursor's tile.
func (t *tiling) tileOf(at *tileCursor, operand int) block {
	b := block{t.data[operand], t.dtype[operand], t.axes[t.rowAxis].stride[operand], t.axes[0].stride[operand]}
	b.data = b.element(at.offset[operand])
	return b
}

// inRanges cuts [0, n) into ranges of the given length and runs them in
// parallel. It returns the error of the earliest range that has one.
//
// Whatever run refers to moves to the heap, so callers run small jobs directly
// and pass a copy of large ones.
func inRanges(c *api.Call, n, length int, run func(first, last int) error) error {
	r := idleRanges.Get().(*ranges)
	r.n, r.length, r.run = n, length, run
	err := c.Parallel((n-1)/length+1, r.task)
	if r.err != nil {
		err = r.err
	}
	r.run, r.err = nil, nil
	idleRanges.Put(r)
	return err
}

// ranges is the state of one inRanges. It is pooled with its task, since making
// a method into a value allocates.
type ranges struct {
	n, length int
	run       func(first, last int) error
	task      func(int)

	mutex    sync.Mutex
	err      error
	failedAt int
}

var idleRanges = sync.Pool{New: func() any {
	r := new(ranges)
	r.task = r.runRange
	return r
}}

func (r *ranges) runRange(i int) {
	if err := r.run(i*r.length, min(i*r.length+r.length, r.n)); err != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.err == nil || i < r.failedAt {
			r.err, r.failedAt = err, i
		}
	}
}
