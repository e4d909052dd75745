package engine

import (
	"strconv"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// The operands of a gather's nest.
const (
	gatheredTo = iota
	gatheredFrom
	gatheredAt
)

func init() {
	drivers[api.Gather] = (*engine).gather
	drivers[api.IndexSelect] = (*engine).indexSelect
}

func (e *engine) gather(c *api.Call) error { return e.gatherAt(c, &c.In[1]) }

// indexSelect is a gather whose index is broadcast along every other axis.
func (e *engine) indexSelect(c *api.Call) error {
	x, index := &c.In[0], c.In[1]
	if x.Prepared != nil && x.Data == nil {
		return e.selectPrepared(c)
	}
	w := newWorkspace()
	defer w.release()
	layout := w.unitLayout(x.Rank()-c.Attrs.Int(api.AttrDim), index.Offset)
	copy(layout.Shape, index.Shape)
	copy(layout.Strides, index.Strides)
	return e.gatherAt(c, &api.View{DType: index.DType, Layout: layout, Data: index.Data})
}

// selectPrepared looks up rows or columns of a weight that exists only in packed form.
func (e *engine) selectPrepared(c *api.Call) error {
	index, size := &c.In[1], c.In[0].Shape[c.Attrs.Int(api.AttrDim)]
	wide := make([]int64, index.Len())
	view := api.ViewOf(wide, index.Shape...)
	if err := e.convert(c, &view, index); err != nil {
		return err
	}
	indices := make([]int, len(wide))
	for i, at := range wide {
		if uint64(at) >= uint64(size) {
			return indexError(c, at)
		}
		indices[i] = int(at)
	}
	return e.selectPackedRows(c, indices)
}

// indexError reports an index of the call, which was read as an i64.
func indexError(c *api.Call, index int64) error {
	dim, text := c.Attrs.Int(api.AttrDim), strconv.FormatInt(index, 10)
	if c.In[1].DType == api.U64 {
		text = strconv.FormatUint(uint64(index), 10)
	}
	return api.Errorf(api.ErrIndex, "index %s is out of range for axis %d, of size %d", text, dim, c.In[0].Shape[dim])
}

// gatherer walks the result and the index in step. The source stands still
// along the indexed axis, which has the given size and stride.
type gatherer struct {
	tiling
	engine       *engine
	call         *api.Call
	size, stride int
	// wholeRows says that one index serves each row of a tile.
	wholeRows bool
}

func (e *engine) gatherAt(c *api.Call, index *api.View) error {
	x, out, dim := &c.In[0], &c.Out[0], c.Attrs.Int(api.AttrDim)
	if x.Shape[dim] == 0 {
		return api.Errorf(api.ErrIndex, "axis %d is empty, so every index is out of range", dim)
	}
	var g gatherer
	g.engine, g.call, g.size, g.stride = e, c, x.Shape[dim], x.Strides[dim]
	g.setShape(out.Shape)
	g.bind(gatheredTo, out)
	g.bind(gatheredFrom, x)
	g.bind(gatheredAt, index)
	g.axes[g.rank-1-dim].stride[gatheredFrom] = 0
	g.follow(gatheredTo)
	g.pad(2)
	g.wholeRows = g.axes[0].stride[gatheredAt] == 0 && g.axes[0].size >= shortAxis

	elements, grain := stageElements, heavyGrain
	if g.wholeRows {
		elements, grain = lightGrain/2, lightGrain
	}
	g.cut(g.longAxis(1, shortAxis), elements, elements)
	if length := g.tilesPerTask(grain); length < g.tiles {
		shared := g
		return inRanges(c, g.tiles, length, shared.run)
	}
	return g.run(0, g.tiles)
}

// run does the tiles from first up to last.
func (g *gatherer) run(first, last int) error {
	var wide unsafe.Pointer
	if g.dtype[gatheredAt] != api.I64 {
		buffer := bufpool.Get(g.tileRows * g.tileCols * api.I64.Size())
		defer buffer.Release()
		wide = bufferStart(buffer)
	}
	var at tileCursor
	g.seek(&at, first)
	for range last - first {
		dst, src, index := g.tileOf(&at, gatheredTo), g.tileOf(&at, gatheredFrom), g.tileOf(&at, gatheredAt)
		if wide != nil {
			index = g.widen(wide, index, at.rows, at.cols)
		}
		var err error
		if g.wholeRows {
			err = g.copyRows(dst, src, index, at.rows, at.cols)
		} else {
			err = g.copyElements(dst, src, index, at.rows, at.cols)
		}
		if err != nil {
			return err
		}
		g.advance(&at)
	}
	return nil
}

// widen casts a tile of indices to i64, and leaves its broadcasts as they are.
func (g *gatherer) widen(buffer unsafe.Pointer, index block, rows, cols int) block {
	wide := block{buffer, api.I64, cols, 1}
	if index.col == 0 {
		cols, wide.row, wide.col = 1, 1, 0
	}
	if index.row == 0 {
		rows, wide.row = 1, 0
	}
	g.engine.copyBlock(wide, index, rows, cols)
	return wide
}

func (g *gatherer) copyRows(dst, src, index block, rows, cols int) error {
	bytes := cols * dst.dtype.Size()
	for r := range rows {
		at := *wordAt[int64](index.data, r*index.row)
		if uint64(at) >= uint64(g.size) {
			return indexError(g.call, at)
		}
		to, from := dst.element(r*dst.row), src.element(r*src.row+int(at)*g.stride)
		if dst.col == 1 && src.col == 1 {
			copy(unsafe.Slice((*byte)(to), bytes), unsafe.Slice((*byte)(from), bytes))
		} else {
			g.engine.copyBlock(block{to, dst.dtype, 0, dst.col}, block{from, src.dtype, 0, src.col}, 1, cols)
		}
	}
	return nil
}

func (g *gatherer) copyElements(dst, src, index block, rows, cols int) error {
	if cols < shortAxis && rows > cols {
		dst, src, index, rows, cols = dst.transposed(), src.transposed(), index.transposed(), cols, rows
	}
	line := gatherLines[dst.dtype.Size()]
	for r := range rows {
		indices := index.from(r, 0)
		if done := line(dst.from(r, 0), src.from(r, 0), indices, cols, g.size, g.stride); done < cols {
			return indexError(g.call, *wordAt[int64](indices.data, done*index.col))
		}
	}
	return nil
}

// gatherLines holds gatherLine by the size of an element.
var gatherLines = [...]func(dst, src, index block, n, size, stride int) int{
	1: gatherLine[uint8], 2: gatherLine[uint16], 4: gatherLine[uint32], 8: gatherLine[uint64],
}

// gatherLine does a block's first row, and returns how many indices were in
// range before the first that is not.
func gatherLine[T any](dst, src, index block, n, size, stride int) int {
	if dst.col == 1 && index.col == 1 {
		out, step := unsafe.Slice((*T)(dst.data), n), src.col
		for i, at := range unsafe.Slice((*int64)(index.data), n) {
			if uint64(at) >= uint64(size) {
				return i
			}
			out[i] = *wordAt[T](src.data, i*step+int(at)*stride)
		}
		return n
	}
	for i := range n {
		at := *wordAt[int64](index.data, i*index.col)
		if uint64(at) >= uint64(size) {
			return i
		}
		*wordAt[T](dst.data, i*dst.col) = *wordAt[T](src.data, i*src.col+int(at)*stride)
	}
	return n
}
