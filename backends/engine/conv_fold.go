package engine

import (
	"slices"

	"github.com/kiln/kiln/api"
)

// A layer that makes a few channels of many, such as a picture, fills no vector with them. It is
// instead a product of the input's pixels and each tap of each filter, whose rows are then folded.

// suitsFolding reports such a layer, if the product is not much larger than the input.
func suitsFolding(out, x *api.View, window *api.Window, groups int) bool {
	const fewestInputs, mostGrowth = 16, 3
	outputs, inputs := out.Shape[1], x.Shape[1]
	if groups > 1 || out.Rank() > 4 || outputs > fewChannels || inputs < fewestInputs || x.Len() == 0 {
		return false
	}
	flat := x.Rank() == 3 || x.Shape[2] == 1 || x.Strides[2] == x.Shape[3]*x.Strides[3]
	return flat && window.Taps() > 1 && outputs*window.Taps() <= mostGrowth*inputs
}

// multiplyAndFold is a transposed convolution. weight is [out, in, kernel...], and window slides over out.
func (p *passes) multiplyAndFold(out, x, weight, bias *api.View, window *api.Window) {
	const chunkElements = 1 << 18
	rows, inputs, pixels := out.Shape[1]*window.Taps(), x.Shape[1], window.Positions()
	filters := p.orderedTemporary(weight.Shape, channelsLast(weight.Rank()))
	chunks := partsOfAtMost(out.Shape[0], max(chunkElements/rows/pixels, 1))
	columns := p.checkedTemporary(api.RowMajor(chunks.largest(), rows, pixels))
	p.convert(filters, weight)
	part := relaid(out, slices.Clone(out.Shape), out.Strides)
	for i := 0; i < chunks.parts && p.err == nil; i++ {
		first, samples := chunks.part(i)
		product := p.engine.newProduct(p.call)
		product.m, product.n, product.k = rows, pixels, inputs
		product.a, product.add = block{filters.Pointer(), filters.DType, inputs, 1}, block{}
		product.c = block{columns.Pointer(), columns.DType, pixels, 1}
		product.setB(block{x.Pointer(), x.DType, x.Strides[1], x.Strides[x.Rank()-1]}.shifted(first * x.Strides[0]))
		product.addAxis(samples, batchOffsets{operandB: x.Strides[0], operandC: rows * pixels})
		p.run(product.run)
		part.Shape[0], part.Offset = samples, out.Offset+first*out.Strides[0]
		p.foldColumns(part, columns, bias, window)
	}
}

// convByFolding runs a convolution at stride 1 as the transposed one with flipped filters.
func (e *engine) convByFolding(c *api.Call, window api.Window) error {
	p, weight, out := passes{engine: e, call: c}, &c.In[1], &c.Out[0]
	if prepared, ok := weight.Prepared.(*preparedFilters); ok {
		weight = p.temporary(api.RowMajor(weight.Shape...))
		p.err = prepared.Restore(c, weight)
	}
	flipped := relaid(weight, slices.Clone(weight.Shape), slices.Clone(weight.Strides))
	for axis := 2; axis < weight.Rank(); axis++ {
		sliceAxis(flipped, weight, axis, weight.Shape[axis]-1, weight.Shape[axis], -1)
	}
	for i, a := range window {
		window[i].In, window[i].Out, window[i].Padding = a.Out, a.In, (a.Kernel-1)*a.Dilation-a.Padding
	}
	sums := out
	if api.Halves.Has(out.DType) {
		sums = p.temporary(api.RowMajor(out.Shape...))
	}
	p.multiplyAndFold(sums, &c.In[0], flipped, &c.In[2], &window)
	if residual := &c.In[3]; residual.Present() {
		p.apply(api.Add, sums, sums, residual)
	}
	if activation := e.activation(c.Attrs.Text(api.AttrActivation), sums.DType); activation != nil {
		p.run(func() error { return e.apply(c, activation, sums, sums) })
	}
	return p.finish(sums)
}
