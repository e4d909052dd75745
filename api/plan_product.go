package api

import "cmp"

func init() {
	opTable[MatMul] = define("matmul(a, b)", Numbers, planMatMul)
	opTable[Linear] = define("linear(x, weight, bias?, residual?)", Floats, planLinear,
		oneOf(AttrActivation, None, ActivationRelu, ActivationGelu, ActivationSilu))
}

func planMatMul(c *Call) error {
	a, b := &c.In[0], &c.In[1]
	if err := c.needDType(1); err != nil {
		return err
	}
	if a.Rank() == 0 || b.Rank() == 0 {
		return Errorf(ErrShape, "cannot multiply %s by %s: each needs at least one axis", FormatShape(a.Shape), FormatShape(b.Shape))
	}
	aBatch, bBatch := max(a.Rank()-2, 0), max(b.Rank()-2, 0)
	if columns, rows := a.Shape[a.Rank()-1], b.Shape[bBatch]; columns != rows {
		return Errorf(ErrShape, "cannot multiply %s by %s: the inner sizes %d and %d differ",
			FormatShape(a.Shape), FormatShape(b.Shape), columns, rows)
	}
	out := c.result(c.dtype, a.Shape[:aBatch])
	var ok bool
	if out.Shape, ok = broadcast(out.Shape, b.Shape[:bBatch]); !ok {
		return Errorf(ErrShape, "cannot multiply %s by %s: the batch axes do not broadcast", FormatShape(a.Shape), FormatShape(b.Shape))
	}
	out.Shape = append(out.Shape, a.Shape[aBatch:a.Rank()-1]...)
	out.Shape = append(out.Shape, b.Shape[bBatch+1:]...)
	out.SetRowMajor()
	return nil
}

func planLinear(c *Call) error {
	const bias, residual = 2, 3
	x, weight := &c.In[0], &c.In[1]
	if x.Rank() == 0 || weight.Rank() != 2 || x.Shape[x.Rank()-1] != weight.Shape[1] {
		return Errorf(ErrShape, "x %s and weight %s must be [..., in] and [out, in]", FormatShape(x.Shape), FormatShape(weight.Shape))
	}
	out := c.result(c.dtype, x.Shape)
	out.Shape[x.Rank()-1] = weight.Shape[0]
	out.SetRowMajor()
	return cmp.Or(
		c.needWeightDType(1, bias), c.needDType(residual),
		c.needShape(bias, weight.Shape[:1]), c.needBroadcast(residual, out.Shape))
}
