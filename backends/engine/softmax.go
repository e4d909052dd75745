package engine

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Softmax], drivers[api.LogSoftmax] = (*engine).softmax, (*engine).softmax }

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
		kernels := &e.kernels.SoftmaxRows
		if c.Op == api.LogSoftmax {
			kernels = &e.kernels.LogSoftmaxRows
		}
		return e.mapRows(c, length, kernels[out.DType.Compute()])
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
		from, to, compact := src.from(row, col), dst.from(row, col), w.scores.matrix(dtype, length, cols)
		if from.dtype != dtype || cols < inner {
			e.copyBlock(compact, from, length, cols)
			from = compact
		}
		peaks, sums := w.vector.matrix(dtype, 1, cols).data, w.sums.matrix(dtype, 1, cols).data
		clear(w.sums[:cols*dtype.Size()])
		e.kernels.ReduceColumns[api.Amax][dtype](peaks, from.data, length, cols, 1, cols)
		finish, a, b := e.kernels.ScaleColumns[dtype], sums, unsafe.Pointer(nil)
		if c.Op == api.Softmax {
			e.kernels.ExpColumns[dtype](compact.data, from.data, length, cols, cols, cols, peaks, sums)
			e.kernels.Map[api.Div][dtype](sums, one.Pointer(), sums, nil, cols, api.RepeatA)
			from = compact
		} else {
			// Only the sums matter, so every row of powers goes to one place.
			e.kernels.ExpColumns[dtype](w.left.matrix(dtype, 1, cols).data, from.data, length, cols, 0, cols, peaks, sums)
			e.kernels.Map[api.Log][dtype](sums, sums, nil, nil, cols, 0)
			finish, a, b = e.kernels.LowerColumns[dtype], peaks, sums
		}
		if to.dtype == dtype {
			finish(to.data, from.data, length, cols, inner, cols, a, b)
			return
		}
		finish(compact.data, from.data, length, cols, cols, cols, a, b)
		e.copyBlock(to, compact, length, cols)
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
	if c.Op == api.Softmax {
		p.apply(api.Exp, y, y)
		p.reduce(api.Sum, line, y)
		p.apply(api.Div, y, y, line)
	} else {
		powers := p.temporary(y.Layout)
		p.apply(api.Exp, powers, y)
		p.reduce(api.Sum, line, powers)
		p.apply(api.Log, line, line)
		p.apply(api.Sub, y, y, line)
	}
	return p.finish(y)
}
