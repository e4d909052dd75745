package engine

import (
	"slices"

	"github.com/kiln/kiln/api"
)

// The passes and views that the relatives of a convolution share.

// relaid returns v's memory with another shape and strides.
func relaid(v *api.View, shape, strides []int) *api.View {
	return &api.View{DType: v.DType, Data: v.Data, Layout: api.Layout{Shape: shape, Strides: strides, Offset: v.Offset}}
}

// permuted returns v with its axes in the given order.
func permuted(v *api.View, order ...int) *api.View {
	out := relaid(v, make([]int, len(order)), make([]int, len(order)))
	for i, axis := range order {
		out.Shape[i], out.Strides[i] = v.Shape[axis], v.Strides[axis]
	}
	return out
}

// splitAxis makes two axes of one, the outer of the given size.
func splitAxis(v *api.View, axis, outer int) *api.View {
	inner := v.Shape[axis] / outer
	return relaid(v, slices.Concat(v.Shape[:axis], []int{outer, inner}, v.Shape[axis+1:]),
		slices.Concat(v.Strides[:axis], []int{inner * v.Strides[axis]}, v.Strides[axis:]))
}

// axesAround lists the spatial axes of an image of the given rank, between some other axes.
func axesAround(before []int, rank int, after ...int) []int {
	return slices.Concat(before, []int{2, 3, 4}[:rank-2], after)
}

// channelsLast is that order of an image's axes.
func channelsLast(rank int) []int { return axesAround([]int{0}, rank, 1) }

// orderedTemporary returns a temporary whose axes lie in the given order from the outermost.
func (p *passes) orderedTemporary(shape, order []int) *api.View {
	layout := api.Layout{Shape: shape}
	layout.SetDense(order)
	return p.checkedTemporary(layout)
}

// run is a pass of any kind.
func (p *passes) run(pass func() error) {
	if p.err == nil {
		p.err = pass()
	}
}

// fillChannels sets each channel of an image to its bias, or to zero if that is nil or absent.
func (p *passes) fillChannels(dst, bias *api.View) {
	if p.err != nil {
		return
	}
	if bias == nil || !bias.Present() {
		p.convert(dst, &api.View{DType: dst.DType, Data: make([]byte, dst.DType.Size())})
		return
	}
	shape, strides := slices.Repeat([]int{1}, dst.Rank()-1), make([]int, dst.Rank()-1)
	shape[0], strides[0] = bias.Shape[0], bias.Strides[0]
	p.convert(dst, relaid(bias, shape, strides))
}

// sumChannels sets the gradient of a bias, if it is wanted.
func (p *passes) sumChannels(dst, grad *api.View) {
	if dst != nil {
		sums := relaid(dst, slices.Repeat([]int{1}, grad.Rank()), make([]int, grad.Rank()))
		sums.Shape[1], sums.Strides[1] = dst.Shape[0], dst.Strides[0]
		p.reduce(api.Sum, sums, grad)
	}
}

// partialFilters returns room for some partial sums of a weight's gradient, as [part, output, tap, input].
func (p *passes) partialFilters(parts int, weight *api.View) *api.View {
	return p.checkedTemporary(api.RowMajor(parts, weight.Shape[0], weight.Len()/weight.Shape[0]/weight.Shape[1], weight.Shape[1]))
}

// sumFilters adds up partialFilters into dst.
func (p *passes) sumFilters(dst, partial *api.View) {
	if p.err != nil {
		return
	}
	if partial.Shape[0] > 1 {
		total := p.temporary(api.RowMajor(1, partial.Shape[1], partial.Shape[2], partial.Shape[3]))
		p.reduce(api.Sum, total, partial)
		partial = total
	}
	sums := relaid(partial, dst.Shape, nil)
	sums.SetDense(channelsLast(dst.Rank()))
	p.convert(dst, sums)
}

// multiplyRows sets c to a·b + add on the calling goroutine, where a is m×k and b is k×n.
// All have c's dtype, and all but a have contiguous rows. add may be absent, or c.
func (e *engine) multiplyRows(w *workspace, c, a, b, add block, m, n, k int) {
	kernels, s := &e.kernels.Product[c.dtype], &w.strip
	*s = api.Strip{B: b.data, N: n, K: k, ARow: a.row, AStep: a.col, BPanel: kernels.Panel, BStep: b.row, CRow: c.row, AddRow: add.row}
	strips := partsOfAtMost(m, len(kernels.Strips))
	low, higher := m/strips.parts, m%strips.parts
	for i, row := 0, 0; i < strips.parts; i++ {
		rows := low
		if i < higher {
			rows++
		}
		s.A, s.C, s.Add = a.element(row*a.row), c.element(row*c.row), add.shifted(row*add.row).data
		kernels.Strips[rows-1](s)
		row += rows
	}
}
