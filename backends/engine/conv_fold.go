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
// It takes a few samples at a time, or a band along the first spatial axis of one.
func (p *passes) multiplyAndFold(out, x, weight, bias *api.View, window *api.Window) {
	const chunkElements = 1 << 18
	rows, inputs, axis := out.Shape[1]*window.Taps(), x.Shape[1], api.MaxSpatial+2-out.Rank()
	whole := window[axis]
	// Neighbouring bands both multiply the lines that a window spans.
	line, overlap := window.Positions()/whole.Out, (whole.Kernel-1)*whole.Dilation/whole.Stride+1
	lines := min(max(chunkElements/rows/line, 8*overlap), whole.Out)
	bands := partsOfAtMost(whole.In, (whole.In-1)/((whole.Out-1)/lines+1)+1)
	chunks := partsOfAtMost(out.Shape[0], max(chunkElements/rows/window.Positions(), 1))
	mostLines := min(bands.largest()/whole.Stride+overlap+1, whole.Out)
	scratch := p.checkedTemporary(api.RowMajor(chunks.largest(), rows, mostLines*line))
	filters := p.orderedTemporary(weight.Shape, channelsLast(weight.Rank()))
	p.convert(filters, weight)

	part, band := relaid(out, slices.Clone(out.Shape), slices.Clone(out.Strides)), *window
	for i := 0; i < chunks.parts*bands.parts && p.err == nil; i++ {
		sample, samples := chunks.part(i / bands.parts)
		first, count := bands.part(i % bands.parts)
		firstLine := narrowWindow(&band[axis], &whole, first, count)
		pixels := band.Positions()
		product := p.engine.newProduct(p.call)
		product.m, product.n, product.k = rows, pixels, inputs
		product.a, product.add = block{filters.Pointer(), filters.DType, inputs, 1}, block{}
		product.c = block{scratch.Pointer(), scratch.DType, pixels, 1}
		product.setB(block{x.Pointer(), x.DType, x.Strides[1], x.Strides[x.Rank()-1]}.shifted(sample*x.Strides[0] + firstLine*x.Strides[2]))
		product.addAxis(samples, batchOffsets{operandB: x.Strides[0], operandC: rows * pixels})
		p.run(product.run)

		part.Offset = out.Offset
		sliceAxis(part, out, 0, sample, samples, 1)
		sliceAxis(part, out, 2, first, count, 1)
		p.foldColumns(part, relaid(scratch, []int{samples, rows, pixels}, []int{rows * pixels, pixels, 1}), bias, &band)
	}
}

// narrowWindow sets part to the positions of whole, one at least, that reach count elements
// from first on. It returns the first of those positions.
func narrowWindow(part, whole *api.WindowAxis, first, count int) int {
	positionAt := func(element int) int { return min(max(element+whole.Padding, 0)/whole.Stride, whole.Out-1) }
	low, high := positionAt(first-(whole.Kernel-1)*whole.Dilation+whole.Stride-1), positionAt(first+count-1)
	part.In, part.Out, part.Padding = count, max(high-low, 0)+1, whole.Padding+first-low*whole.Stride
	return low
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
