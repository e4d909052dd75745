package engine

import (
	"cmp"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// byteRun is the longest run whose positions fit a byte.
const byteRun = 256

func init() { drivers[api.ArgMax], drivers[api.ArgMin] = (*engine).argExtreme, (*engine).argExtreme }

func (e *engine) argExtreme(c *api.Call) error {
	w := newWorkspace()
	defer w.release()
	r := e.reducerFor(c, c.Op, c.DType())
	if rows, found := r.findShortRows(r.searchRun()); found {
		r.searchShort(w, rows)
		return nil
	}
	x, dst := &c.In[0], withReducedAxes(c, w)
	if dst.Len() == 1 {
		return r.searchAll(&dst, x)
	}
	dim := c.Attrs.Int(api.AttrDim)
	var lines nest
	lines.setShape(dst.Shape)
	lines.bind(reducedTo, &dst)
	lines.bind(reducedFrom, x)
	lines.follow(reducedFrom)
	return r.search(&lines, x.Shape[dim], x.Strides[dim])
}

// searchAll finds a row-major position. Where the axes do not merge it finds one
// coordinate at a time: that of the first slice which holds the extreme.
func (r *reducer) searchAll(dst, x *api.View) error {
	var n nest
	n.setShape(x.Shape)
	n.bind(reducedFrom, x)
	n.merge()
	n.pad(1)
	found, position := (*int64)(dst.Pointer()), int64(0)
	for ; n.rank > 0; n.rank-- {
		outer := n.axes[n.rank-1]
		n.data[reducedTo], n.dtype[reducedTo] = dst.Pointer(), api.I64
		if err := r.searchSlices(&n); err != nil {
			return err
		}
		position = position*int64(outer.size) + *found
		n.skip(reducedFrom, int(*found)*outer.stride[reducedFrom])
	}
	*found = position
	return nil
}

// searchSlices finds where along its outermost axis a nest first has its extreme.
func (r *reducer) searchSlices(n *nest) error {
	line, outer := nest{data: n.data, dtype: n.dtype}, n.axes[n.rank-1]
	if n.rank == 1 || outer.stride[reducedFrom] == 0 {
		return r.search(&line, outer.size, outer.stride[reducedFrom])
	}
	buffer := bufpool.Get(outer.size * r.dtype.Size())
	defer buffer.Release()
	slices, extremes := *n, *r
	slices.data[reducedTo], slices.dtype[reducedTo] = bufferStart(buffer), r.dtype
	slices.axes[n.rank-1].stride[reducedTo] = 1
	slices.followDistinct()
	if extremes.op = api.Amax; r.op == api.ArgMin {
		extremes.op = api.Amin
	}
	line.data[reducedFrom], line.dtype[reducedFrom] = bufferStart(buffer), r.dtype
	return cmp.Or(extremes.foldNest(&slices), r.search(&line, outer.size, 1))
}

// search finds the extreme of the line that starts at each element of n. One
// pass gives the winner of each run, and those then meet in plain Go.
func (r *reducer) search(n *nest, size, step int) error {
	if step == 0 {
		size = 1
	}
	axis := n.rank
	n.add(loopAxis{size, [maxOperands]int{0, step}})
	for ; axis > 0 && magnitude(step) < n.axes[axis-1].stride[reducedFrom]; axis-- {
		n.axes[axis], n.axes[axis-1] = n.axes[axis-1], n.axes[axis]
	}
	p, pairs := planPass(n, axis, r.searchRun(), byteRun), *r
	buffer := p.prepare(n, r.dtype, 2)
	defer buffer.Release()
	pairs.second = n.elements()
	if err := pairs.foldRuns(&p); err != nil {
		return err
	}
	if n.axes[axis].size == 1 {
		n.dtype[reducedFrom] = positionDTypes[r.dtype.Size()]
		n.skip(reducedFrom, pairs.second)
		return r.engine.convertNest(r.call, n)
	}

	f := final{
		size: size, run: p.run, lanes: p.lanes, greatest: r.op == api.ArgMax,
		step: n.axes[axis].stride[reducedFrom], second: pairs.second,
	}
	lines := max(heavyGrain/n.axes[axis].size, 1)
	f.nest, f.axes[axis].size = *n, 1
	f.merge()
	f.pad(2)
	f.cut(1, lines, lines)
	if length := f.tilesPerTask(lines); length < f.tiles {
		shared := f
		return inRanges(r.call, f.tiles, length, shared.decide)
	}
	return f.decide(0, f.tiles)
}

// searchRun is the longest run along memory that one kernel call searches.
func (r *reducer) searchRun() int {
	if r.dtype.Size() == 1 {
		return byteRun
	}
	return 2 * rowRun
}

var positionDTypes = [...]api.DType{1: api.U8, 2: api.U16, 4: api.U32, 8: api.U64}

// final picks among the winners of each line's runs, which lie step apart.
type final struct {
	tiling
	size, run, lanes int
	step, second     int
	greatest         bool
}

func (f *final) decide(first, last int) error {
	var at tileCursor
	f.seek(&at, first)
	for range last - first {
		out, winners := f.tileOf(&at, reducedTo), f.tileOf(&at, reducedFrom)
		for row := range at.rows {
			for col := range at.cols {
				*(*int64)(out.from(row, col).data) = int64(f.winner(winners.from(row, col).data))
			}
		}
		f.advance(&at)
	}
	return nil
}

func (f *final) winner(line unsafe.Pointer) int {
	switch f.dtype[reducedFrom] {
	case api.F64:
		return winnerOf[float64, uint64](f, line)
	case api.F32:
		return winnerOf[float32, uint32](f, line)
	case api.I64:
		return winnerOf[int64, uint64](f, line)
	case api.I32:
		return winnerOf[int32, uint32](f, line)
	case api.I16:
		return winnerOf[int16, uint16](f, line)
	case api.I8:
		return winnerOf[int8, uint8](f, line)
	case api.U64:
		return winnerOf[uint64, uint64](f, line)
	case api.U32:
		return winnerOf[uint32, uint32](f, line)
	case api.U16:
		return winnerOf[uint16, uint16](f, line)
	}
	return winnerOf[uint8, uint8](f, line)
}

func winnerOf[T cmp.Ordered, Position uint8 | uint16 | uint32 | uint64](f *final, line unsafe.Pointer) int {
	best, index, offset := *wordAt[T](line, 0), f.size, 0
	for start := 0; start < f.size; {
		s := nextStretch(f.size-start, f.run, f.lanes)
		for range s.blocks {
			for lane := range s.lanes {
				x := *wordAt[T](line, offset)
				if worse := f.greatest && x < best || !f.greatest && x > best || best != best && x == x; !worse {
					// Lanes interleave, so a later run may hold an earlier tie.
					position := start + lane + s.lanes*int(*wordAt[Position](line, offset+f.second))
					if tie := x == best || best != best; !tie || position < index {
						best, index = x, position
					}
				}
				offset += f.step
			}
			start += s.run * s.lanes
		}
	}
	return index
}
