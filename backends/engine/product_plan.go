package engine

import "runtime"

const (
	// maxDepth bounds a block of the depth. It keeps a strip of a in the
	// first-level cache and a running sum short, and is the same on every machine.
	maxDepth = 512
	// streamDepth is the depth of a block of a large b that is read only once. The
	// processor's prefetcher can follow this many rows at a time.
	streamDepth = 32
	// maxStreamDepth is that depth where strips fetch the next block themselves.
	maxStreamDepth = 128
	// packBand is the rows of a row-major b that are packed side by side.
	packBand = 16
	// dotBytes bounds the length of a dot product. The first-level cache then holds
	// a strip of a, the columns of b in use and those being fetched.
	dotBytes = 4 << 10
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
	// direct says that a tile is a whole matrix, which the kernels take as it is.
	direct bool
	// depths counts in the method's grains.
	rows, panels, depths partition
	// tasks groups the tiles of all matrices.
	tasks partition
	// compactA copies groups of a's rows. packB copies blocks of a strided b.
	compactA, packB bool
	// sumsApart keeps a tile's sums in the workspace until they are whole.
	sumsApart bool
	// fetchesAhead says that b is likely to be far away, and lies as it will be read.
	fetchesAhead bool
}

// isNear reports whether a matrix stays in the first-level cache at any strides.
func (p *product) isNear(rows, cols int) bool {
	return int64(rows)*int64(cols) <= int64(nearBytes/p.dtype.Size())
}

func (p *product) plan() {
	if p.direct {
		p.rows, p.panels, p.depths = partition{p.m, 1}, partition{1, 1}, partition{p.k, 1}
		return
	}
	panel, height, size := p.kernels.Panel, len(p.strips), p.dtype.Size()
	p.compactA = p.a.dtype != p.dtype || p.a.col != 1 && (p.form == byDots || p.n > panel && !p.isNear(p.m, p.k))

	depth, streams, large := maxDepth, false, p.n > panel && !p.isNear(p.k, p.n)
	switch {
	case p.form == byDots && p.m == 1:
		depth = nearBytes / size
	case p.form == byDots:
		depth = dotBytes / size
	case p.b == &p.strided:
		plain := p.strided.isPlain(p.factor, p.n)
		// The bound on k keeps the running sum short.
		streams = p.form == byPanels && plain && large && p.m <= maxStreamStrips*height && p.k <= maxDepth*streamDepth
		p.packB = !plain || p.form == byPanels && large && !streams && p.m > height
		if streams {
			depth = min((p.m+height-1)/height*streamDepth, maxStreamDepth)
		}
	}
	p.depths = partsOfAtMost((p.k-1)/p.grain()+1, depth/p.grain())
	packed, _ := p.b.(*packedWeight)
	p.fetchesAhead = (streams || packed != nil && p.form == byPanels && packed.stack.dtype == p.factor && large) && p.m > height

	// A stream rewrites its sums all the time. Within c, one core's prefetcher
	// would keep taking the lines of the next tile away from another core.
	p.sumsApart = streams || p.c.dtype != p.dtype
	p.rows = partsOfAtMost(p.m, maxTileRows)
	p.panels = partition{1, 1}
	if p.n > panel {
		cols := min(blockBytes()/(p.depths.largest()*p.grain()*size), maxTileCols)
		if p.fetchesAhead && !streams {
			cols /= 2
		}
		if p.sumsApart {
			cols = min(cols, max(nearBytes/size/p.m, narrowCols))
		}
		p.panels = partsOfAtMost((p.n-1)/panel+1, max(cols/panel, 1))
	}
}

// depthBlock returns the start and size of block i of the depth.
func (p *product) depthBlock(i int) (k, depth int) {
	first, grains := p.depths.part(i)
	k = first * p.grain()
	return k, min(grains*p.grain(), p.k-k)
}

// share cuts the tiles further, so that each thread has the same work, and groups
// them into tasks. No cut of rows or columns changes a result.
func (p *product) share() {
	work := float64(p.batch.count()) * (float64(p.m+fetchRows)*float64(max(p.n, p.kernels.Panel))*float64(p.k) + tileWork)
	if work < 2*taskWork {
		p.tasks = partition{p.tiles(), 1}
		return
	}
	threads := runtime.GOMAXPROCS(0)
	if p.call.Threads > 0 {
		threads = min(threads, p.call.Threads)
	}
	worthwhile := int(min(work/taskWork, 1<<30))
	if enough := min(threads*tasksPerThread, worthwhile); p.tiles() < enough && !p.direct {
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
	matrices, panel, height := p.batch.count(), p.kernels.Panel, len(p.strips)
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
