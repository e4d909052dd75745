package engine

import (
	"sync"

	"github.com/kiln/kiln/api"
)

const (
	// resampleRowElements bounds a tile's rows, so that the few which an output
	// row adds up stay in the first-level cache.
	resampleRowElements = 2048
	// resampleTileElements is a few microseconds of resampling.
	resampleTileElements = 1 << 15
	// maxSharedShrink is the most by which rows shrink in the pass that resamples
	// their columns. Beyond it a single row of a tile would be too much work.
	maxSharedShrink = 64
)

// resampledAxis has no table if it is left as it is.
type resampledAxis struct {
	from, to int
	table    *axisTable
}

func unchangedAxis(size int) resampledAxis { return resampledAxis{from: size, to: size} }

// reach returns the inputs that a range of outputs reads.
func (a *resampledAxis) reach(outputs positions) (inputs positions) {
	if a.table == nil {
		return outputs
	}
	inputs.first, inputs.count = a.table.reach(outputs.first, outputs.count)
	return inputs
}

// shrink is how many inputs there are to an output, or at least 1.
func (a *resampledAxis) shrink() int { return (a.from-1)/a.to + 1 }

// positions is a range along an axis.
type positions struct{ first, count int }

// resamplePass resamples dense [planes, down, across, channels] memory, tile by
// tile, so that what lies between its two axes never leaves the cache.
type resamplePass struct {
	*engine
	dtype        api.DType
	down, across resampledAxis
	channels     int
	// copies is how many times each row is written. Above 1, down is unchanged.
	copies int
	// streams says that the result would only push other data out of the caches.
	streams bool

	dst, src block
	// srcLen is the number of elements of src.
	srcLen int
	// A tile has height by width outputs, and a plane has bands by strips tiles.
	height, width, bands, strips int
	tasks                        partition
}

// resampleJob keeps a pass and its task where running it allocates nothing.
type resampleJob struct {
	resamplePass
	task func(int)
}

var resampleJobs = sync.Pool{New: func() any {
	j := new(resampleJob)
	j.task = j.runTask
	return j
}}

func (p *resamplePass) run(c *api.Call, dst, src *api.View) error {
	p.dst = block{dst.Pointer(), dst.DType, p.copies * p.across.to * p.channels, 1}
	p.streams = p.kernels.Stream != nil && dst.DType == p.dtype && dst.Len()*p.dtype.Size() >= lastCacheBytes()
	p.src, p.srcLen = block{src.Pointer(), src.DType, p.across.from * p.channels, 1}, src.Len()
	p.cutTiles()
	j := resampleJobs.Get().(*resampleJob)
	j.resamplePass = *p
	err := c.Parallel(p.tasks.parts, j.task)
	j.resamplePass = resamplePass{}
	resampleJobs.Put(j)
	return err
}

// writesCopies reports whether rows that only repeat are best each made from the
// input. That saves a step but writes out of order, which long rows of few channels do not repay.
func (p *resamplePass) writesCopies() bool {
	const maxCopies, manyChannels, longRow = 4, 16, 64
	return !p.picks() && p.down.table.repeats && p.down.to/p.down.from <= maxCopies &&
		(p.channels >= manyChannels || p.across.to*p.channels < longRow)
}

// picks reports whether both axes only copy, the rows do not get fewer, and one permutation makes each vector of the result.
func (p *resamplePass) picks() bool {
	if p.down.table == nil || p.across.table == nil || p.down.from > p.down.to {
		return false
	}
	lanes := &p.across.table.lanes
	return p.across.table.picks && len(lanes.index) == len(lanes.starts)-1 && p.kernels.BlendLanes[p.dtype].Pick != nil
}

func (p *resamplePass) cutTiles() {
	// Tiles start at whole groups of lanes, and have rows enough to share a step's table.
	const widthStep, minHeight = 16, 8
	perColumn := p.channels * p.across.shrink()
	p.width = max(resampleRowElements/perColumn/((p.down.shrink()-1)/maxSharedShrink+1), 1)
	p.width = partsOfAtMost(p.across.to, p.width).largest()
	if p.channels < widthStep && (p.across.table == nil || p.across.table.lanes.index != nil) {
		p.width = (p.width + widthStep - 1) / widthStep * widthStep
	}
	perRow := min(p.width, p.across.to) * perColumn * p.down.shrink() * p.copies
	p.height = max(resampleTileElements/perRow, min(minHeight, minHeight*resampleTileElements/perRow), 1)
	p.height = partsOfAtMost(p.down.to, p.height).largest()
	p.bands, p.strips = (p.down.to-1)/p.height+1, (p.across.to-1)/p.width+1
	planes := p.srcLen / (p.down.from * p.src.row)
	p.tasks = partsOfAtMost(planes*p.bands*p.strips, max(resampleTileElements/(perRow*p.height), 1))
}

// resampleTile is a part of a plane's result, and the part of its input that it reads.
type resampleTile struct{ rows, cols, srcRows, srcCols positions }

func (p *resamplePass) runTask(task int) {
	w := newWorkspace()
	var t resampleTile
	first, count := p.tasks.part(task)
	for i := first; i < first+count; i++ {
		row, col := i/p.strips%p.bands*p.height, i%p.strips*p.width
		if i == first || row != t.rows.first {
			t.rows = positions{row, min(p.height, p.down.to-row)}
			t.srcRows = p.down.reach(t.rows)
		}
		if i == first || col != t.cols.first {
			t.cols = positions{col, min(p.width, p.across.to-col)}
			t.srcCols = p.across.reach(t.cols)
		}
		p.runTile(w, i/(p.strips*p.bands), &t)
	}
	if p.streams {
		p.kernels.Fence()
	}
	w.release()
}

// runTile blends along the rows, which costs more, where there are fewer of them.
func (p *resamplePass) runTile(w *workspace, plane int, t *resampleTile) {
	srcCols, cols := t.srcCols.count*p.channels, t.cols.count*p.channels
	start := (plane*p.down.from+t.srcRows.first)*p.src.row + t.srcCols.first*p.channels
	src, dst := p.src.shifted(start), p.dst.from(plane*p.down.to+t.rows.first, t.cols.first*p.channels)
	downFirst := p.across.table == nil || p.down.from > p.down.to
	overruns := !downFirst && start+(t.srcRows.count-1)*src.row+srcCols+p.kernels.BlendLanes[p.dtype].Lanes > p.srcLen
	if src.dtype != p.dtype || overruns {
		staged := p.buffer(&w.left, t.srcRows.count, srcCols)
		p.copyBlock(staged, src, t.srcRows.count, srcCols)
		src = staged
	}
	out := dst
	if dst.dtype != p.dtype || p.streams {
		out = p.buffer(&w.right, t.rows.count, cols)
	}
	switch {
	case p.across.table == nil:
		p.blendDown(out, src, t, cols)
	case p.down.table == nil:
		p.blendAcross(w, out, src, t, t.rows.count)
	case p.picks():
		blender, lanes := &p.kernels.BlendLanes[p.dtype], &p.across.table.lanes
		step := t.cols.first * p.channels / blender.Lanes
		blender.Pick(out.data, src.data, t.rows.count, cols, out.row, src.row, addressOf(p.down.table.index[t.rows.first:]),
			addressOf(lanes.index[step:]), addressOf(lanes.weight(int64(step))), t.srcRows.first*src.row+t.srcCols.first*p.channels)
	case downFirst:
		between := p.buffer(&w.scores, t.rows.count, srcCols)
		p.blendDown(between, src, t, srcCols)
		p.blendAcross(w, out, between, t, t.rows.count)
	default:
		between := p.buffer(&w.scores, t.srcRows.count, cols)
		p.blendAcross(w, between, src, t, t.srcRows.count)
		p.blendDown(out, between, t, cols)
	}
	for i := range p.copies {
		switch to := dst.shifted(i * p.across.to * p.channels); {
		case p.streams:
			p.streamBlock(to, out, t.rows.count, cols)
		case out != dst:
			p.copyBlock(to, out, t.rows.count, cols)
		case i > 0:
			p.blendAcross(w, to, src, t, t.rows.count)
		}
	}
}

// buffer has rows that start cache lines, and room for a window of lanes to run past the last.
func (p *resamplePass) buffer(a *area, rows, cols int) block {
	line := max(lineBytes/p.dtype.Size(), p.kernels.BlendLanes[p.dtype].Lanes)
	return a.matrix(p.dtype, rows+1, (cols+line-1)/line*line)
}

func (p *resamplePass) blendDown(dst, src block, t *resampleTile, cols int) {
	p.down.table.run(p.kernels.BlendRows[p.dtype], dst, src, t.rows.count, cols, t.rows.first, t.srcRows.first)
}

func (p *resamplePass) blendAcross(w *workspace, dst, src block, t *resampleTile, rows int) {
	table, blendRows := p.across.table, p.kernels.BlendRows[p.dtype]
	switch blender := &p.kernels.BlendLanes[p.dtype]; {
	case table.lanes.index != nil:
		table.lanes.run(blender.Run, dst, src, rows, t.cols.count*p.channels, t.cols.first*p.channels/blender.Lanes, t.srcCols.first*p.channels)
	case p.channels == 1 && rows > 1:
		from, to := w.sums.matrix(p.dtype, t.srcCols.count, rows), w.vector.matrix(p.dtype, t.cols.count, rows)
		p.copyBlock(from, src.transposed(), t.srcCols.count, rows)
		table.run(blendRows, to, from, t.cols.count, rows, t.cols.first, t.srcCols.first)
		p.copyBlock(dst, to.transposed(), rows, t.cols.count)
	default:
		for r := range rows {
			from, to := src.from(r, 0), dst.from(r, 0)
			from.row, to.row = p.channels, p.channels
			table.run(blendRows, to, from, t.cols.count, p.channels, t.cols.first, t.srcCols.first)
		}
	}
}
