package engine

import "runtime"

const (
	// maxDepth bounds a block of the depth. It keeps a strip of a in the
	// first-level cache and a running sum short, and is the same on every machine.
	maxDepth = 512
	// streamDepth is the depth of a block of a large b that is read only once. The
	// processor's prefetcher can follow this many rows at a time.
	streamDepth = 16
	// maxTileRows is enough rows to make packing b a percent or two of a tile.
	maxTileRows = 512
	// maxTileCols keeps a strip of results in the first-level cache.
	maxTileCols = 1024
	// maxWideCols does the same for the 32-bit sums of a 16-bit tile and the second level.
	maxWideCols = 256

	// taskWork is the multiply-adds that are worth a task: a few microseconds.
	taskWork = 1 << 17
	// fetchRows is the rows whose arithmetic takes as long as fetching b does.
	fetchRows = 4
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
}

func (p *product) plan() {
	panel, height, size := p.kernels.Panel, len(p.kernels.Strips), p.dtype.Size()
	// A small matrix stays in the first-level cache at any strides.
	small := func(rows, cols int) bool { return rows <= nearBytes && cols <= nearBytes && rows*cols <= nearBytes/size }
	p.compactA = p.a.dtype != p.dtype || p.a.col != 1 && p.n > panel && !small(p.m, p.k)

	depth := maxDepth
	if p.b == &p.strided {
		plain, smallB := p.strided.isPlain(p.dtype, p.n), small(p.k, p.n)
		p.packB = !plain || !smallB && p.n > panel && p.m > height
		if !p.packB && !smallB && p.n > panel && p.k <= maxDepth*maxDepth/streamDepth {
			depth = streamDepth
		}
	}
	p.depths = partsOfAtMost(p.k, depth)
	p.rows = partsOfAtMost(p.m, maxTileRows)
	p.panels = partition{1, 1}
	if p.n > panel {
		cols := min(blockBytes()/(p.depths.largest()*size), maxTileCols)
		if p.c.dtype != p.dtype {
			cols = min(cols, maxWideCols)
		}
		p.panels = partsOfAtMost((p.n-1)/panel+1, max(cols/panel, 1))
	}
	p.share()
}

// share cuts the tiles further until each thread has the same number. No cut of
// rows or columns changes a result.
func (p *product) share() {
	matrices := p.batch.count()
	tiles := func() int { return matrices * p.rows.parts * p.panels.parts }
	work := float64(matrices) * (float64(p.m+fetchRows)*float64(max(p.n, p.kernels.Panel))*float64(p.k) + tileWork)
	if work < 2*taskWork {
		p.tasks = partition{tiles(), 1}
		return
	}
	threads := runtime.GOMAXPROCS(0)
	if p.call.Threads > 0 {
		threads = min(threads, p.call.Threads)
	}
	worthwhile := int(min(work/taskWork, 1<<30))
	for tiles() < min(threads*tasksPerThread, worthwhile) && tiles()%threads != 0 {
		// Cutting columns fetches a again; cutting rows fetches b again and may pack it.
		rows, panels := p.rows.largest(), p.panels.largest()
		if panels > 1 && 2*panels*p.kernels.Panel >= rows {
			p.panels.parts++
		} else if rows > len(p.kernels.Strips) {
			p.rows.parts++
		} else {
			break
		}
	}
	// Many small tiles run in batches of some tens of microseconds.
	const batchesPerTask = 8
	p.tasks = partition{tiles(), min(tiles(), worthwhile, max(worthwhile/batchesPerTask, threads*tasksPerThread))}
}
