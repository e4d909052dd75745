package engine

import (
	"cmp"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

var argMaxes = [api.NumDTypes]func(*engine, *api.Call) error{
	api.F64: argMax[float64], api.F32: argMax[float32],
	api.I64: argMax[int64], api.I32: argMax[int32], api.I16: argMax[int16], api.I8: argMax[int8],
	api.U64: argMax[uint64], api.U32: argMax[uint32], api.U16: argMax[uint16], api.U8: argMax[uint8],
}

func init() {
	drivers[api.ArgMax] = func(e *engine, c *api.Call) error { return argMaxes[c.DType().Compute()](e, c) }
}

func argMax[T cmp.Ordered](e *engine, c *api.Call) error {
	if c.Out[0].Len() == 1 {
		return argMaxOfAll[T](e, c)
	}
	w := newWorkspace()
	defer w.release()
	x, dst, dim := &c.In[0], withReducedAxes(c, w), c.Attrs.Int(api.AttrDim)
	size, step := x.Shape[dim], x.Strides[dim]

	// Each element of a tile is the start of a line to search.
	var t tiling
	t.setShape(dst.Shape)
	t.bind(reducedTo, &dst)
	t.bind(reducedFrom, x)
	t.follow(reducedFrom)
	t.pad(2)
	lines := max(heavyGrain/size, 1)
	t.cut(1, lines, lines)
	return inRanges(c, t.tiles, t.tilesPerTask(lines), func(first, last int) error {
		search := newSearch[T](e)
		defer search.buffer.Release()
		var at tileCursor
		t.seek(&at, first)
		for range last - first {
			out, starts := t.tileOf(&at, reducedTo), t.tileOf(&at, reducedFrom)
			for r := range at.rows {
				for col := range at.cols {
					search.seen = 0
					search.scan(block{starts.from(r, col).data, x.DType, 0, step}, 1, size)
					*(*int64)(out.from(r, col).data) = int64(search.index)
				}
			}
			t.advance(&at)
		}
		return nil
	})
}

// argMaxOfAll searches ranges of the elements, in row-major order, and then their winners.
func argMaxOfAll[T cmp.Ordered](e *engine, c *api.Call) error {
	var t tiling
	t.setShape(c.In[0].Shape)
	t.bind(reducedFrom, &c.In[0])
	t.merge()
	t.pad(2)
	t.cut(1, stageElements, stageElements)
	length := t.tilesPerTask(heavyGrain)
	searches := make([]search[T], (t.tiles-1)/length+1)
	err := inRanges(c, t.tiles, length, func(first, last int) error {
		search := newSearch[T](e)
		defer search.buffer.Release()
		var at tileCursor
		t.seek(&at, first)
		for range last - first {
			search.scan(t.tileOf(&at, reducedFrom), at.rows, at.cols)
			t.advance(&at)
		}
		searches[first/length] = search
		return nil
	})
	best := searches[0]
	for _, s := range searches[1:] {
		if beats(s.value, best.value) {
			best.value, best.index = s.value, best.seen+s.index
		}
		best.seen += s.seen
	}
	*(*int64)(c.Out[0].Pointer()) = int64(best.index)
	return err
}

// search finds the first greatest of the elements that it is shown.
type search[T cmp.Ordered] struct {
	engine      *engine
	buffer      *bufpool.Buffer
	value       T
	index, seen int
}

func newSearch[T cmp.Ordered](e *engine) search[T] {
	return search[T]{engine: e, buffer: bufpool.Get(stageElements * int(unsafe.Sizeof(*new(T))))}
}

// scan looks at one row of any length, or at several that fit the buffer together.
func (s *search[T]) scan(src block, rows, cols int) {
	for start := 0; start < cols; start += stageElements {
		part, width := src.from(0, start), min(cols-start, stageElements)
		if d := src.dtype.Compute(); d != src.dtype || !part.isDense(rows, width) {
			staged := block{bufferStart(s.buffer), d, width, 1}
			s.engine.copyBlock(staged, part, rows, width)
			part = staged
		}
		values := unsafe.Slice((*T)(part.data), rows*width)
		if i := firstGreatest(values); s.seen == 0 || beats(values[i], s.value) {
			s.value, s.index = values[i], s.seen+i
		}
		s.seen += len(values)
	}
}

func firstGreatest[T cmp.Ordered](values []T) (index int) {
	best := values[0]
	for i, x := range values {
		if beats(x, best) {
			best, index = x, i
		}
	}
	return index
}

// beats reports whether x is greater than best, with NaN above every number.
func beats[T cmp.Ordered](x, best T) bool { return (x > best || x != x) && best == best }
