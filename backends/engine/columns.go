package engine

import (
	"github.com/kiln/kiln/api"
)

func init() {
	drivers[api.Im2Col] = (*engine).im2col
	drivers[api.Col2Im] = (*engine).col2im
}

// cutPlane cuts rows by cols elements into tiles of about the given size at most.
func cutPlane(samples, rows, cols, elements int) regions {
	g := regions{samples: samples, depth: 1, cols: partsOfAtMost(cols, elements)}
	g.rows = partsOfAtMost(rows, elements/g.cols.largest())
	return g
}

// im2col copies, for each tap, a tile of some channels of the image with its padding.
func (e *engine) im2col(c *api.Call) error {
	const tileElements = 8 << 10
	x, out := imageOf(&c.In[0], 4), &c.Out[0]
	window := c.ColumnWindow(c.In[0].Shape[2:])
	height, width := &window[heightAxis], &window[widthAxis]
	positions, taps, together := window.Positions(), window.Taps(), 1
	if c.In[0].Shape[1] > 1 && magnitude(x.channel) < magnitude(x.step[widthAxis]) {
		together = 16 // enough to transpose by whole vectors
	}
	tiles := cutPlane(out.Shape[0], height.Out, width.Out, tileElements/together)
	pixels := tiles.rows.largest() * tiles.cols.largest()
	channels := partsOfAtMost(c.In[0].Shape[1], tileElements/pixels)
	columns := image{out.Pointer(), out.DType, out.Strides[0], taps * positions, point{positions, width.Out, 1}}
	return inShares(c, tiles.count()*channels.parts*taps, pixels*channels.largest(), lightGrain, func(w *workspace, i int) {
		tap, r := i%taps, tiles.region(i/taps/channels.parts)
		channel, count := channels.part(i / taps % channels.parts)
		dst := columns.plane(r.sample, point{tap, r.first[heightAxis], r.first[widthAxis]}, channel)
		e.unfoldTap(w, dst, x.plane(r.sample, point{}, channel), &window, &r, tap, count)
	})
}

// unfoldTap copies what one tap of a 2-D window reads of x for each position of a region.
func (e *engine) unfoldTap(w *workspace, dst, x plane, window *api.Window, r *region, tap, channels int) {
	height, width := patchAxis{WindowAxis: window[heightAxis], segmented: true}, patchAxis{WindowAxis: window[widthAxis], segmented: true}
	rows, cols := height.rangeOf(tap/width.Kernel, r.first[heightAxis], r.rows), width.rangeOf(tap%width.Kernel, r.first[widthAxis], r.cols)
	if rows.inside == 0 || cols.inside == 0 {
		e.clearPlane(w, dst, r.rows, r.cols, channels)
	} else {
		e.copyPadded(w, dst, x.from(rows.first, cols.first, 0), &rows, &cols, channels)
	}
}

func (e *engine) col2im(c *api.Call) error {
	p, window := passes{engine: e, call: c}, c.ColumnWindow(c.Out[0].Shape[2:])
	p.foldColumns(&c.Out[0], &c.In[0], nil, &window)
	return p.release()
}

// foldColumns gathers each phase of out from the taps that reach it, so tasks share no sum. bias may be nil or absent.
func (p *passes) foldColumns(out, columns, bias *api.View, window *api.Window) {
	const tileElements = 4 << 10
	e, c, starts := p.engine, p.call, zeros(out.DType.Compute())
	if bias != nil && bias.Present() {
		starts = matrixOf(bias)
	}
	phases, whole := phasesOf(window)
	if !whole {
		p.fillChannels(out, bias)
	}
	down, across, channels := phases[heightAxis], phases[widthAxis], out.Shape[1]
	longest := func(a *api.WindowAxis) int { return (a.In-1)/a.Stride + 1 }
	tiles := cutPlane(out.Shape[0]*channels, longest(&window[heightAxis]), longest(&window[widthAxis]), tileElements)
	x, dst := imageOf(columns, 3), imageOf(out, out.Rank())
	// The taps take the place of the spatial axes, and each holds a matrix of positions.
	positions := block{dtype: x.dtype, row: window[widthAxis].Out * x.step[widthAxis], col: x.step[widthAxis]}
	x.step, x.channel = point{0, window[widthAxis].Kernel * x.channel, x.channel}, window.Taps()*x.channel
	cost := columns.Len() / tiles.count()
	p.run(func() error {
		return inShares(c, tiles.count(), cost, lightGrain, func(w *workspace, i int) {
			r := tiles.region(i)
			sample, channel := r.sample/channels, r.sample%channels
			start := block{data: starts.from(0, channel).data, dtype: starts.dtype}
			for n := 0; n < len(down)*len(across) && c.Err() == nil; n++ {
				e.foldPhase(w, dst.plane(sample, point{}, channel).grid(), x.plane(sample, point{}, channel).grid(), positions, start,
					&down[n/len(across)], &across[n%len(across)], r)
			}
		})
	})
	p.run(c.Err)
}

// foldPhase sums the region r of one phase of dst, from start on. Each element of taps starts a matrix laid out as positions is.
func (e *engine) foldPhase(w *workspace, dst, taps, positions, start block, down, across *phase, r region) {
	top, left, dtype := r.first[heightAxis], r.first[widthAxis], dst.dtype.Compute()
	if r.rows, r.cols = min(r.rows, down.Out-top), min(r.cols, across.Out-left); r.rows <= 0 || r.cols <= 0 {
		return
	}
	dst = dst.from(down.first, across.first)
	dst.row, dst.col = dst.row*down.step, dst.col*across.step
	dst = dst.from(top, left)
	sums, one := w.sums.matrix(dtype, r.rows, r.cols), e.ones(&w.vector, dtype, 1)
	e.copyBlock(sums, start, r.rows, r.cols)
	w.offsets = append(w.offsets[:0], 0)
	height, width := patchAxis{WindowAxis: down.WindowAxis, segmented: true}, patchAxis{WindowAxis: across.WindowAxis, segmented: true}
	for i := range down.Kernel {
		rows := height.rangeOf(i, top, r.rows)
		for j := 0; j < across.Kernel && rows.inside > 0; j++ {
			cols := width.rangeOf(j, left, r.cols)
			if cols.inside == 0 {
				continue
			}
			positions.data = taps.from(down.firstTap+i*down.tapStep, across.firstTap+j*across.tapStep).data
			terms, part := e.plain(&w.left, positions.from(rows.first, cols.first), dtype, rows.inside, cols.inside), sums.from(rows.before, cols.before)
			// A stencil of one tap adds a whole block in one call.
			w.stencil = api.Stencil{
				X: terms.data, W: one.data, Out: part.data, Add: part.data, Offsets: &w.offsets[0],
				Rows: rows.inside, N: cols.inside, Taps: 1, XRow: terms.row, OutRow: part.row, AddRow: part.row,
			}
			e.kernels.DepthwisePlane[dtype](&w.stencil)
		}
	}
	e.copyBlock(dst, sums, r.rows, r.cols)
}
