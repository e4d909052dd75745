package engine

import (
	"slices"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Pad] = (*engine).pad }

// padder writes the result once, tile by tile. Along any axis the result is three
// runs, each of which steps evenly through x, so a tile is at most nine block copies.
type padder struct {
	tiling
	engine *engine
	runs   [maxAxes][3]padRun
	// value holds the element that fills a constant border.
	value block
	x     block
}

// padRun is a stretch of one axis of the result, which ends before the given index.
// Index i of it comes from origin + i*step elements into x, unless it is constant.
type padRun struct {
	end, origin, step int
	constant          bool
}

func (e *engine) pad(c *api.Call) error {
	x, out := &c.In[0], &c.Out[0]
	w := newWorkspace()
	defer w.release()
	form, bits := c.Attrs.Number(api.AttrValue).Bits()
	number := w.vector.matrix(form, 1, 1)
	*(*uint64)(number.data) = bits

	var p padder
	p.engine, p.value = e, block{data: w.spare.matrix(out.DType, 1, 1).data, dtype: out.DType}
	e.copyBlock(p.value, number, 1, 1)
	p.data[0], p.dtype[0] = out.Pointer(), out.DType
	if x.Len() > 0 {
		p.x = block{data: x.Pointer(), dtype: x.DType}
	}
	p.addAxes(c, out.Order(w.shape[:0]))
	p.cutBorders()
	if length := p.tilesPerTask(lightGrain); length < p.tiles {
		shared := p
		return inRanges(c, p.tiles, length, shared.run)
	}
	return p.run(0, p.tiles)
}

// addAxes makes the nest, in the result's memory order, and joins neighbours that have no pads.
func (p *padder) addAxes(c *api.Call, order []int) {
	x, out, pads, mode := &c.In[0], &c.Out[0], c.Attrs.Ints(api.AttrPads), c.Attrs.Text(api.AttrMode)
	joinable := false
	for _, axis := range slices.Backward(order) {
		var before, after int
		if i := len(pads) - 2*(x.Rank()-axis); i >= 0 {
			before, after = pads[i], pads[i+1]
		}
		// Operand 1 only takes part in deciding what joins: the runs find x's elements.
		loop, plain := loopAxis{out.Shape[axis], [maxOperands]int{out.Strides[axis], x.Strides[axis]}}, before == 0 && after == 0
		switch {
		case plain && loop.size == 1:
			continue
		case plain && joinable && loop.continues(&p.axes[p.rank-1]):
			inner := &p.axes[p.rank-1]
			inner.size *= loop.size
			p.runs[p.rank-1] = padRuns(mode, inner.size, inner.stride[1], 0, 0)
		default:
			p.runs[p.rank] = padRuns(mode, x.Shape[axis], x.Strides[axis], before, after)
			p.add(loop)
		}
		joinable = plain
	}
	for p.rank < 2 {
		p.runs[p.rank] = padRuns(mode, 1, 0, 0, 0)
		p.add(loopAxis{size: 1})
	}
}

// padRuns returns the border before, the inside and the border after, for an axis of x.
func padRuns(mode string, size, stride, before, after int) [3]padRun {
	// The runs are first worked out in indices of x.
	inside := padRun{end: before + size + min(after, 0), origin: -before, step: 1}
	head, tail := padRun{end: max(before, 0)}, padRun{end: before + size + after}
	switch mode {
	case api.PadReflect:
		head.origin, head.step, tail.origin, tail.step = before, -1, 2*(size-1)+before, -1
	case api.PadReplicate:
		tail.origin = size - 1
	case api.PadCircular:
		period := inside.end - head.end
		head.origin, head.step, tail.origin, tail.step = period-before, 1, -period-before, 1
	default:
		head.constant, tail.constant = true, true
	}
	runs := [...]padRun{head, inside, tail}
	for i := range runs {
		runs[i].origin *= stride
		runs[i].step *= stride
	}
	return runs
}

func (p *padder) run(first, last int) error {
	var at tileCursor
	p.seek(&at, first)
	for range last - first {
		p.writeTile(&at)
		p.advance(&at)
	}
	return nil
}

func (p *padder) writeTile(at *tileCursor) {
	dst, offset := p.tileOf(at, 0), 0
	for axis := 1; axis < p.rank; axis++ {
		if axis == p.rowAxis {
			continue
		}
		i, runs := at.index[axis], p.runs[axis][:]
		for i >= runs[0].end {
			runs = runs[1:]
		}
		if runs[0].constant {
			p.engine.copyBlock(dst, p.value, at.rows, at.cols)
			return
		}
		offset += runs[0].origin + i*runs[0].step
	}
	top, left := at.index[p.rowAxis], at.index[0]
	row := top
	for _, down := range &p.runs[p.rowAxis] {
		rows, col := min(down.end, top+at.rows)-row, left
		if rows <= 0 {
			continue
		}
		for _, across := range &p.runs[0] {
			cols, src := min(across.end, left+at.cols)-col, p.value
			if cols <= 0 {
				continue
			}
			if !down.constant && !across.constant {
				start := offset + down.origin + row*down.step + across.origin + col*across.step
				src = block{p.x.element(start), p.x.dtype, down.step, across.step}
			}
			p.engine.copyBlock(dst.from(row-top, col-left), src, rows, cols)
			col += cols
		}
		row += rows
	}
}

// cutBorders chooses tiles that take several block copies each. If the planes are
// small, a tile takes one row from each of many, so that those copies are long.
func (t *tiling) cutBorders() {
	const longEnough = 24
	rowAxis, elements := 1, nearBytes/2/t.dtype[0].Size()
	if t.axes[0].size*t.axes[1].size < longEnough*longEnough {
		rowAxis = t.longAxis(1, longEnough)
	}
	// The tiles in between share the same cache lines.
	for axis := 1; axis < rowAxis; axis++ {
		elements = max(2*elements/t.axes[axis].size, 1)
	}
	t.cut(rowAxis, elements, lightGrain)
}
