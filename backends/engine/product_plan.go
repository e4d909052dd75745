package engine

import "runtime"

const (
	// maxDepth bounds a block of the depth. It keeps a strip of a in the
	// first-level cache and a running sum short, and is the same on every machine.
	maxDepth = 512
	// streamDepth is the depth of a block of a large b that is read only once. The
	// processor's prefetcher can follow this many rows at a time.
	streamDepth = 16
	// maxStreamStrips is the strips of a up to which packing b costs more than it saves.
	maxStreamStrips = 8
	// maxTileRows is enough rows to make packing b a percent or two of a tile.
	maxTileRows = 512
	// maxTileCols keeps a strip of results in the first-level cache.
	maxTileCols = 1024
	// narrowCols keeps a whole tile of sums in the second-level cache.
	narrowCols = 256

	// taskWork is the multiply-adds that are worth a task: a few microseconds.
	taskWork = 1 << 17
	// fetchRows is the rows whose arithmetic takes as long as fetching b from afar does.
	fetchRows = 12
	// tileWork is the cost of starting a tile, in multiply-adds.
	tileWork = 1 << 11
	// tasksPerThread lets threads that started late or run slowly even out.
	tasksPerThread = 8
)

// productPlan is how a product is cut up.
type productPlan struct {
	rows, panels, depths partition
	// tasks groups the tiles of all matrices.
	tasks partition
	// compactA copies groups of a's rows. packB copies blocks of a strided b.
	compactA, packB bool
	// sumsApart keeps a tile's sums in the workspace until they are whole.
	sumsApart bool
}

func (p *product) plan() {
	panel, height, size := p.kernels.Panel, len(p.kernels.Strips), p.dtype.Size()
	// A small matrix stays in the first-level cache at any strides.
	small := func(rows, cols int) bool { return int64(rows)*int64(cols) <= int64(nearBytes/size) }
	p.compactA = p.a.dtype != p.dtype || p.a.col != 1 && p.n > panel && !small(p.m, p.k)

	streams := false
	if p.b == &p.strided {
		plain, large := p.strided.isPlain(p.dtype, p.n), p.n > panel && !small(p.k, p.n)
		// The bound on k keeps the running sum short.
		streams = plain && large && p.m <= maxStreamStrips*height && p.k <= maxDepth*maxDepth/streamDepth
		p.packB = !plain || large && !streams && p.m > height
	}
	p.depths = partsOfAtMost(p.k, maxDepth)
	if streams {
		p.depths = partsOfAtMost(p.k, streamDepth)
	}
	// A stream rewrites its sums all the time. Within c, one core's prefetcher
	// would keep taking the lines of the next tile away from another core.
	p.sumsApart = streams || p.c.dtype != p.dtype
	p.rows = partsOfAtMost(p.m, maxTileRows)
	p.panels = partition{1, 1}
	if p.n > panel {
		cols := min(blockBytes()/(p.depths.largest()*size), maxTileCols)
		if p.sumsApart {
			cols = min(cols, max(nearBytes/size/p.m, narrowCols))
		}
		p.panels = partsOfAtMost((p.n-1)/panel+1, max(cols/panel, 1))
	}
}

// share cuts the tiles further, so that each thread has the same work, and groups
// them into tasks. Each sum has the given number of terms. No cut of rows or
// columns changes a result.
func (p *product) share(terms int) {
	work := float64(p.batch.count()) * (float64(p.m+fetchRows)*float64(max(p.n, p.kernels.Panel))*float64(terms) + tileWork)
	if work < 2*taskWork {
		p.tasks = partition{p.tiles(), 1}
		return
	}
	threads := runtime.GOMAXPROCS(0)
	if p.call.Threads > 0 {
		threads = min(threads, p.call.Threads)
	}
	worthwhile := int(min(work/taskWork, 1<<30))
	if enough := min(threads*tasksPerThread, worthwhile); p.tiles() < enough {
		p.balance(threads, enough)
	}
	// Many small tiles run in batches of some tens of microseconds.
	const batchesPerTask = 8
	p.tasks = partition{p.tiles(), min(p.tiles(), worthwhile, max(worthwhile/batchesPerTask, threads*tasksPerThread))}
}

func (p *product) tiles() int { return p.batch.count() * p.rows.parts * p.panels.parts }

// balance takes the quicker of two cuts. One keeps tiles near square, so that
// they fetch least, but panels are wide and may not share out evenly. The other
// gives each thread whole rows, which do.
func (p *product) balance(threads, enough int) {
	matrices, panel, height := p.batch.count(), p.kernels.Panel, len(p.kernels.Strips)
	wholeRows, wholePanels := p.rows, p.panels
	for matrices*wholeRows.parts%threads != 0 && matrices*wholeRows.parts < enough && wholeRows.largest() > height {
		wholeRows.parts++
	}
	for p.tiles() < enough && p.tiles()%threads != 0 {
		// Cutting columns fetches a again; cutting rows fetches b again and may pack it.
		rows, panels := p.rows.largest(), p.panels.largest()
		if panels > 1 && 2*panels*panel >= rows {
			p.panels.parts++
		} else if rows > height {
			p.rows.parts++
		} else {
			break
		}
	}
	duration := func(tiles, rows, cols int) int64 {
		return int64((tiles-1)/threads+1) * int64(rows+fetchRows) * int64(cols)
	}
	if duration(matrices*wholeRows.parts, wholeRows.largest(), p.n) < duration(p.tiles(), p.rows.largest(), min(p.panels.largest()*panel, p.n)) {
		p.rows, p.panels = wholeRows, wholePanels
	}
}
