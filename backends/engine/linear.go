package engine

import "github.com/kiln/kiln/api"

func init() { drivers[api.Linear] = (*engine).linear }

func (e *engine) linear(c *api.Call) error {
	x, weight, bias, residual, out := &c.In[0], &c.In[1], &c.In[2], &c.In[3], &c.Out[0]
	if coded, ok := weight.Prepared.(*codedWeight); ok && coded.suitsFloats(e, x) {
		return e.multiplyCoded(c, coded, 0)
	}
	p := e.newProduct(c)
	p.m, p.n, p.k = 1, weight.Shape[0], weight.Shape[1]
	p.a, p.bias, p.add = matrixOf(x), matrixOf(bias), matrixOf(residual)
	p.c = block{out.Pointer(), out.DType, p.n, 1}
	p.activation = e.activation(c.Attrs.Text(api.AttrActivation), p.dtype)
	if packed, ok := weight.Prepared.(panelSource); ok {
		p.b = packed
	} else {
		p.setB(matrixOf(weight).transposed())
	}
	for n := 2; n <= out.Rank(); n++ {
		p.addAxis(out.Shape[out.Rank()-n], batchOffsets{
			operandA: strideFromEnd(x, n), operandC: strideFromEnd(out, n), operandAdd: strideFromEnd(residual, n),
		})
	}
	return p.run()
}

// activation returns the kernel for a value of AttrActivation, or nil for none.
func (e *engine) activation(name string, dtype api.DType) api.MapKernel {
	switch name {
	case api.ActivationRelu:
		return e.kernels.Map[api.Relu][dtype]
	case api.ActivationGelu:
		return e.kernels.Map[api.Gelu][dtype]
	case api.ActivationSilu:
		return e.kernels.Map[api.Silu][dtype]
	default:
		return nil
	}
}
