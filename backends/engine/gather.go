package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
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
	indices, err := e.selectedIndices(c)
	if err != nil {
		return err
	}
	if coded, ok := c.In[0].Prepared.(*codedWeight); ok {
		return coded.selectRows(c, indices)
	}
	return e.selectPackedRows(c, indices)
}

// selectedIndices reads and checks the index of an index_select.
func (e *engine) selectedIndices(c *api.Call) ([]int, error) {
	index, size := &c.In[1], c.In[0].Shape[c.Attrs.Int(api.AttrDim)]
	wide := make([]int64, index.Len())
	view := api.ViewOf(wide, index.Shape...)
	if err := e.convert(c, &view, index); err != nil {
		return nil, err
	}
	indices := make([]int, len(wide))
	for i, at := range wide {
		if uint64(at) >= uint64(size) {
			return nil, indexError(c, c.Attrs.Int(api.AttrDim), at)
		}
		indices[i] = int(at)
	}
	return indices, nil
}

// gatherer walks the result and the index in step. The source stands still
// along the indexed axis.
type gatherer struct {
	tiling
	indexedAxis
	engine *engine
	// wholeRows says that one index serves each row of a tile.
	wholeRows bool
}

func (e *engine) gatherAt(c *api.Call, index *api.View) error {
	x, out, dim := &c.In[0], &c.Out[0], c.Attrs.Int(api.AttrDim)
	if x.Shape[dim] == 0 {
		return e.checkIndices(c)
	}
	var g gatherer
	g.engine, g.indexedAxis = e, indexedAxis{c, dim, x.Shape[dim], x.Strides[dim]}
	g.setShape(out.Shape)
	g.bind(gatheredTo, out)
	g.bind(gatheredFrom, x)
	g.bind(gatheredAt, index)
	g.axes[g.rank-1-dim].stride[gatheredFrom] = 0
	return g.start()
}

// start runs a gatherer whose operands are bound.
func (g *gatherer) start() error {
	g.follow(gatheredTo)
	g.pad(2)
	g.wholeRows = g.axes[0].stride[gatheredAt] == 0 && g.axes[0].size >= shortAxis

	elements, grain := stageElements, heavyGrain
	if g.wholeRows {
		elements, grain = lightGrain/2, lightGrain
	}
	g.cut(g.longAxis(1, shortAxis), elements, elements)
	if length := g.tilesPerTask(grain); length < g.tiles {
		shared := *g
		return inRanges(g.call, g.tiles, length, shared.run)
	}
	return g.run(0, g.tiles)
}

// run does the tiles from first up to last.
func (g *gatherer) run(first, last int) error {
	w := newWorkspace()
	defer w.release()
	var at tileCursor
	g.seek(&at, first)
	for range last - first {
		dst, src, index := g.tileOf(&at, gatheredTo), g.tileOf(&at, gatheredFrom), g.tileOf(&at, gatheredAt)
		var err error
		if g.wholeRows {
			err = g.copyRows(dst, src, g.engine.plainIndices(w, index.transposed(), 1, at.rows), at.rows, at.cols)
		} else {
			err = g.engine.eachLine(w, g.engine.kernels.Gather[dst.dtype], &g.indexedAxis, src, dst, index, at.rows, at.cols)
		}
		if err != nil {
			return err
		}
		g.advance(&at)
	}
	return nil
}

func (g *gatherer) copyRows(dst, src, index block, rows, cols int) error {
	indices := unsafe.Slice((*int64)(index.data), rows)
	if dst.col == 1 && src.col == 1 {
		if !g.engine.kernels.GatherRows[dst.dtype](src.data, dst.data, index.data, rows, g.size, g.stride, src.row, dst.row, cols) {
			return g.check(indices)
		}
		return nil
	}
	if err := g.check(indices); err != nil {
		return err
	}
	for r, at := range indices {
		g.engine.copyBlock(dst.from(r, 0), src.shifted(r*src.row+int(at)*g.stride), 1, cols)
	}
	return nil
}
