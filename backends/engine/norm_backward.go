package engine

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.LayerNormBackward] = (*engine).layerNormBackward }

func (e *engine) layerNormBackward(c *api.Call) error {
	p := passes{engine: e, call: c}
	x := &c.In[1]
	dense := api.RowMajor(x.Shape...)
	dx := c.Gradient(0)
	if dx != nil && !sameStrides(dx, &dense) {
		dx = p.temporary(dense)
	}
	switch length := normLength(c); {
	case x.Len() == 0:
		zero := floatScalar(c.DType().Compute(), 0)
		for i := range c.Out {
			if c.Out[i].Len() > 0 {
				p.convert(&c.Out[i], zero)
			}
		}
		return p.finish(&c.Out[0])
	case length > maxRowLength:
		p.layerNormBackwardOfLongRows(length)
		return p.finish(&c.Out[0])
	default:
		p.layerNormBackwardOfRows(dx, p.laidOutAs(&dense, &c.In[0]), p.laidOutAs(&dense, x), length)
	}
	if dx == nil {
		dx = &c.Out[0]
	}
	return p.finish(dx)
}

// layerNormBackwardOfRows gives each band of rows sums of its own for the weight and bias, and then adds those up.
func (p *passes) layerNormBackwardOfRows(dx, grad, x *api.View, length int) {
	// A band's sums run in order, so it is short, but long enough that they cost little beside it.
	const leastBand, mostBand = 32, 256
	e, c, dtype := p.engine, p.call, x.DType.Compute()
	shared := newWorkspace()
	defer shared.release()
	weight, err := e.normVector(c, &shared.left, &c.In[2], length)
	if p.err = cmp.Or(p.err, err); p.err != nil {
		return
	}
	if weight == nil {
		ones := shared.left.matrix(dtype, 1, length)
		e.fillFloats(ones, length, 1)
		weight = ones.data
	}
	bands := partsOfAtMost(x.Len()/length, min(max(rowTaskElements/length, leastBand), mostBand))
	sumsLayout := api.RowMajor(bands.parts, length)
	dWeight, dBias := p.temporary(sumsLayout), p.temporary(sumsLayout)
	rowsOf := func(v *api.View, row int) block { return block{v.Pointer(), v.DType, length, 1}.from(row, 0) }
	eps, step := shared.vector.float(dtype, c.Attrs.Float(api.AttrEps)), max(rowTileElements/length, 1)
	p.err = inShares(c, bands.parts, bands.largest()*length, rowTaskElements, func(w *workspace, band int) {
		weightSums, biasSums := rowsOf(dWeight, band), rowsOf(dBias, band)
		e.fillFloats(weightSums, length, 0)
		e.fillFloats(biasSums, length, 0)
		first, count := bands.part(band)
		for row := first; row < first+count; row += step {
			rows := min(step, first+count-row)
			dst := w.scores.matrix(dtype, rows, length)
			if dx != nil {
				dst = rowsOf(dx, row)
			}
			to, from := e.stage(&w.scores, dst, rowsOf(x, row), rows, length)
			grads := e.plain(&w.spare, rowsOf(grad, row), dtype, rows, length)
			e.kernels.LayerNormBackward[dtype](to.data, from.data, rows, length, length, length, grads.data, weight, eps, weightSums.data, biasSums.data)
			e.unstage(dst, to, rows, length)
		}
	})
	p.sumRows(c.Gradient(1), dWeight, length)
	p.sumRows(c.Gradient(2), dBias, length)
}

// sumRows sets dst, unless that is nil, to the sum of the rows of a row-major temporary.
func (p *passes) sumRows(dst, terms *api.View, length int) {
	if dst == nil {
		return
	}
	total := *terms
	if rows := terms.Len() / length; rows > 1 {
		total = *p.temporary(api.RowMajor(1, length))
		p.reduce(api.Sum, &total, &api.View{DType: terms.DType, Layout: api.RowMajor(rows, length), Data: terms.Data})
	}
	total.Layout = api.RowMajor(dst.Shape...)
	p.convert(dst, &total)
}

// layerNormBackwardOfLongRows is the formula of [api.NormBackwardKernel], a pass to each step.
func (p *passes) layerNormBackwardOfLongRows(length int) {
	c := p.call
	x, weight, dtype := &c.In[1], &c.In[2], c.DType().Compute()
	dense, rowShape := api.RowMajor(x.Shape...), slices.Clone(x.Shape)
	for axis := x.Rank() - c.Attrs.Int(api.AttrAxes); axis < x.Rank(); axis++ {
		rowShape[axis] = 1
	}
	normal, g, product := p.temporary(dense), p.temporary(dense), p.temporary(dense)
	row, spread := p.temporary(api.RowMajor(rowShape...)), p.temporary(api.RowMajor(rowShape...))
	mean := func(of *api.View) *api.View {
		p.reduce(api.Mean, row, of)
		return row
	}
	times := func(a, b *api.View) *api.View {
		p.apply(api.Mul, product, a, b)
		return product
	}
	p.convert(normal, x)
	// A second mean takes out the rounding error of a large first one.
	for range 2 {
		p.apply(api.Sub, normal, normal, mean(normal))
	}
	p.apply(api.Add, spread, mean(times(normal, normal)), floatScalar(dtype, c.Attrs.Float(api.AttrEps)))
	p.apply(api.Sqrt, spread, spread)
	p.apply(api.Div, normal, normal, spread)
	p.convert(g, &c.In[0])
	p.sumRows(c.Gradient(1), times(g, normal), length)
	p.sumRows(c.Gradient(2), g, length)
	if dx := c.Gradient(0); dx != nil {
		if weight.Present() {
			p.apply(api.Mul, g, g, p.widened(weight))
		}
		p.apply(api.Mul, normal, normal, mean(times(g, normal)))
		p.apply(api.Sub, g, g, mean(g))
		p.apply(api.Sub, g, g, normal)
		p.apply(api.Div, g, g, spread)
		p.convert(dx, g)
	}
}
