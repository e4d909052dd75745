package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/internal/workers"
)

// winogradConv is a 3x3 convolution in f32 by Winograd's method. Each point of a
// transformed tile is one product, with a row for each tile of a batch.
type winogradConv struct {
	// batches cuts the tiles of all planes, each of which has rows by cols of them.
	batches, panels partition
	rows, cols      int
	// A tile has side by side outputs, and span by span points.
	side, span int
	kernels    *[api.WinogradStages]func(*api.Transform) bool
	// filters has a tap for each point.
	filters filters
	// spoiled says that a sum was Inf or NaN, which the transforms spread over a whole tile.
	spoiled atomic.Bool
}

// suitsWinograd takes the fewer of the input and output channels.
func suitsWinograd(window *api.Window, dtype api.DType, groups, channels int) bool {
	height, width := &window[heightAxis], &window[widthAxis]
	return dtype == api.F32 && groups == 1 && channels >= 16 && kernelOf(window) == point{1, 3, 3} &&
		max(height.Stride, height.Dilation, width.Stride, width.Dilation) == 1
}

// winogradForm returns the entry of [api.WinogradForms] that beats a direct convolution by most, if any does.
func (v *convolution) winogradForm() (best int, ok bool) {
	// Costs are in multiply-adds for each pair of channels, and those of a point are:
	const (
		fetchCost  = 6   // to fetch the filter from beyond the core's caches
		filterCost = 40  // to transform the filter, if it is not prepared
		tileCost   = 16. // to transform one channel of a tile
	)
	f, height, width := &v.filters, &v.window[heightAxis], &v.window[widthAxis]
	if !suitsWinograd(&v.window, v.dtype, v.groups, min(f.inputs, f.outputs)) {
		return 0, false
	}
	planes := float64(v.samples * v.window[depthAxis].Out)
	least := 9 * (planes*float64(height.Out*width.Out) + fetchCost)
	for i := range api.WinogradForms {
		side := len(api.WinogradForms[i][api.WinogradOutput])
		tiles := float64(((height.Out-1)/side + 1) * ((width.Out-1)/side + 1))
		cost := planes*tiles*(1+tileCost/float64(f.inputs)+tileCost/float64(f.outputs)) + 2*fetchCost
		if v.prepared == nil {
			cost += filterCost
		}
		if cost *= float64((side + 2) * (side + 2)); cost < least {
			best, ok, least = i, true, cost
		}
	}
	return best, ok
}

// runWinograd leaves to the direct path any result that is not finite.
func (v *convolution) runWinograd(form int) error {
	// A batch has enough tiles to pay for fetching the filters.
	const fewestTiles, mostTiles = 24, 64
	g, f := &v.winograd, &v.filters
	g.side, g.kernels = len(api.WinogradForms[form][api.WinogradOutput]), &v.engine.kernels.Winograd[form]
	g.span = g.side + 2
	if err := v.transformFilters(form); err != nil {
		return err
	}
	g.rows, g.cols = (v.window[heightAxis].Out-1)/g.side+1, (v.window[widthAxis].Out-1)/g.side+1
	tiles := v.samples * v.window[depthAxis].Out * g.rows * g.cols
	cached := blockBytes() / (g.span * g.span * (f.inputs + f.width()) * v.dtype.Size())
	g.batches = partition{tiles, max(tiles/min(max(cached, fewestTiles), mostTiles), 1)}
	if g.batches.parts > 1 {
		g.batches.parts += g.batches.parts % 2 // An even number shares out better.
	}
	g.panels = v.cutPanels(g.batches.parts, maxTileCols/f.width())
	err := v.parallel(g.batches.parts*g.panels.parts, v.work(), (*convolution).runWinogradBatches)
	if err == nil && g.spoiled.Load() {
		return v.runDirect()
	}
	return err
}

// transformFilters works once for a prepared weight, which keeps the result.
func (v *convolution) transformFilters(form int) error {
	g := &v.winograd
	g.filters = v.filters
	g.filters.kernel, g.filters.stack.dtype = point{1, g.span, g.span}, v.dtype
	if v.prepared == nil {
		v.transformed = bufpool.Get(g.filters.bytes())
		g.filters.stack.data = bufferStart(v.transformed)
	} else if kept := v.prepared.transformed[form].Load(); kept != nil {
		g.filters.stack.data = unsafe.Pointer(kept)
		return nil
	} else {
		g.filters.stack.data = unsafe.Pointer(&bufpool.Allocate(g.filters.bytes())[0])
	}
	err := v.parallel(g.filters.panelCount(), float64(g.filters.bytes())*moveWork, (*convolution).transformPanels)
	if err == nil && v.prepared != nil {
		v.prepared.transformed[form].Store((*byte)(g.filters.stack.data))
	}
	return err
}

func (v *convolution) transformPanels(w *workspace, first, count int) {
	g, f, t := &v.winograd, &v.filters, &w.transform
	for panel := first; panel < first+count; panel++ {
		output := panel * f.width()
		cols := min(f.width(), f.outputs-output)
		src := f.read(v.engine, w, v.dtype, 0, f.depth(), output, cols)
		*t = api.Transform{N: cols, SrcCol: f.inputs * src.step, DstCol: f.inputs * f.width()}
		t.SrcRow, t.DstRow = 3*t.SrcCol, g.span*t.DstCol
		for input := range f.inputs {
			t.Src, t.Dst = unsafe.Add(src.data, input*src.step*v.dtype.Size()), g.filters.from(input, output).data
			g.kernels[api.WinogradFilter](t)
		}
	}
}

// tileBox returns the largest region of whole tiles that starts at a tile and has at most count.
func (v *convolution) tileBox(tile, count int) (r region, tiles int) {
	g, depth := &v.winograd, v.window[depthAxis].Out
	plane, row, col := tile/g.cols/g.rows, tile/g.cols%g.rows, tile%g.cols
	rows, cols := 1, min(count, g.cols-col)
	if cols == g.cols {
		rows = min(count/cols, g.rows-row)
	}
	return region{plane / depth, point{plane % depth, row * g.side, col * g.side}, rows * g.side, cols * g.side}, rows * cols
}

func (v *convolution) runWinogradBatches(w *workspace, first, count int) {
	g, width := &v.winograd, v.filters.width()
	for i := first; i < first+count; i++ {
		tile, tiles := g.batches.part(i / g.panels.parts)
		inputs := winogradPoints(&w.kept, g.span, tiles, v.filters.inputs)
		if !w.keeps(keptInputs{v.serial, i / g.panels.parts, true}) {
			v.transformInputs(w, inputs, tile, tiles)
		}
		start, channels := v.channelsOf(g.panels, i%g.panels.parts)
		var turn workers.Turn
		for c := start; c < start+channels; c += width {
			turn.Step()
			if g.spoiled.Load() || v.call.Err() != nil {
				return
			}
			cols := min(width, start+channels-c)
			v.finishTiles(w, v.multiplyPoints(w, inputs, tiles, c, cols), tile, tiles, c)
		}
	}
}

// finishTiles makes the outputs of a batch from its products, whose channels are those from output on.
func (v *convolution) finishTiles(w *workspace, products plane, first, count, output int) {
	for done := 0; done < count; {
		r, tiles := v.tileBox(first+done, count-done)
		r.rows, r.cols = min(r.rows, v.window[heightAxis].Out-r.first[heightAxis]), min(r.cols, v.window[widthAxis].Out-r.first[widthAxis])
		t := v.openTile(w, &r, output, products.col)
		v.transformOutputs(w, &t, products.from(0, done, 0))
		v.activateTile(&t)
		v.closeTile(w, &t)
		done += tiles
	}
}

// winogradPoints returns an area with a row for each point and a column for each tile. A
// spare cache line in each row keeps a tile's points out of one set of the cache.
func winogradPoints(a *area, span, tiles, channels int) plane {
	rows := a.matrix(api.F32, span*span, tiles*channels+lineBytes/api.F32.Size())
	return plane{rows.data, rows.dtype, rows.row, channels, 1}
}

func (v *convolution) transformInputs(w *workspace, points plane, first, count int) {
	g, channels := &v.winograd, v.filters.inputs
	for done := 0; done < count; {
		r, tiles := v.tileBox(first+done, count-done)
		patch := newPatch(&v.window, point{1, r.rows, r.cols}, channels, v.dtype, false)
		filled := v.engine.fillPatch(w, &patch, &v.x, &r, 0, channels)
		transformTiles(w, g.kernels[api.WinogradInput], points.from(0, done, 0), filled.plane(0, point{}, 0), &r, g.side)
		done += tiles
	}
}

// transformTiles fills a column of points for each tile of a region, whose pixels src holds.
func transformTiles(w *workspace, kernel func(*api.Transform) bool, points, src plane, r *region, side int) {
	t := &w.transform
	*t = api.Transform{N: points.col, SrcRow: src.row, SrcCol: src.col, DstRow: (side + 2) * points.row, DstCol: points.row}
	for row, tile := 0, 0; row < r.rows; row += side {
		for col := 0; col < r.cols; col, tile = col+side, tile+1 {
			t.Src, t.Dst = src.from(row, col, 0).data, points.from(0, tile, 0).data
			kernel(t)
		}
	}
}

// multiplyPoints makes the products for some output channels, which start a panel.
func (v *convolution) multiplyPoints(w *workspace, inputs plane, tiles, output, cols int) plane {
	g, f, s := &v.winograd, &v.winograd.filters, &w.strip
	products := winogradPoints(&w.scores, g.span, tiles, cols)
	strips, depths := partsOfAtMost(tiles, len(v.kernels.Strips)), partsOfAtMost(f.inputs, maxDepth/4)
	*s = api.Strip{N: cols, ARow: inputs.col, AStep: 1, BStep: f.width(), CRow: cols, AddRow: cols}
	size, low, higher := v.dtype.Size(), tiles/strips.parts, tiles%strips.parts
	row, filters := f.width()*size, f.from(0, output).data
	for p := range f.taps() {
		for part := range depths.parts {
			input, depth := depths.part(part)
			s.B, s.K = unsafe.Add(filters, (p*f.inputs+input)*row), depth
			fetch := newFilterFetch(depth*row, depth, row, strips.parts)
			for i := range strips.parts {
				tile, rows := i*low+min(i, higher), low
				if i < higher {
					rows++
				}
				s.A = unsafe.Add(inputs.data, (p*inputs.row+tile*inputs.col+input)*size)
				s.C, s.Add = unsafe.Add(products.data, (p*products.row+tile*cols)*size), nil
				if part > 0 {
					s.Add = s.C
				}
				fetch.next(s)
				v.kernels.Strips[rows-1](s)
			}
		}
	}
	return products
}

func (v *convolution) transformOutputs(w *workspace, out *outputTile, products plane) {
	g, t := &v.winograd, &w.transform
	*t = api.Transform{
		Bias: out.bias.data, N: out.channels, SrcRow: g.span * products.row, SrcCol: products.row,
		DstRow: out.sums.row, DstCol: out.sums.col, AddRow: out.add.row, AddCol: out.add.col,
	}
	for row, tile := 0, 0; row < out.rows; row += g.side {
		for col := 0; col < out.cols; col, tile = col+g.side, tile+1 {
			t.Src, t.Dst, t.Add = products.from(0, tile, 0).data, out.sums.from(row, col, 0).data, out.add.from(row, col, 0).data
			t.Rows, t.Cols = min(g.side, out.rows-row), min(g.side, out.cols-col)
			if !g.kernels[api.WinogradOutput](t) {
				g.spoiled.Store(true)
			}
		}
	}
}

// filterFetch shares out, between the strips of one block of filters, the fetching
// of the next. It counts bytes as [api.Strip] does.
type filterFetch struct{ ahead, end, step int }

// newFilterFetch fetches rows of the given bytes, of which a kernel takes half at most.
func newFilterFetch(ahead, rows, row, strips int) filterFetch {
	return filterFetch{ahead, ahead + rows*row, min((row-1)/strips+1, row/2)}
}

func (f *filterFetch) next(s *api.Strip) {
	s.Ahead, s.AheadStep = f.ahead, 0
	if f.ahead < f.end {
		s.AheadStep = f.step
		f.ahead += s.K * f.step
	}
}
