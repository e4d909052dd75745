package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() {
	drivers[api.Tril] = (*engine).triangle
	drivers[api.Triu] = (*engine).triangle
}

// zeroElement is 0 in every dtype.
var zeroElement uint64

// triangler keeps one side of an edge that moves a column to the right with each row.
// Axes 0 and 1 of its nest are the matrix.
type triangler struct {
	tiling
	engine *engine
	// edge is the first column to the right of the edge, in row 0.
	edge      int
	keepsLeft bool
}

func (e *engine) triangle(c *api.Call) error {
	var batch nest
	batch.setShape(c.Out[0].Shape)
	batch.bind(0, &c.Out[0])
	batch.bind(1, &c.In[0])
	cols, rows := batch.axes[0], batch.axes[1]
	batch.axes[0].size, batch.axes[1].size = 1, 1
	batch.merge()

	var t triangler
	t.engine, t.data, t.dtype, t.keepsLeft = e, batch.data, batch.dtype, c.Op == api.Tril
	t.add(cols)
	t.add(rows)
	for _, axis := range batch.axes[:batch.rank] {
		t.add(axis)
	}
	t.edge = min(max(c.Attrs.Int(api.AttrDiagonal), -rows.size), cols.size)
	if t.keepsLeft {
		t.edge++
	}
	if magnitude(rows.stride[1]) == 1 && magnitude(cols.stride[1]) > 1 {
		// A transposed x needs tiles that are tall too.
		const side = 64
		t.cut(1, side*side, side)
	} else {
		t.cutBorders()
	}
	if length := t.tilesPerTask(lightGrain); length < t.tiles {
		shared := t
		return inRanges(c, t.tiles, length, shared.run)
	}
	return t.run(0, t.tiles)
}

func (t *triangler) run(first, last int) error {
	var at tileCursor
	t.seek(&at, first)
	for range last - first {
		t.writeTile(&at)
		t.advance(&at)
	}
	return nil
}

// writeTile copies the columns that any row keeps, and then clears what each row does not.
func (t *triangler) writeTile(at *tileCursor) {
	dst, src := t.tileOf(at, 0), t.tileOf(at, 1)
	fill := func(src block, row, rows, from, to int) {
		if from < to {
			t.engine.copyBlock(dst.from(row, from), src.from(row, from), rows, to-from)
		}
	}
	zeros := block{data: unsafe.Pointer(&zeroElement), dtype: dst.dtype}
	size := dst.dtype.Size()
	clearRow := func(row, from, to int) {
		if dst.col != 1 {
			fill(zeros, row, 1, from, to)
			return
		}
		clear(unsafe.Slice((*byte)(unsafe.Add(dst.data, (row*dst.row+from)*size)), (to-from)*size))
	}
	edge, slanted := t.edge+at.index[1]-at.index[0], 0
	if t.rowAxis == 1 {
		slanted = at.rows - 1
	}
	column := func(row int) int { return min(max(edge+row, 0), at.cols) }
	low, high := column(0), column(slanted)
	if low < high {
		// Stores that start on a cache line do not straddle two.
		line := lineBytes / size
		low, high = low&-line, min((high+line-1)&-line, at.cols)
	}
	if t.keepsLeft {
		fill(src, 0, at.rows, 0, high)
		fill(zeros, 0, at.rows, high, at.cols)
		for row := 0; row < at.rows && column(row) < high; row++ {
			clearRow(row, column(row), high)
		}
		return
	}
	fill(zeros, 0, at.rows, 0, low)
	fill(src, 0, at.rows, low, at.cols)
	for row := slanted; row >= 0 && column(row) > low; row-- {
		clearRow(row, low, column(row))
	}
}
