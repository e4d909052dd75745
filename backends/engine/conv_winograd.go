package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/internal/workers"
)

// winogradConv is a 3x3 convolution in f32 by Winograd's method. Each point of a
// transformed tile is one product, with a row for each tile of a region.
type winogradConv struct {
	// regions counts tiles, not pixels.
	regions
	panels partition
	patch  patch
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
	least := 9 * planes * (float64(height.Out*width.Out) + fetchCost)
	for i := range api.WinogradForms {
		side := len(api.WinogradForms[i][api.WinogradOutput])
		tiles := float64(((height.Out-1)/side + 1) * ((width.Out-1)/side + 1))
		cost := planes * (tiles*(1+tileCost/float64(f.inputs)+tileCost/float64(f.outputs)) + 2*fetchCost)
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
	// A region has enough tiles to pay for fetching the filters.
	const fewestTiles, mostTiles = 24, 36
	g := &v.winograd
	g.side, g.kernels = len(api.WinogradForms[form][api.WinogradOutput]), &v.engine.kernels.Winograd[form]
	g.span = g.side + 2
	if err := v.transformFilters(form); err != nil {
		return err
	}
	tiles := min(max(blockBytes()/(g.span*g.span*v.filters.inputs*v.dtype.Size()), fewestTiles), mostTiles)
	g.regions = regions{samples: v.samples, depth: v.window[depthAxis].Out}
	g.cols = partsOfAtMost((v.window[widthAxis].Out-1)/g.side+1, tiles/2)
	g.rows = partsOfAtMost((v.window[heightAxis].Out-1)/g.side+1, (tiles-1)/g.cols.largest()+1)
	if g.count() > 1 && g.count()%2 == 1 && g.rows.parts < g.rows.size {
		g.rows.parts++
	}
	g.patch = newPatch(&v.window, point{1, g.rows.largest() * g.side, g.cols.largest() * g.side}, v.filters.inputs, v.dtype, false)
	g.panels = v.cutPanels(g.count(), maxTileCols/v.filters.width())
	err := v.parallel(g.count()*g.panels.parts, v.work(), (*convolution).runWinogradRegions)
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
		g.filters.stack.data = unsafe.Pointer(&lineAligned(g.filters.bytes())[0])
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

func (v *convolution) runWinogradRegions(w *workspace, first, count int) {
	g, width := &v.winograd, v.filters.width()
	var r region
	var inputs plane
	var tiles int
	for i := first; i < first+count; i++ {
		if i == first || i%g.panels.parts == 0 {
			r = g.region(i / g.panels.parts)
			tiles = r.rows * r.cols
			r.first[heightAxis], r.first[widthAxis] = r.first[heightAxis]*g.side, r.first[widthAxis]*g.side
			r.rows, r.cols = r.rows*g.side, r.cols*g.side
			inputs = v.transformInputs(w, &r, tiles)
			r.rows, r.cols = min(r.rows, v.window[heightAxis].Out-r.first[heightAxis]), min(r.cols, v.window[widthAxis].Out-r.first[widthAxis])
		}
		start, channels := v.channelsOf(g.panels, i%g.panels.parts)
		var turn workers.Turn
		for c := start; c < start+channels; c += width {
			turn.Step()
			if g.spoiled.Load() || v.call.Err() != nil {
				return
			}
			cols := min(width, start+channels-c)
			products := v.multiplyPoints(w, inputs, tiles, c, cols)
			t := v.openTile(w, &r, c, cols)
			v.transformOutputs(w, &t, products)
			v.activateTile(&t)
			v.closeTile(w, &t)
		}
	}
}

// winogradPoints returns an area with a row for each point and a column for each tile. A
// spare cache line in each row keeps a tile's points out of one set of the cache.
func winogradPoints(a *area, span, tiles, channels int) plane {
	rows := a.matrix(api.F32, span*span, tiles*channels+lineBytes/api.F32.Size())
	return plane{rows.data, rows.dtype, rows.row, channels, 1}
}

func (v *convolution) transformInputs(w *workspace, r *region, tiles int) plane {
	g, channels := &v.winograd, v.filters.inputs
	filled, points := v.engine.fillPatch(w, &g.patch, &v.x, r, 0, channels), winogradPoints(&w.right, g.span, tiles, channels)
	transformTiles(w, g.kernels[api.WinogradInput], points, filled.plane(0, point{}, 0), r, g.side)
	return points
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
