package engine

import (
	"sync"

	"github.com/kiln/kiln/api"
)

const (
	// poolTileBytes is what a stage makes at a time, so that the next finds it in the first-level cache.
	poolTileBytes = nearBytes / 2
	// poolLanes is the rows that a turned tile needs to fill the widest register.
	poolLanes = 16
)

// poolMethod is how a stage puts its work into vectors.
type poolMethod uint8

const (
	// poolAcross folds whole rows: the axes inside its own are the lanes.
	poolAcross poolMethod = iota
	// poolAlong is for the innermost axis: neighbouring windows are the lanes.
	poolAlong
	// poolTurned is for an innermost axis that poolAlong cannot take. It
	// transposes a tile, so that the axes outside its own are the lanes.
	poolTurned
)

// poolStage pools one axis: it takes [groups, size, inner] to [groups, count, inner].
type poolStage struct {
	windows            poolWindows
	size, count, inner int
	// taps is at least the length of any span.
	taps      int
	indexStep int
	method    poolMethod
	// spans has one entry for each of count, unless the method is poolAlong.
	spans []api.Span
	// A tile has at most this many groups, and results of each.
	tileGroups, tileCount int
}

// pooler runs a pooling as a chain of stages, from the outermost axis in memory
// to the innermost, since maxima and means over a box can be taken an axis at a
// time. Each tile goes through the whole chain before the next begins.
type pooler struct {
	engine *engine
	// dtype is that of the arithmetic.
	dtype    api.DType
	mean     bool
	dst, src poolBlock
	stages   [api.MaxSpatial]poolStage
	depth    int
	// groups is those of the first stage, whose tiles the threads share.
	groups   int
	runTiles func(first, last int) error
}

var poolers = sync.Pool{New: func() any {
	p := new(pooler)
	p.runTiles = p.run
	return p
}}

// addStage appends a stage from size rows of inner elements to count of them.
func (p *pooler) addStage(windows poolWindows, size, count, inner int) *poolStage {
	if p.depth > 0 {
		p.stages[p.depth-1].passOn()
	}
	s := &p.stages[p.depth]
	*s = poolStage{windows: windows, size: size, count: count, inner: inner, taps: windows.longest(), spans: s.spans[:0]}
	if inner == 1 {
		s.method = poolTurned
	}
	p.depth++
	return s
}

// passOn gives a stage the one method that another can follow. It may have had
// another if every axis inside its own has size 1.
func (s *poolStage) passOn() {
	if s.method == poolAlong {
		s.spans = s.windows.appendSpans(s.spans)
	}
	s.method = poolAcross
}

// addForward appends the stage that folds each window.
func (p *pooler) addForward(w poolWindows, inner, indexStep int) {
	s := p.addStage(w, w.In, w.Out, inner)
	s.indexStep = indexStep
	if inner == 1 && !p.searches() && !w.uneven && w.Stride <= api.MaxWays && w.Span(1) <= min(maxWindowLength, 2*w.In) {
		s.method = poolAlong
		return
	}
	s.spans = w.appendSpans(s.spans)
}

// addBackward appends the stage that adds up, for each element, the windows that hold it.
func (p *pooler) addBackward(w poolWindows, inner int, scale float64) {
	s := p.addStage(w, w.Out, w.In, inner)
	s.spans = w.appendCovers(s.spans, scale)
	for i := range s.spans {
		s.taps = max(s.taps, s.spans[i].Count)
	}
}

func (p *pooler) searches() bool { return p.dst.indices.data != nil }

// launch runs the stages on a source of the given number of elements.
func (p *pooler) launch(c *api.Call, elements int) error {
	p.sizeTiles()
	first := &p.stages[0]
	p.groups = elements / (first.size * first.inner)
	groups, counts := first.tiles(p.groups)
	tiles, work := groups.parts*counts.parts, float64(elements)
	for i := range p.depth {
		s := &p.stages[i]
		work *= max(float64(s.count)*float64(s.taps)/float64(2*s.size), 1)
	}
	if tasks := int(min(work/lightGrain, float64(tiles))); tasks > 1 {
		return inRanges(c, tiles, tiles/tasks, p.runTiles)
	}
	return p.run(0, tiles)
}

func (p *pooler) sizeTiles() {
	room := poolTileBytes / p.dtype.Size()
	if p.searches() {
		room /= 2
	}
	for i := range p.depth {
		s := &p.stages[i]
		rows, fewest := room/s.inner, 1
		switch {
		case s.method != poolAcross:
			// These hold their source in a buffer.
			rows = room / ((s.size-1)/s.count + 1)
			if s.method == poolTurned {
				s.tileCount = min(max(rows/poolLanes, 1), s.count)
				s.tileGroups = max(rows/s.tileCount/poolLanes, 1) * poolLanes
				continue
			}
		case i+1 < p.depth && p.stages[i+1].method == poolTurned && s.inner <= room:
			fewest = 2 * poolLanes
		}
		rows = max(rows, fewest)
		s.tileCount, s.tileGroups = min(rows, s.count), max(rows/s.count, 1)
	}
}

// tiles cuts the groups, and the results of each.
func (s *poolStage) tiles(groups int) (_, counts partition) {
	return partsOfAtMost(groups, s.tileGroups), partsOfAtMost(s.count, s.tileCount)
}

func (p *pooler) release() {
	p.engine, p.dst, p.src, p.depth = nil, poolBlock{}, poolBlock{}, 0
	poolers.Put(p)
}
