package engine

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.LayerNorm] = (*engine).layerNorm }

func (e *engine) layerNorm(c *api.Call) error {
	out := &c.Out[0]
	first, length := out.Rank()-c.Attrs.Int(api.AttrAxes), 1
	for _, size := range out.Shape[first:] {
		length *= size
	}
	if length > maxRowLength {
		return e.layerNormInPasses(c, first, length)
	}
	w := newWorkspace()
	defer w.release()
	dtype := out.DType.Compute()
	weight, err := e.normVector(c, &w.left, &c.In[1], length, 1)
	if err != nil {
		return err
	}
	bias, err := e.normVector(c, &w.right, &c.In[2], length, 0)
	if err != nil {
		return err
	}
	kernel, eps := e.kernels.LayerNorm[dtype], w.vector.float(dtype, c.Attrs.Float(api.AttrEps))
	return e.mapRows(c, length, func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
		kernel(dst, src, rows, cols, dstStride, srcStride, weight, bias, eps)
	})
}

// normVector returns a weight or bias as the kernel takes it, which may be a
// copy in buffer. An absent one is neutral throughout.
func (e *engine) normVector(c *api.Call, buffer *area, v *api.View, length int, neutral float64) (unsafe.Pointer, error) {
	dtype := c.DType().Compute()
	if v.DType == dtype && v.IsContiguous() {
		return v.Pointer(), nil
	}
	vector := buffer.matrix(dtype, 1, length+1)
	switch {
	case !v.Present():
		// The first element is the source, and the vector follows it.
		e.kernels.Cast[dtype][dtype](vector.from(0, 1).data, buffer.float(dtype, neutral), nil, nil, length, api.RepeatA)
		return vector.from(0, 1).data, nil
	case v.Rank() == 1:
		e.copyBlock(vector, matrixOf(v), 1, length)
		return vector.data, nil
	default:
		return vector.data, e.convert(c, &api.View{DType: dtype, Layout: api.RowMajor(v.Shape...), Data: *buffer}, v)
	}
}

// layerNormInPasses takes rows that are too long for one call of a kernel. They
// are the axes from first on.
func (e *engine) layerNormInPasses(c *api.Call, first, length int) error {
	p := passes{engine: e, call: c}
	dtype, shape := c.DType().Compute(), slices.Clone(c.Out[0].Shape)
	for axis := first; axis < len(shape); axis++ {
		shape[axis] = 1
	}
	x, y := p.operands()
	row, squares := p.temporary(api.RowMajor(shape...)), p.temporary(y.Layout)
	mean := func(of *api.View) *api.View {
		p.reduce(api.Sum, row, of)
		p.apply(api.Div, row, row, floatScalar(dtype, float64(length)))
		return row
	}
	p.apply(api.Sub, y, x, mean(x))
	// A second mean takes out the rounding error of a large first one.
	p.apply(api.Sub, y, y, mean(y))
	p.apply(api.Mul, squares, y, y)
	p.apply(api.Add, row, mean(squares), floatScalar(dtype, c.Attrs.Float(api.AttrEps)))
	p.apply(api.Sqrt, row, row)
	p.apply(api.Div, y, y, row)
	if weight := &c.In[1]; weight.Present() {
		p.apply(api.Mul, y, y, p.widened(weight))
	}
	if bias := &c.In[2]; bias.Present() {
		p.apply(api.Add, y, y, p.widened(bias))
	}
	return p.finish(y)
}
