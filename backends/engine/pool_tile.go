package engine

import (
	"math"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// maxFoldElements is what a kernel reads in about 100 µs.
const maxFoldElements = 1 << 19

// poolBlock is values and, in a search, their indices, which are laid out alike.
type poolBlock struct{ values, indices block }

func (b poolBlock) shifted(elements int) poolBlock {
	return poolBlock{b.values.shifted(elements), b.indices.shifted(elements)}
}

// withRows returns the same memory as rows that are the given distance apart.
func (b poolBlock) withRows(stride int) poolBlock {
	b.values.row, b.indices.row = stride, stride
	return b
}

func (b poolBlock) transposed() poolBlock {
	return poolBlock{b.values.transposed(), b.indices.transposed()}
}

// poolArea is memory for a poolBlock.
type poolArea struct{ values, indices area }

// poolWorker is a pooler on one thread, with its memory.
type poolWorker struct {
	*pooler
	// made holds each stage's results.
	made           [api.MaxSpatial]poolArea
	staged         poolArea
	padded, scales area
	neutral        area
}

var poolWorkers = sync.Pool{New: func() any { return new(poolWorker) }}

// poolTile is count results from first on, of some groups. src starts at the
// first of those groups, and dst at their first result.
type poolTile struct {
	dst, src             poolBlock
	groups, first, count int
}

// run does the first stage's tiles from first up to last.
func (p *pooler) run(first, last int) error {
	w := poolWorkers.Get().(*poolWorker)
	w.pooler = p
	groups, counts := p.stages[0].tiles(p.groups)
	for i := first; i < last; i++ {
		w.runTile(0, p.tile(0, p.dst, p.src, groups, counts, i))
	}
	w.pooler = nil
	poolWorkers.Put(w)
	return nil
}

// tile returns tile i of a stage.
func (p *pooler) tile(level int, dst, src poolBlock, groups, counts partition, i int) (t poolTile) {
	s := &p.stages[level]
	group, groupCount := groups.part(i / counts.parts)
	t.first, t.count = counts.part(i % counts.parts)
	t.groups, t.src = groupCount, src.shifted(group*s.size*s.inner)
	t.dst = dst.shifted((group*s.count + t.first) * p.finalInner(level))
	return t
}

// finalInner is what the later stages leave of a stage's inner elements.
func (p *pooler) finalInner(level int) int {
	inner := p.stages[level].inner
	for i := level + 1; i < p.depth; i++ {
		inner = inner / p.stages[i].size * p.stages[i].count
	}
	return inner
}

// runTile takes a tile through a stage and all that follow.
func (w *poolWorker) runTile(level int, t poolTile) {
	s := &w.stages[level]
	rows := t.groups * t.count
	switch {
	case s.method == poolTurned:
		w.foldTurned(s, &w.made[level], t)
	case s.method == poolAlong:
		w.slide(s, t.dst.values, t.groups, t.first, t.count, func(inside block, from, cols int) {
			w.engine.copyBlock(inside, t.src.withRows(s.size).values.shifted(from), t.groups, cols)
		})
	case level+1 == w.depth && t.dst.values.dtype == w.dtype && !w.searches():
		w.foldGroups(s, t.dst.withRows(s.inner), t)
	case level+1 < w.depth && w.stages[level+1].slidesWhole(s.inner):
		next := &w.stages[level+1]
		w.slide(next, t.dst.values, rows, 0, next.count, func(inside block, _, _ int) { w.foldGroups(s, poolBlock{values: inside}, t) })
	default:
		made := w.buffer(&w.made[level], w.searches(), rows, s.inner)
		w.foldGroups(s, made, t)
		if level+1 == w.depth {
			w.copyPooled(t.dst.withRows(s.inner), made, rows, s.inner)
			return
		}
		next := &w.stages[level+1]
		groups, counts := next.tiles(rows * s.inner / (next.size * next.inner))
		for i := range groups.parts * counts.parts {
			w.runTile(level+1, w.tile(level+1, t.dst, made, groups, counts, i))
		}
	}
}

// slidesWhole reports whether the stage before may write its rows straight into this one's padded buffer.
func (s *poolStage) slidesWhole(cols int) bool {
	return s.method == poolAlong && s.size == cols && s.tileCount == s.count
}

func (w *poolWorker) buffer(a *poolArea, indexed bool, rows, cols int) (b poolBlock) {
	b.values = a.values.matrix(w.dtype, rows, cols)
	if indexed {
		b.indices = a.indices.matrix(searchIndexOf(w.dtype), rows, cols)
	}
	return b
}

func searchIndexOf(dtype api.DType) api.DType {
	if dtype == api.F32 {
		return api.I32
	}
	return api.I64
}

func (w *poolWorker) copyPooled(dst, src poolBlock, rows, cols int) {
	w.engine.copyBlock(dst.values, src.values, rows, cols)
	if src.indices.data != nil {
		w.engine.copyBlock(dst.indices, src.indices, rows, cols)
	}
}

func (w *poolWorker) kernels() *api.WindowKernels {
	if w.mean {
		return &w.engine.kernels.Pool[w.dtype].Mean
	}
	return &w.engine.kernels.Pool[w.dtype].Max
}

// reach returns the rows that some spans take, or if they take none, any one.
func (s *poolStage) reach(spans []api.Span) (first, count int) {
	first, end := s.size-1, 0
	for i := range spans {
		first, end = min(first, spans[i].First), max(end, spans[i].First+(spans[i].Count-1)*s.windows.Dilation+1)
	}
	return first, max(end-first, 1)
}

// foldGroups is the method poolAcross. It writes a row of dst for each result of each group.
func (w *poolWorker) foldGroups(s *poolStage, dst poolBlock, t poolTile) {
	spans, src, origin, groupStride := s.spans[t.first:][:t.count], t.src, 0, s.size*s.inner
	if src.values.dtype != w.dtype {
		var rows int
		origin, rows = s.reach(spans)
		wide := w.buffer(&w.staged, false, t.groups, rows*s.inner)
		w.copyPooled(wide, src.withRows(groupStride).shifted(origin*s.inner), t.groups, rows*s.inner)
		src, groupStride = wide, rows*s.inner
	}
	src = src.withRows(s.inner)
	width := max(maxFoldElements/(t.count*s.taps), poolLanes)
	for group := range t.groups {
		for col := 0; col < s.inner; col += width {
			w.fold(s, &dst, &src, group*t.count*dst.values.row+col, group*groupStride+col, spans, origin, min(width, s.inner-col))
		}
	}
}

// fold calls a kernel on the parts of dst and src that start at the given elements.
func (w *poolWorker) fold(s *poolStage, dst, src *poolBlock, to, from int, spans []api.Span, origin, cols int) {
	y, x, table := &dst.values, &src.values, unsafe.Pointer(&spans[0])
	if !w.searches() {
		w.kernels().Across(y.element(to), x.element(from), len(spans), cols, y.row, x.row, table, origin, s.windows.Dilation)
		return
	}
	w.engine.kernels.Pool[w.dtype].Search(y.element(to), x.element(from), len(spans), cols, y.row, x.row, table, origin, s.windows.Dilation,
		dst.indices.element(to), src.indices.shifted(from).data, s.indexStep)
}

// foldTurned is the method poolTurned.
func (w *poolWorker) foldTurned(s *poolStage, results *poolArea, t poolTile) {
	spans := s.spans[t.first:][:t.count]
	origin, rows := s.reach(spans)
	turned := w.buffer(&w.staged, t.src.indices.data != nil, rows, t.groups)
	w.copyPooled(turned, t.src.withRows(s.size).shifted(origin).transposed(), rows, t.groups)
	made := w.buffer(results, w.searches(), t.count, t.groups)
	w.fold(s, &made, &turned, 0, 0, spans, origin, t.groups)
	w.copyPooled(t.dst.withRows(s.count), made.transposed(), t.groups, t.count)
}

// slide is the method poolAlong, for count results from first on of each row.
// fill writes cols elements of each row's source, from the given one on, inside their padding.
func (w *poolWorker) slide(s *poolStage, dst block, rows, first, count int, fill func(inside block, from, cols int)) {
	g := &s.windows
	start := first*g.Stride - g.Padding
	end := start + g.Span(count)
	from, to := max(start, 0), min(end, s.size)
	if count == s.count {
		to = s.size
	}
	// The rows' insides start at the same place in a cache line.
	line := lineBytes / w.dtype.Size()
	pitch, lead := (max(end, to)-start+line-1)&-line, (start-from)&(line-1)
	padded := w.padded.matrix(w.dtype, 1, lead+rows*pitch+api.AlongSlack).shifted(lead)
	padded.row = pitch
	if start < from || to < end {
		neutral := block{data: w.neutral.float(w.dtype, w.neutralValue()), dtype: w.dtype}
		w.engine.copyBlock(padded, neutral, rows, from-start)
		w.engine.copyBlock(padded.shifted(to-start), neutral, rows, max(end-to, 0))
	}
	fill(padded.shifted(from-start), from, to-from)

	dst.row = s.count
	made := dst
	if dst.dtype != w.dtype {
		made = w.made[w.depth-1].values.matrix(w.dtype, rows, count)
	}
	w.kernels().Along[g.Stride](made.data, padded.data, rows, count, made.row, pitch, w.scalesOf(g, first, count), g.Kernel, g.Dilation)
	if made != dst {
		w.engine.copyBlock(dst, made, rows, count)
	}
}

func (p *pooler) neutralValue() float64 {
	if p.mean {
		return 0
	}
	return math.Inf(-1)
}

// scalesOf returns a mean's scale for count windows from first on.
func (w *poolWorker) scalesOf(g *poolWindows, first, count int) unsafe.Pointer {
	if !w.mean {
		return nil
	}
	scales, spread := w.scales.matrix(w.dtype, 1, count), w.engine.kernels.Cast[w.dtype][w.dtype]
	fill := func(at, n, divisor int) {
		spread(scales.element(at), w.neutral.float(w.dtype, 1/float64(divisor)), nil, nil, n, api.RepeatA)
	}
	fill(0, count, g.Kernel)
	// Only windows at either end can have another divisor.
	mend := func(at int) bool {
		_, _, divisor := g.window(first + at)
		if divisor != g.Kernel {
			fill(at, 1, divisor)
		}
		return divisor != g.Kernel
	}
	low, high := 0, count-1
	for low < count && mend(low) {
		low++
	}
	for high > low && mend(high) {
		high--
	}
	return scales.data
}
