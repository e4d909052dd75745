package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.LayerNorm], drivers[api.RMSNorm] = (*engine).rowNorm, (*engine).rowNorm }

func (e *engine) rowNorm(c *api.Call) error {
	src, err := e.laidOutAsResult(c, &c.In[0])
	if err != nil {
		return err
	}
	w := newWorkspace()
	defer w.release()
	dtype := c.DType().Compute()
	j := normJob{engine: e, length: normLength(c), kernel: e.kernels.RMSNorm[dtype]}
	if j.weight, err = e.normVector(c, &w.left, &c.In[1], j.length); err != nil {
		return err
	}
	if c.Op == api.LayerNorm {
		j.kernel = e.kernels.LayerNorm[dtype]
		if j.bias, err = e.normVector(c, &w.right, &c.In[2], j.length); err != nil {
			return err
		}
	}
	if j.length > maxRowLength {
		return e.normLongRows(c, w, src, j.length, block{j.weight, dtype, 0, 1}, block{j.bias, dtype, 0, 1})
	}
	j.eps = w.vector.float(dtype, c.Attrs.Float(api.AttrEps))
	return j.launch(c, src)
}

// normLength is the number of elements that a call normalises together.
func normLength(c *api.Call) int {
	x := &c.In[0]
	return (&api.Layout{Shape: x.Shape[x.Rank()-c.Attrs.Int(api.AttrAxes):]}).Len()
}

// normVector returns a weight or bias as a kernel takes it, which may be a copy in buffer.
func (e *engine) normVector(c *api.Call, buffer *area, v *api.View, length int) (unsafe.Pointer, error) {
	dtype := c.DType().Compute()
	switch {
	case !v.Present():
		return nil, nil
	case v.DType == dtype && v.IsContiguous():
		return v.Pointer(), nil
	}
	vector := buffer.matrix(dtype, 1, length)
	if v.Rank() == 1 && length <= maxRowLength {
		e.copyBlock(vector, matrixOf(v), 1, length)
		return vector.data, nil
	}
	return vector.data, e.convert(c, &api.View{DType: dtype, Layout: api.RowMajor(v.Shape...), Data: *buffer}, v)
}

// normLongRows measures the pieces of all rows, and then maps them, so that threads share even one row.
func (e *engine) normLongRows(c *api.Call, shared *workspace, data unsafe.Pointer, length int, weight, bias block) error {
	out := &c.Out[0]
	dst, src := block{out.Pointer(), out.DType, length, 1}, block{data, out.DType, length, 1}
	rows, dtype := out.Len()/length, out.DType.Compute()
	measured, err := e.rowMoments(c, &shared.scores, src, rows, length)
	if err != nil {
		return err
	}
	pieces, eps := (length-1)/rowTileElements+1, c.Attrs.Float(api.AttrEps)
	return inShares(c, rows*pieces, rowTileElements, rowTaskElements, func(w *workspace, i int) {
		row, col := i/pieces, i%pieces*rowTileElements
		n, line := min(rowTileElements, length-col), w.vector.matrix(dtype, affineVectors, 1)
		setAffine(line, 0, measured[row].mean, measured[row].scale(eps), 0)
		to, from := e.stage(&w.scores, dst.from(row, col), src.from(row, col), 1, n)
		e.kernels.AffineRows[dtype](to.data, from.data, 1, n, n, n, line.element(0), line.element(1), line.element(2))
		if weight.data != nil {
			e.kernels.Map[api.Mul][dtype](to.data, to.data, weight.element(col), nil, n, 0)
		}
		if bias.data != nil {
			e.kernels.Map[api.Add][dtype](to.data, to.data, bias.element(col), nil, n, 0)
		}
		e.unstage(dst.from(row, col), to, 1, n)
	})
}
