package engine

import "github.com/kiln/kiln/api"

func init() { drivers[api.GeluBackward] = (*engine).geluBackward }

func (e *engine) geluBackward(c *api.Call) error {
	if c.Attrs.Text(api.AttrApproximate) == api.ApproximateTanh {
		return e.mapCall(c, e.kernels.GeluTanhBackward[c.DType().Compute()])
	}
	return e.elementwise(c)
}
