package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.DeformConv2DBackward] = (*engine).deformConvBackward }

// deformGradients gives each task one slab of channels in a span of the samples, so
// that tasks share no sum. What is not wanted is nil.
type deformGradients struct {
	*deformation
	grad image
	// weight is [output, tap, input] in memory.
	weight *api.View
	spans  partition
	// ofX is laid out as x is, and ofWeight holds partialFilters.
	ofX, ofWeight *api.View
	// ofPlaces is [sample, slab, tap, one of placeSlopes, height, width].
	ofPlaces *api.View
}

// placeSlopes counts the gradients at a place: of its offsets down and across, and of its mask.
const placeSlopes = 3

func (e *engine) deformConvBackward(c *api.Call) error {
	const ofInput, ofOffset, ofWeight, ofMask, ofBias = 0, 1, 2, 3, 4
	const wantedTasks = 16
	p, grad, x := passes{engine: e, call: c}, &c.In[0], &c.In[1]
	if grad.Len() == 0 {
		for i := range c.Out {
			p.fillChannels(&c.Out[i], nil)
		}
		return p.release()
	}
	samples, slab := x.Shape[0], 64
	if samples*x.Shape[1] <= slab {
		slab /= 2 // so that there are two tasks
	}
	g := deformGradients{deformation: p.newDeformation(c.In[1:], grad.Shape, slab), grad: imageOf(grad, 4)}
	slabs := g.slabsIn(x.Shape[1])
	g.spans, g.weight = partition{samples, min(samples, max(wantedTasks/slabs, 1))}, p.inOrder(&c.In[3], channelsLast(4)...)
	if c.Gradient(ofInput) != nil && p.err == nil {
		g.ofX = p.temporary(g.x.Layout)
		p.fillChannels(g.ofX, nil)
	}
	if c.Gradient(ofWeight) != nil {
		g.ofWeight = p.partialFilters(g.spans.parts, &c.In[3])
		p.fillChannels(g.ofWeight, nil)
	}
	if c.Gradient(ofOffset) != nil || c.Gradient(ofMask) != nil {
		g.ofPlaces = p.checkedTemporary(api.RowMajor(samples, slabs, g.window.Taps(), placeSlopes, grad.Shape[2], grad.Shape[3]))
	}
	p.run(func() error { return inShares(c, g.spans.parts*slabs, 1, 1, g.runSlab) })
	p.run(c.Err) // A task may have stopped half-way.
	if p.err != nil {
		return p.release()
	}
	if g.ofX != nil {
		p.convert(c.Gradient(ofInput), asImage(g.ofX, x.Shape))
	}
	if g.ofWeight != nil {
		p.sumFilters(c.Gradient(ofWeight), g.ofWeight)
	}
	g.sumSlabs(&p, c.Gradient(ofOffset), 0, 2)
	g.sumSlabs(&p, c.Gradient(ofMask), 2, 1)
	p.sumChannels(c.Gradient(ofBias), grad)
	return p.release()
}

// sumSlabs adds up some of the placeSlopes over the slabs of each field.
func (g *deformGradients) sumSlabs(p *passes, dst *api.View, first, count int) {
	if dst == nil {
		return
	}
	fields := g.x.Shape[2] / g.field
	terms := splitAxis(g.ofPlaces, 1, fields)
	sliceAxis(terms, terms, 4, first, count, 1)
	sums := splitAxis(splitAxis(splitAxis(dst, 1, fields), 2, 1), 3, g.window.Taps())
	p.reduce(api.Sum, sums, terms)
}

func (g *deformGradients) runSlab(w *workspace, task int) {
	slabs, taps, tiles := g.slabsIn(g.x.Shape[2]), g.window.Taps(), g.tiles.rows.parts*g.tiles.cols.parts
	span, slab := task/slabs, task%slabs
	channel, channels := g.slab(slab)
	output, depths := channel/g.inputs*g.outputs, partsOfAtMost(g.outputs, maxDepth)
	filtersOf := func(v *api.View, part, tap int) block {
		return block{v.Pointer(), g.dtype, taps * g.inputs, 1}.from(part*g.weight.Shape[0]+output, tap*g.inputs+channel%g.inputs)
	}
	first, count := g.spans.part(span)
	for tile := first * tiles; tile < (first+count)*tiles; tile++ {
		r := g.tiles.region(tile)
		grad := w.scores.plane(g.dtype, r.rows, r.cols, g.outputs)
		g.copyPlane(w, grad, g.grad.plane(r.sample, r.first, output), r.rows, r.cols, g.outputs)
		for tap := range taps {
			if g.call.Err() != nil {
				return
			}
			places := g.locate(w, &r, tap, channel)
			if g.ofWeight != nil {
				sums, rows := filtersOf(g.ofWeight, span, tap), g.sample(w, places, r.sample, channel, channels)
				g.multiplyRows(w, sums, grad.pixels().transposed(), rows, sums, g.outputs, channels, places.count)
			}
			if g.ofX == nil && g.ofPlaces == nil {
				continue
			}
			rows, add := w.left.matrix(g.dtype, places.count, channels), block{}
			for i := range depths.parts {
				k, depth := depths.part(i)
				g.multiplyRows(w, rows, grad.pixels().from(0, k), filtersOf(g.weight, 0, tap).from(k, 0), add, places.count, channels, depth)
				add = rows
			}
			g.unsample(w, places, rows, &r, slab, tap)
		}
	}
}

// unsample takes rows, the gradient of what was sampled, back to the pixels and the places.
func (g *deformGradients) unsample(w *workspace, s *samplePlaces, rows block, r *region, slab, tap int) {
	channel, channels := g.slab(slab)
	w.corners = api.Corners{
		Rows: rows.data, Index: unsafe.Pointer(&s.index), Values: unsafe.Pointer(&s.weights), Points: s.count, N: channels, Pixel: g.x.Shape[2],
	}
	if g.ofX != nil {
		w.corners.Image = pixelsOf(g.ofX, r.sample, channel).data
		g.kernels.SpreadCorners[g.dtype](&w.corners)
	}
	if g.ofPlaces == nil {
		return
	}
	w.corners.Image = pixelsOf(g.x, r.sample, channel).data
	g.kernels.CornerDots[g.dtype](&w.corners)
	g.kernels.Cast[g.dtype][api.F64](unsafe.Pointer(&s.shares), unsafe.Pointer(&s.weights), nil, nil, 4*s.count, 0)
	for i := range s.count {
		dots, down, across, mask := s.shares[4*i:][:4], s.down[i], s.across[i], s.mask[i]
		upper, lower := (1-across)*dots[0]+across*dots[1], (1-across)*dots[2]+across*dots[3]
		s.down[i] = mask * (lower - upper)
		s.across[i] = mask * ((1-down)*(dots[1]-dots[0]) + down*(dots[3]-dots[2]))
		s.mask[i] = (1-down)*upper + down*lower
	}
	step := g.ofPlaces.Strides
	dst := block{g.ofPlaces.Pointer(), g.dtype, step[4], 1}.shifted(r.sample*step[0] + slab*step[1] + tap*step[2])
	for i, slopes := range [placeSlopes][]float64{s.down[:], s.across[:], s.mask[:]} {
		g.copyBlock(dst.shifted(i*step[3]).from(r.first[heightAxis], r.first[widthAxis]), wide(slopes, r.cols), r.rows, r.cols)
	}
}
