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
