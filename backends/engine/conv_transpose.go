package engine

import (
	"slices"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.ConvTranspose] = (*engine).convTranspose }

func (e *engine) convTranspose(c *api.Call) error {
	p := passes{engine: e, call: c}
	p.convolveTransposed(&c.Out[0], &c.In[0], &c.In[1], &c.In[2])
	return p.release()
}

// phase is the elements along one axis of a window's input that lie whole strides
// apart. The same taps reach them all, so in the transposed direction they are
// the outputs of a window at stride 1.
type phase struct {
	// WindowAxis is that window, whose taps are the original's from firstTap on, tapStep apart.
	api.WindowAxis
	firstTap, tapStep int
	// first is the phase's first element, and step the distance to the next.
	first, step int
}

// phasesOf returns each axis's phases that some tap reaches, and whether they hold every element.
func phasesOf(window *api.Window) (phases [api.MaxSpatial][]phase, whole bool) {
	whole = true
	for i, a := range window {
		common := greatestCommonDivisor(a.Stride, a.Dilation)
		period := a.Stride / common
		for tap := range min(a.Kernel, period) {
			first, taps := ((tap*a.Dilation-a.Padding)%a.Stride+a.Stride)%a.Stride, (a.Kernel-1-tap)/period+1
			if first >= a.In {
				continue
			}
			last := tap + (taps-1)*period
			h := phase{firstTap: last, first: first, step: a.Stride, WindowAxis: api.WindowAxis{
				In: a.Out, Out: (a.In-1-first)/a.Stride + 1, Kernel: taps,
				Stride: 1, Dilation: 1, Padding: (last*a.Dilation - a.Padding - first) / a.Stride,
			}}
			if taps > 1 {
				h.Dilation, h.tapStep = a.Dilation/common, -period
			}
			phases[i] = append(phases[i], h)
		}
		whole = whole && len(phases[i]) == min(a.Stride, a.In)
	}
	return phases, whole
}

func greatestCommonDivisor(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// convolveTransposed sets out, which is not empty, by the call's attributes. It runs a
// convolution for each combination of phases, so no product meets an inserted zero.
func (p *passes) convolveTransposed(out, x, weight, bias *api.View) {
	attrs, rank := &p.call.Attrs, out.Rank()
	window := api.WindowOf(attrs, out.Shape[2:], weight.Shape[2:], x.Shape[2:])
	phases, whole := phasesOf(&window)
	if x.Len() == 0 {
		p.fillChannels(out, bias)
		return
	}
	o := convOperands{x: x, bias: bias, groups: attrs.Int(api.AttrGroups), activation: api.None}
	if suitsFolding(out, x, &window, o.groups) {
		p.multiplyAndFold(out, x, permuted(weight, []int{1, 0, 2, 3}[:rank]...), bias, &window)
		return
	}
	o.allowWinograd = hasUnitStrides(attrs)
	filters, sums := p.transposedFilters(weight, o.groups), out
	if window[widthAxis].Stride > 1 && out.Shape[1] > fewChannels {
		// Each phase would otherwise transpose x again, and scatter single elements.
		if x.Strides[1] != 1 && len(phases[widthAxis]) > 1 {
			o.x = p.inOrder(x, channelsLast(rank)...)
		}
		if out.Strides[1] != 1 {
			sums = p.orderedTemporary(out.Shape, channelsLast(rank))
		}
	}
	if p.err != nil {
		return
	}
	if !whole {
		p.fillChannels(sums, bias)
	}
	o.weight = relaid(filters, slices.Clone(filters.Shape), slices.Clone(filters.Strides))
	o.out = relaid(sums, slices.Clone(sums.Shape), slices.Clone(sums.Strides))
	counts := point{len(phases[depthAxis]), len(phases[heightAxis]), len(phases[widthAxis])}
	for n := 0; n < counts[depthAxis]*counts[heightAxis]*counts[widthAxis] && p.err == nil; n++ {
		o.weight.Offset, o.out.Offset = filters.Offset, sums.Offset
		for i, which := range counts.index(n) {
			h := &phases[i][which]
			o.window[i] = h.WindowAxis
			if axis := rank - api.MaxSpatial + i; axis >= 2 {
				sliceAxis(o.weight, filters, axis, h.firstTap, h.Kernel, h.tapStep)
				sliceAxis(o.out, sums, axis, h.first, h.Out, h.step)
			}
		}
		p.err = p.engine.convolve(p.call, &o)
	}
	if sums != out {
		p.convert(out, sums)
	}
}

// hasUnitStrides reports whether the last two axes have stride 1, as Winograd's error bound demands.
func hasUnitStrides(attrs *api.Attrs) bool {
	stride := attrs.Ints(api.AttrStride)
	return slices.Max(stride[max(len(stride)-2, 0):]) == 1
}

// sliceAxis narrows one axis of part, which is a view of whole.
func sliceAxis(part, whole *api.View, axis, first, count, step int) {
	part.Offset += first * whole.Strides[axis]
	part.Shape[axis], part.Strides[axis] = count, step*whole.Strides[axis]
}

// transposedFilters copies a weight of [in, out/groups, kernel...] to [out, in/groups, kernel...],
// with the output channels innermost, as panels have them.
func (p *passes) transposedFilters(weight *api.View, groups int) *api.View {
	rank := weight.Rank()
	shape := slices.Concat([]int{groups * weight.Shape[1], weight.Shape[0] / groups}, weight.Shape[2:])
	filters := p.orderedTemporary(shape, axesAround(nil, rank, 1, 0))
	if p.err == nil {
		p.convert(permuted(splitAxis(filters, 0, groups), []int{0, 2, 1, 3, 4, 5}[:rank+1]...), splitAxis(weight, 0, groups))
	}
	return filters
}
