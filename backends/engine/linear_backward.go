package engine

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

func init() { drivers[api.LinearBackward] = (*engine).linearBackward }

// linearBackward is two products, which read their transposed operands in place, and a sum.
func (e *engine) linearBackward(c *api.Call) error {
	const ofInput, ofWeight, ofBias = 0, 1, 2
	grad, x, weight := &c.In[0], &c.In[1], &c.In[2]
	outputs, inputs := weight.Shape[0], weight.Shape[1]
	samples := (&api.Layout{Shape: x.Shape[:x.Rank()-1]}).Len()

	err := e.withRows(c, grad, func(grads block) error {
		if dst := c.Gradient(ofInput); dst != nil {
			if err := e.multiply(c, dst, grads, matrixOf(weight), samples, inputs, outputs); err != nil {
				return err
			}
		}
		dst := c.Gradient(ofWeight)
		if dst == nil {
			return nil
		}
		return e.withRows(c, x, func(rows block) error {
			return e.multiply(c, dst, grads.transposed(), rows, outputs, inputs, samples)
		})
	})
	dst := c.Gradient(ofBias)
	if err != nil || dst == nil {
		return err
	}
	w := newWorkspace()
	defer w.release()
	sums := api.View{DType: dst.DType, Layout: w.unitLayout(grad.Rank(), dst.Offset), Data: dst.Data}
	sums.Shape[grad.Rank()-1], sums.Strides[grad.Rank()-1] = outputs, 1
	return e.reduce(c, api.Sum, &sums, grad)
}

// multiply sets the row-major dst to a·b, where a is m×k and b is k×n.
func (e *engine) multiply(c *api.Call, dst *api.View, a, b block, m, n, k int) error {
	if dst.Len() == 0 {
		return nil
	}
	p := e.newProduct(c)
	p.m, p.n, p.k = m, n, k
	p.a, p.add, p.c = a, block{}, block{dst.Pointer(), dst.DType, n, 1}
	p.setB(b)
	return p.run()
}

// withRows gives use the matrix whose rows are v's lines along its last axis.
// That is a copy only if no one stride leads through the other axes.
func (e *engine) withRows(c *api.Call, v *api.View, use func(block) error) error {
	rows, count, regular := matrixOf(v), 1, true
	for axis := v.Rank() - 2; axis >= 0; axis-- {
		if count == 1 {
			rows.row = v.Strides[axis]
		}
		regular = regular && (v.Shape[axis] == 1 || v.Strides[axis] == count*rows.row)
		count *= v.Shape[axis]
	}
	if regular || v.Len() == 0 {
		return use(rows)
	}
	bytes := v.Len() * v.DType.Size()
	if err := bufpool.CheckSize(bytes); err != nil {
		return err
	}
	buffer := bufpool.Get(bytes)
	defer buffer.Release()
	dense := api.View{DType: v.DType, Layout: api.RowMajor(v.Shape...), Data: buffer.Bytes}
	if err := e.convert(c, &dense, v); err != nil {
		return err
	}
	return use(block{bufferStart(buffer), v.DType, v.Shape[v.Rank()-1], 1})
}
