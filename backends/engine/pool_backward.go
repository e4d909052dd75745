package engine

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/api"
)

func init() {
	drivers[api.MaxPoolBackward] = (*engine).maxPoolBackward
	drivers[api.AvgPoolBackward], drivers[api.AdaptiveAvgPoolBackward] = (*engine).meanPoolBackward, (*engine).meanPoolBackward
}

// meanPoolBackward is a pooling of grad in which each element's window is the windows that held it.
func (e *engine) meanPoolBackward(c *api.Call) error {
	p := passes{engine: e, call: c}
	grad, dx := &c.In[0], &c.Out[0]
	if grad.Len() == 0 {
		clear(dx.Data[:dx.Len()*dx.DType.Size()])
		return nil
	}
	if c.Op == api.AdaptiveAvgPoolBackward && productOf(grad.Shape[firstSpatial:]) == 1 {
		p.convert(dx, p.equalShares(dx, grad))
		return p.finish(dx)
	}
	if suitsEnlarging(c, dx, grad) {
		p.spreadShares(dx, grad)
		return p.finish(dx)
	}
	var room [api.MaxRank]int
	order := sharedOrder(room[:0], dx, grad)
	grad = p.denseIn(order, grad)
	var scales [api.MaxRank]float64
	for axis := firstSpatial; axis < dx.Rank(); axis++ {
		w := poolWindowsOf(c, dx, grad, axis)
		divisor := w.commonDivisor()
		if divisor == 0 {
			grad, divisor = p.divideByWindow(grad, &w, axis), 1
		}
		scales[axis] = 1 / float64(divisor)
	}
	plan := p.newPooler(dx, grad)
	defer plan.release()
	plan.mean = true
	inner := grad.Len()
	for _, axis := range order {
		inner /= grad.Shape[axis]
		if w := poolWindowsOf(c, dx, grad, axis); !w.copies() {
			plan.addBackward(w, inner, scales[axis])
		}
	}
	if plan.depth == 0 {
		p.convert(dx, grad)
	} else if p.err == nil {
		p.err = plan.launch(c, grad.Len())
	}
	return p.finish(dx)
}

// suitsEnlarging reports whether the windows tile every axis, and spreadShares is worth setting up.
func suitsEnlarging(c *api.Call, dx, grad *api.View) bool {
	// Interpolation keeps a table for each axis, which must be small and serve many lines.
	const longest, fewestLines = 1 << 12, 64
	for axis := firstSpatial; axis < dx.Rank(); axis++ {
		if w := poolWindowsOf(c, dx, grad, axis); !w.tile() || w.In > min(longest, dx.Len()/fewestLines) {
			return false
		}
	}
	return dx.Len() >= lightGrain
}

// spreadShares is the gradient for such windows: an enlargement of grad, divided by their size.
func (p *passes) spreadShares(dx, grad *api.View) {
	enlarge := api.Call{Op: api.Interpolate, In: []api.View{*p.equalShares(dx, grad)}, Context: p.call.Context, Threads: p.call.Threads}
	enlarge.Attrs.SetText(api.AttrMode, api.ModeNearestExact)
	enlarge.Attrs.SetInts(api.AttrSize, dx.Shape[firstSpatial:])
	p.run(enlarge.Plan)
	enlarge.Out = []api.View{*dx}
	p.run(func() error { return p.engine.interpolate(&enlarge) })
}

// equalShares returns grad, in dx's order, over the size of windows that tile dx.
func (p *passes) equalShares(dx, grad *api.View) *api.View {
	var room [api.MaxRank]int
	shares := p.temporary(denseLayout(grad.Shape, dx.Order(room[:0])))
	p.apply(api.Div, shares, grad, floatScalar(shares.DType, float64(dx.Len()/grad.Len())))
	return shares
}

// divideByWindow returns the dense grad over each window's own divisor along one axis.
func (p *passes) divideByWindow(grad *api.View, w *poolWindows, axis int) *api.View {
	values := make([]float64, w.Out)
	for o := range values {
		_, _, divisor := w.window(o)
		values[o] = 1 / float64(divisor)
	}
	shape := []int{w.Out, 1, 1}[:grad.Rank()-axis]
	scales := api.ViewOf(values, shape...)
	scaled := p.temporary(api.Layout{Shape: grad.Shape, Strides: grad.Strides})
	p.apply(api.Mul, scaled, grad, &scales)
	return scaled
}

// maxPoolBackward finds the maxima again, and adds each of grad where its own is.
func (e *engine) maxPoolBackward(c *api.Call) error {
	p := passes{engine: e, call: c}
	grad, x, dx := &c.In[0], &c.In[1], &c.Out[0]
	if route := e.kernels.Pool[dx.DType].RouteSquares; route != nil && hasPlainSquares(c) {
		to, from, shares, cols := matrixOf(dx), matrixOf(x), matrixOf(grad), grad.Shape[3]
		return inRanges(c, grad.Len()/cols, max(heavyGrain/cols, 1), func(first, last int) error {
			route(to.element(4*first*cols), from.element(4*first*cols), shares.element(first*cols), last-first, cols)
			return nil
		})
	}
	// Scattering needs the spatial axes to count as one, with only channels inside them.
	axes, channels := []int{0, 1, 2, 3, 4}[:x.Rank()], 1
	if !dx.IsContiguous() {
		axes, channels = append(slices.Delete(axes, 1, 2), 1), x.Shape[1]
	}
	if api.Halves.Has(dx.DType) || !isDenseIn(axes, dx) {
		dx = p.temporary(denseLayout(x.Shape, axes))
	}
	layout := denseLayout(grad.Shape, axes)
	maxima, indices := p.temporary(layout), p.temporaryOf(api.I64, layout)
	p.pool(maxima, indices, x)
	if grad.DType != dx.DType || !isDenseIn(axes, grad) {
		p.convert(maxima, grad)
		grad = maxima
	}
	if p.err == nil {
		p.err = e.scatterPlanes(c, dx, grad, indices, productOf(x.Shape[firstSpatial:]), channels)
	}
	return p.finish(dx)
}

// hasPlainSquares reports the usual max_pool_backward: 2x2 windows that tile a contiguous image, whose rows fit a kernel call.
func hasPlainSquares(c *api.Call) bool {
	grad, x, dx := &c.In[0], &c.In[1], &c.Out[0]
	if x.Rank() != 4 || x.Shape[3] > lightGrain || !grad.IsContiguous() || !x.IsContiguous() || !dx.IsContiguous() {
		return false
	}
	for axis := firstSpatial; axis < x.Rank(); axis++ {
		if w := poolWindowsOf(c, x, grad, axis); !w.tile() || w.Kernel != 2 {
			return false
		}
	}
	return true
}

// scatterPlanes sets dx, of [planes, size, channels] in memory, to the sums of
// grad at its indices. Each task owns some channels of one plane.
func (e *engine) scatterPlanes(c *api.Call, dx, grad, indices *api.View, size, channels int) error {
	const bandChannels = 32
	planes := dx.Len() / (size * channels)
	count := grad.Len() / (planes * channels)
	to, from := block{dx.Pointer(), dx.DType, channels, 1}, block{grad.Pointer(), grad.DType, channels, 1}
	where := block{indices.Pointer(), api.I64, channels, 1}
	add, bands := e.kernels.ScatterWith[api.Add][dx.DType], (channels-1)/bandChannels+1
	// A call goes along the channels of one window, or if there is only one, along many windows.
	run, step := 1, 1
	if channels == 1 {
		run, step = lightGrain, 0
	}
	err := inShares(c, planes*bands, size*min(channels, bandChannels), lightGrain, func(w *workspace, i int) {
		plane, col := i/bands, i%bands*bandChannels
		cols, table := min(bandChannels, channels-col), to.from(plane*size, col)
		zero := block{data: w.spare.float(dx.DType, 0), dtype: dx.DType}
		for row, rows := 0, maxFoldElements/cols; row < size && c.Err() == nil; row += rows {
			e.copyBlock(table.from(row, 0), zero, min(rows, size-row), cols)
		}
		for o := 0; o < count; o += run {
			if o%lightGrain == 0 && c.Err() != nil {
				return
			}
			at := (plane*count+o)*channels + col
			add(table.data, from.element(at), where.element(at), min(run, count-o)*cols, size, channels, step, 1)
		}
	})
	return cmp.Or(err, c.Err()) // A plane may have stopped half-way.
}
