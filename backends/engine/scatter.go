package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/internal/workers"
)

// The operands of a scatter's nest.
const (
	scatteredTo = iota
	scatteredOver
	scatteredAt
	scatteredFrom
)

func init() {
	drivers[api.Scatter] = (*engine).scatter
	drivers[api.IndexAssign] = (*engine).indexAssign
}

func (e *engine) scatter(c *api.Call) error {
	x, index, dim := &c.In[0], &c.In[1], c.Attrs.Int(api.AttrDim)
	out := &c.Out[0]
	if index.Len() == 0 {
		return e.convert(c, out, x)
	}
	// An index that is narrower than x leaves lanes that no task would copy.
	if index.Len()/index.Shape[dim] < x.Len()/x.Shape[dim] {
		if err := e.convert(c, out, x); err != nil {
			return err
		}
		x = out
	}
	return e.scatterAlong(c, dim, index.Shape, [...]*api.View{out, x, index, &c.In[2]})
}

// indexAssign is a scatter whose index is broadcast along every other axis.
func (e *engine) indexAssign(c *api.Call) error {
	if c.In[1].Len() == 0 {
		return e.convert(c, &c.Out[0], &c.In[0])
	}
	return e.assignSlices(c, c.Attrs.Int(api.AttrDim), &c.Out[0], &c.In[0], &c.In[1], &c.In[2])
}

func (e *engine) assignSlices(c *api.Call, dim int, out, x, vector, src *api.View) error {
	w := newWorkspace()
	defer w.release()
	index := api.View{DType: vector.DType, Layout: w.unitLayout(x.Rank(), vector.Offset), Data: vector.Data}
	copy(index.Shape[dim:], vector.Shape)
	copy(index.Strides[dim:], vector.Strides)
	return e.scatterAlong(c, dim, src.Shape, [...]*api.View{out, x, &index, src})
}

// scatterer cuts the result into slabs: a band of lanes, and all or a part of the
// indexed axis. One task copies a slab from x and, while that is in its cache,
// makes all of its updates in order. So threads share no element, and the result
// is that of a single loop.
//
// Its nest has the other axes. Its blocks have the indexed axis for rows.
type scatterer struct {
	tiling
	indexedAxis
	engine *engine
	// along is the indexed axis, with the number of updates to a lane for its size.
	along loopAxis
	parts partition

	// sums is the dtype in which updates are combined.
	sums    api.DType
	kernel  api.IndexedKernel
	combine api.MapKernel
	// downLanes says that a lane's elements lie closer than its neighbours, and
	// wholeRows that one index serves each row of a slab.
	downLanes, wholeRows bool
}

// scatterAlong makes the updates, of the given shape, which must not be empty.
func (e *engine) scatterAlong(c *api.Call, dim int, shape []int, operands [maxOperands]*api.View) error {
	var s scatterer
	s.engine, s.indexedAxis = e, indexedAxis{call: c, dim: dim, size: operands[scatteredTo].Shape[dim]}
	s.setShape(shape)
	for operand, v := range operands {
		s.bind(operand, v)
	}
	indexed := &s.axes[s.rank-1-dim]
	s.along, *indexed = *indexed, loopAxis{size: 1}
	s.follow(scatteredTo)
	s.pad(2)
	s.chooseKernels(c.Attrs.Text(api.AttrReduce), c.DType())
	s.plan()

	slabs, cost := s.tiles*s.parts.parts, s.tileCols*(s.size/4+s.along.size)/s.parts.parts
	if length := max(lightGrain/max(cost, 1), 1); length < slabs {
		shared := s
		return inRanges(c, slabs, length, shared.run)
	}
	return s.run(0, slabs)
}

func (s *scatterer) chooseKernels(reduce string, d api.DType) {
	kernels := &s.engine.kernels
	if reduce == api.ReduceAssign {
		s.sums, s.kernel = d, kernels.Scatter[d]
		return
	}
	op, as := api.Maximum, d.Compute()
	switch {
	case reduce == api.ReduceMin, reduce == api.ReduceMul && d == api.Bool:
		op = api.Minimum
	case reduce == api.ReduceMul:
		op = api.Mul
	case reduce == api.ReduceAdd && d != api.Bool:
		op = api.Add
	}
	if d == api.Bool {
		as = api.U8
	}
	s.sums, s.kernel, s.combine = d.Compute(), kernels.ScatterWith[op][as], kernels.Map[op][as]
}

// plan chooses the slabs.
func (s *scatterer) plan() {
	// Rows of a narrower band are too short for the prefetcher.
	const bandBytes = 4 * lineBytes
	lanes, size := &s.axes[0], s.sums.Size()
	cached := blockBytes() / size
	s.downLanes = lanes.size == 1 || s.size > 1 && magnitude(s.along.stride[scatteredTo]) < lanes.stride[scatteredTo]
	s.wholeRows = !s.downLanes && lanes.stride[scatteredAt] == 0 && lanes.size >= shortAxis
	s.parts = partition{s.size, 1}

	var band int
	switch {
	case s.downLanes:
		band = max(stageElements/max(s.size, s.along.size), 1)
	case s.wholeRows:
		// Each part reads all the indices, which must cost little beside moving the rows.
		band = min(lanes.size, stageElements)
		moved := float64(s.size+s.along.size) * float64(band*size)
		parts := min(moved/float64(blockBytes()/4), moved/float64(s.along.size)/(2*lineBytes), float64(s.size))
		s.parts.parts = max(int(parts)&^1, 1)
	default:
		step := bandBytes / size
		band = min(max(cached/2/max(s.size, s.along.size)/step, 1)*step, stageElements)
	}
	s.cut(1, band, band)
	s.tileRows, s.tiles = 1, s.tiles/s.tilesAlong(1)*s.axes[1].size
}

// run does the slabs from first up to last.
func (s *scatterer) run(first, last int) error {
	w := newWorkspace()
	defer w.release()
	for slab := first; slab < last; slab++ {
		var at tileCursor
		s.seek(&at, slab/s.parts.parts)
		var blocks [maxOperands]block
		for operand := range blocks {
			blocks[operand] = s.tileOf(&at, operand)
			blocks[operand].row = s.along.stride[operand]
		}
		start, rows := s.parts.part(slab % s.parts.parts)
		if err := s.runSlab(w, &blocks, start, rows, at.cols); err != nil {
			return err
		}
	}
	return nil
}

// runSlab makes the given rows of the result.
func (s *scatterer) runSlab(w *workspace, blocks *[maxOperands]block, start, rows, cols int) error {
	out, x := blocks[scatteredTo].from(start, 0), blocks[scatteredOver].from(start, 0)
	sums := out
	if out.dtype != s.sums || s.wholeRows && out.col != 1 {
		buffer := bufpool.Get(rows * cols * s.sums.Size())
		defer buffer.Release()
		if sums = (block{bufferStart(buffer), s.sums, cols, 1}); s.downLanes {
			sums.row, sums.col = 1, rows
		}
	}
	if err := s.engine.copySlab(s.call, sums, x, rows, cols); err != nil {
		return err
	}
	index, src, batch := blocks[scatteredAt], blocks[scatteredFrom], max(stageElements/cols, 1)
	if s.wholeRows {
		batch = min(max(8*lightGrain/cols, 1), stageElements)
	}
	var turn workers.Turn
	for done := 0; done < s.along.size; done += batch {
		turn.Step()
		index, src, n := index.from(done, 0), src.from(done, 0), min(batch, s.along.size-done)
		err := s.call.Err()
		switch {
		case err != nil:
		case s.wholeRows:
			err = s.updateRows(w, sums, src, s.engine.plainIndices(w, index.transposed(), 1, n), n, start, rows, cols)
		default:
			err = s.updateElements(w, sums, src, index, n, cols)
		}
		if err != nil {
			return err
		}
	}
	return s.engine.copySlab(s.call, out, sums, rows, cols)
}

// updateElements makes n updates to each of cols lanes.
func (s *scatterer) updateElements(w *workspace, sums, src, index block, n, cols int) error {
	axis := s.indexedAxis
	axis.stride, sums.row = sums.row, 0
	if s.downLanes {
		sums, src, index, n, cols = sums.transposed(), src.transposed(), index.transposed(), cols, n
	}
	if src.dtype != s.sums {
		wide := w.left.matrix(s.sums, n, cols)
		s.engine.copyBlock(wide, src, n, cols)
		src = wide
	}
	return s.engine.eachLine(w, s.kernel, &axis, sums, src, index, n, cols)
}

// updateRows makes those of n updates that fall in the slab, whose rows begin at start.
func (s *scatterer) updateRows(w *workspace, sums, src, index block, n, start, rows, cols int) error {
	// Picking them first needs no branch, which would be unpredictable.
	indices := unsafe.Slice((*int64)(index.data), n)
	mine, found := unsafe.Slice((*int32)(w.spare.matrix(api.I32, 1, n).data), n), 0
	for i, at := range indices {
		if uint64(at) >= uint64(s.size) {
			return indexError(s.call, s.dim, at)
		}
		if mine[found] = int32(i); uint64(at)-uint64(start) < uint64(rows) {
			found++
		}
	}
	staged := w.left.matrix(s.sums, 1, cols)
	for _, i := range mine[:found] {
		to, from := sums.from(int(indices[i])-start, 0), src.from(int(i), 0)
		if s.combine == nil {
			s.engine.copyBlock(to, from, 1, cols)
			continue
		}
		if !from.isPlain(s.sums, cols) {
			s.engine.copyBlock(staged, from, 1, cols)
			from = staged
		}
		s.combine(to.data, to.data, from.data, nil, cols, 0)
	}
	return nil
}

// copySlab is copyBlock for blocks of any size, which may also be the same block.
func (e *engine) copySlab(c *api.Call, dst, src block, rows, cols int) error {
	if dst == src {
		return nil
	}
	if rows*cols*dst.dtype.Size() <= blockBytes() {
		e.copyBlock(dst, src, rows, cols)
		return nil
	}
	t := &tiling{nest: nest{data: [maxOperands]unsafe.Pointer{dst.data, src.data}, dtype: [maxOperands]api.DType{dst.dtype, src.dtype}}}
	t.add(loopAxis{cols, [maxOperands]int{dst.col, src.col}})
	t.add(loopAxis{rows, [maxOperands]int{dst.row, src.row}})
	t.follow(0)
	t.pad(2)
	t.cut(1, 2*lightGrain, 2*lightGrain)
	return c.Parallel(t.tiles, func(tile int) {
		var at tileCursor
		t.seek(&at, tile)
		e.copyBlock(t.tileOf(&at, 0), t.tileOf(&at, 1), at.rows, at.cols)
	})
}
