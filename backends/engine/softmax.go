package engine

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Softmax] = (*engine).softmax }

// maxColumnLength bounds a line of the column kernels, whose sums run in order.
const maxColumnLength = 1 << 12

func (e *engine) softmax(c *api.Call) error {
	x, out, dim := &c.In[0], &c.Out[0], c.Attrs.Int(api.AttrDim)
	// The output is dense, so in memory it is [outer, length, inner].
	length, inner := 1, 1
	if x.Rank() > 0 && x.Shape[dim] > 1 {
		length, inner = x.Shape[dim], out.Strides[dim]
	}
	if length > maxRowLength || inner > 1 && length > maxColumnLength {
		return e.softmaxInPasses(c, dim)
	}
	if inner == 1 {
		kernel := e.kernels.SoftmaxRows[out.DType.Compute()]
		return e.mapRows(c, length, kernel)
	}
	src, err := e.laidOutAsResult(c)
	if err != nil {
		return err
	}
	return e.softmaxColumns(c, src, length, inner)
}

// softmaxColumns works on compact blocks of columns, since rows that are far
// apart compete for the same sets of a cache.
func (e *engine) softmaxColumns(c *api.Call, data unsafe.Pointer, length, inner int) error {
	const lineElements, maxWidth = 16, 256
	out := &c.Out[0]
	dtype := out.DType.Compute()
	dst, src := block{out.Pointer(), out.DType, inner, 1}, block{data, out.DType, inner, 1}
	width := min(max(blockBytes()/(length*dtype.Size())/lineElements, 1)*lineElements, maxWidth, inner)
	blocks, one := (inner-1)/width+1, floatScalar(dtype, 1)
	return inShares(c, out.Len()/(length*inner)*blocks, length*width, rowTaskElements, func(w *workspace, i int) {
		row, col := i/blocks*length, i%blocks*width
		cols := min(width, inner-col)
		from, to, powers := src.from(row, col), dst.from(row, col), w.scores.matrix(dtype, length, cols)
		if from.dtype != dtype || cols < inner {
			e.copyBlock(powers, from, length, cols)
			from = powers
		}
		peaks, sums := w.vector.matrix(dtype, 1, cols).data, w.sums.matrix(dtype, 1, cols).data
		clear(w.sums[:cols*dtype.Size()])
		e.kernels.ReduceColumns[api.Amax][dtype](peaks, from.data, length, cols, 1, cols)
		e.kernels.ExpColumns[dtype](powers.data, from.data, length, cols, cols, cols, peaks, sums)
		e.kernels.Map[api.Div][dtype](sums, one.Pointer(), sums, nil, cols, api.RepeatA)
		if to.dtype == dtype {
			e.kernels.ScaleColumns[dtype](to.data, powers.data, length, cols, inner, cols, sums, nil)
			return
		}
		e.kernels.ScaleColumns[dtype](powers.data, powers.data, length, cols, cols, cols, sums, nil)
		e.copyBlock(to, powers, length, cols)
	})
}

// softmaxInPasses takes lines that are too long for one call of a kernel.
func (e *engine) softmaxInPasses(c *api.Call, dim int) error {
	p := passes{engine: e, call: c}
	shape := slices.Clone(c.Out[0].Shape)
	shape[dim] = 1
	x, y := p.operands()
	line := p.temporary(api.RowMajor(shape...))
	p.reduce(api.Amax, line, x)
	p.apply(api.Sub, y, x, line)
	p.apply(api.Exp, y, y)
	p.reduce(api.Sum, line, y)
	p.apply(api.Div, y, y, line)
	return p.finish(y)
}
