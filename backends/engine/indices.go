package engine

import (
	"strconv"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// indexedAxis is the axis of a table along which a call's indices count.
type indexedAxis struct {
	call              *api.Call
	dim, size, stride int
}

// check reports the first of the indices that is out of range.
func (a *indexedAxis) check(indices []int64) error {
	for _, at := range indices {
		if uint64(at) >= uint64(a.size) {
			return indexError(a.call, a.dim, at)
		}
	}
	return nil
}

// checkIndices is for a call whose result is empty, and whose driver therefore does not run.
func (e *engine) checkIndices(c *api.Call) error {
	switch c.Op {
	case api.Gather, api.IndexSelect, api.Scatter, api.IndexAssign:
		return e.checkAlong(c, c.Attrs.Int(api.AttrDim), &c.In[1])
	case api.GatherND, api.ScatterND:
		coordinate, last := c.In[1], c.In[1].Rank()-1
		coordinate.Shape, coordinate.Strides = coordinate.Shape[:last], coordinate.Strides[:last]
		for axis := range c.In[1].Shape[last] {
			if err := e.checkAlong(c, axis, &coordinate); err != nil {
				return err
			}
			coordinate.Offset += c.In[1].Strides[last]
		}
	}
	return nil
}

// checkAlong checks that each element of index lies within an axis of the call's first input.
func (e *engine) checkAlong(c *api.Call, dim int, index *api.View) error {
	if index.Len() == 0 {
		return nil
	}
	var t tiling
	t.setShape(index.Shape)
	t.bind(0, index)
	t.follow(0)
	t.pad(2)
	t.cut(1, stageElements, stageElements)
	w := newWorkspace()
	defer w.release()
	axis := indexedAxis{call: c, dim: dim, size: c.In[0].Shape[dim]}
	var at tileCursor
	t.seek(&at, 0)
	for range t.tiles {
		tile := e.plainIndices(w, t.tileOf(&at, 0), at.rows, at.cols)
		for r := range at.rows {
			if err := axis.check(unsafe.Slice((*int64)(tile.element(r*tile.row)), at.cols)); err != nil {
				return err
			}
		}
		if err := c.Err(); err != nil {
			return err
		}
		t.advance(&at)
	}
	return nil
}

// indexError reports an index of the call, which was read as an i64.
func indexError(c *api.Call, dim int, index int64) error {
	text := strconv.FormatInt(index, 10)
	if c.In[1].DType == api.U64 {
		text = strconv.FormatUint(uint64(index), 10)
	}
	return api.Errorf(api.ErrIndex, "index %s is out of range for axis %d, of size %d", text, dim, c.In[0].Shape[dim])
}

// plainIndices returns a tile of indices as contiguous rows of i64, in w if need be.
func (e *engine) plainIndices(w *workspace, index block, rows, cols int) block {
	if index.isPlain(api.I64, cols) {
		return index
	}
	plain := w.vector.matrix(api.I64, rows, cols)
	if index.row == 0 {
		rows, plain.row = 1, 0
	}
	e.copyBlock(plain, index, rows, cols)
	return plain
}

// eachLine runs kernel over a tile of at most stageElements: along its rows, or
// down its columns if the rows are short. The table's strides are its steps.
func (e *engine) eachLine(w *workspace, kernel api.IndexedKernel, axis *indexedAxis, table, line, index block, rows, cols int) error {
	if cols < shortAxis && rows > cols {
		table, line, index, rows, cols = table.transposed(), line.transposed(), index.transposed(), cols, rows
	}
	index = e.plainIndices(w, index, rows, cols)
	for r := range rows {
		indices := index.element(r * index.row)
		if !kernel(table.element(r*table.row), line.element(r*line.row), indices, cols, axis.size, axis.stride, table.col, line.col) {
			return axis.check(unsafe.Slice((*int64)(indices), cols))
		}
	}
	return nil
}
