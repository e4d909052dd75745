package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/internal/workers"
)

const (
	// scanSegment is the elements of a part of lines that are too few to share out whole.
	scanSegment = 4 * lightGrain
	// scanBandBytes keeps threads from writing side by side, where each core's prefetcher takes
	// the other's lines. Between cores that share no cache, that costs more than a second pass.
	scanBandBytes = 8 << 10
	// scanBands is how many bands of lines are enough to leave the lines whole.
	scanBands = 2
	// scanStartsFrom is the operand with the running results at the ends of segments.
	scanStartsFrom = 2
)

func init() {
	for _, op := range []api.Op{api.CumSum, api.CumProd, api.CumMax, api.CumMin} {
		drivers[op] = (*engine).scan
	}
}

func (e *engine) scan(c *api.Call) error {
	x, dst, dim := &c.In[0], &c.Out[0], c.Attrs.Int(api.AttrDim)
	if x.Rank() == 0 || x.Shape[dim] == 1 {
		return e.convert(c, dst, x)
	}
	var lines nest
	lines.setShape(x.Shape)
	lines.bind(reducedTo, dst)
	lines.bind(reducedFrom, x)
	axis := &lines.axes[x.Rank()-1-dim]
	along := *axis
	axis.size = 1
	lines.follow(reducedTo)
	r := e.reducerFor(c, c.Op, x.DType)
	return r.scan(&lines, along)
}

// scanner runs along axis 0 of a tiling. A tile is a band of lines, or a segment of one.
type scanner struct {
	tiling
	reducer
	kernel api.ScanKernel
	// across says that the kernel is ScanColumns, which sees a tile transposed.
	across            bool
	stageIn, stageOut bool
	// stride is how far a kernel call goes along the lines, and lines how many there are in all.
	stride, lines int
}

// scan runs along the line that starts at each element of lines.
func (r *reducer) scan(lines *nest, along loopAxis) error {
	s := scanner{reducer: *r, lines: lines.elements()}
	s.data, s.tiling.dtype = lines.data, lines.dtype
	s.add(along)
	for _, a := range lines.axes[:lines.rank] {
		s.add(a)
	}
	s.pad(2)
	rowAxis := s.longAxis(1, shortAxis)
	band := s.plan(&s.axes[rowAxis])
	s.cut(rowAxis, band*along.size, along.size)
	length := s.tilesPerTask(lightGrain)

	segment := scanSegment / s.tileRows
	if s.tiles < scanBands && along.size >= 2*segment && segment >= columnRun && !s.isOrdered() {
		s.cut(rowAxis, scanSegment, segment)
		buffer := bufpool.Get((s.tilesAlong(0) - 1) * s.lines * r.dtype.Size())
		defer buffer.Release()
		if err := s.findStarts(bufferStart(buffer)); err != nil {
			return err
		}
		length = 1
	}
	if length < s.tiles {
		shared := s
		return inRanges(r.call, s.tiles, length, shared.run)
	}
	return s.run(0, s.tiles)
}

// isOrdered reports a product of floats, which must take its factors in turn.
func (r *reducer) isOrdered() bool { return r.op == api.Prod && api.Floats.Has(r.dtype) }

// plan chooses the kernel and its buffers, and returns how many lines make a band.
func (s *scanner) plan(kept *loopAxis) (band int) {
	const orderedBand = 32
	along, takes, k := &s.axes[0], s.dtype, &s.engine.kernels
	innermost := s.nearestAxis(reducedTo) == 0
	s.across = kept.size > 1 && along.size < shortAxis || kept.size >= shortAxis && (!innermost || s.isOrdered())
	contiguous := along
	if s.kernel = k.ScanRows[s.op][takes]; s.across {
		s.kernel, contiguous = k.ScanColumns[s.op][takes], kept
	}
	s.stageIn = contiguous.stride[reducedFrom] != 1 || s.tiling.dtype[reducedFrom] != takes
	s.stageOut = contiguous.stride[reducedTo] != 1 || s.tiling.dtype[reducedTo] != takes

	elements := lightGrain
	if s.stageIn || s.stageOut {
		elements = foldStageElements
	}
	band = max(elements/along.size, 1)
	if s.across && innermost {
		band = max(band, orderedBand)
	} else if !innermost {
		band = max(band, scanBandBytes/takes.Size())
	}
	band = partsOfAtMost(kept.size, band).largest()
	s.stride = max(elements/band, 1)
	return band
}

// findStarts totals each segment of one band but the last, and scans those totals in place.
func (s *scanner) findStarts(totals unsafe.Pointer) error {
	along, kept, segments := s.axes[0], s.axes[s.rowAxis], s.tilesAlong(0)-1
	step, takes := along.stride[reducedFrom], s.dtype
	n := nest{data: s.data, dtype: s.tiling.dtype}
	n.data[reducedTo], n.dtype[reducedTo] = totals, takes
	n.add(loopAxis{s.tileCols, [maxOperands]int{0, step}})
	n.add(loopAxis{kept.size, [maxOperands]int{1, kept.stride[reducedFrom]}})
	n.add(loopAxis{segments, [maxOperands]int{s.lines, s.tileCols * step}})
	n.follow(reducedFrom)
	if err := s.foldNest(&n); err != nil {
		return err
	}
	s.data[scanStartsFrom] = totals
	lines := nest{data: [maxOperands]unsafe.Pointer{totals, totals}, dtype: [maxOperands]api.DType{takes, takes}}
	lines.add(loopAxis{s.lines, [maxOperands]int{1, 1}})
	return s.scan(&lines, loopAxis{segments, [maxOperands]int{s.lines, s.lines}})
}

// run does the tiles from first up to last.
func (s *scanner) run(first, last int) error {
	w := newWorkspace()
	defer w.release()
	var at tileCursor
	s.seek(&at, first)
	for range last - first {
		dst, src := s.tileOf(&at, reducedTo), s.tileOf(&at, reducedFrom)
		carry := w.sums.matrix(s.dtype, 2, at.rows)
		s.begin(carry, src, at.rows, at.index[0]/s.tileCols)
		var turn workers.Turn
		for done := 0; done < at.cols; done += s.stride {
			turn.Step()
			if err := s.call.Err(); err != nil {
				return err
			}
			s.proceed(w, dst.from(0, done), src.from(0, done), carry, at.rows, min(s.stride, at.cols-done))
		}
		s.advance(&at)
	}
	return nil
}

var one int64 = 1

// begin sets the two rows of carry to what comes before a segment.
func (s *scanner) begin(carry, src block, lines, segment int) {
	clear(unsafe.Slice((*byte)(carry.data), 2*lines*carry.dtype.Size()))
	switch {
	case segment > 0:
		s.engine.copyBlock(carry, block{s.data[scanStartsFrom], carry.dtype, lines, 1}.from(segment-1, 0), 1, lines)
	case s.isExtreme():
		s.engine.copyBlock(carry, src.transposed(), 1, lines)
	case s.op == api.Prod:
		s.engine.copyBlock(carry, block{unsafe.Pointer(&one), api.I64, 0, 0}, 1, lines)
	}
}

// proceed takes each of the rows through cols more elements.
func (s *scanner) proceed(w *workspace, dst, src, carry block, rows, cols int) {
	if s.across {
		dst, src, rows, cols = dst.transposed(), src.transposed(), cols, rows
	}
	in, out := src, dst
	if s.stageIn {
		in = w.left.matrix(carry.dtype, rows, cols)
		s.engine.copyBlock(in, src, rows, cols)
	}
	if s.stageOut {
		out = w.left.matrix(carry.dtype, rows, cols)
	}
	s.kernel(out.data, in.data, rows, cols, out.row, in.row, carry.data, carry.from(1, 0).data)
	if s.stageOut {
		s.engine.copyBlock(dst, out, rows, cols)
	}
}
