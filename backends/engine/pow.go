package engine

import (
	"slices"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Pow] = (*engine).pow }

// pow chooses its kernel once for the whole call, so that an element's result
// does not depend on how the tiles fall.
func (e *engine) pow(c *api.Call) error {
	base, d := &c.In[0], c.DType().Compute()
	if exponent, ok := soleFloat(&c.In[1]); ok {
		if i := slices.Index(api.FixedExponents[:], exponent); i >= 0 {
			m := uniformMapping(e.kernels.FixedPower[i][d], d, lightGrain)
			return e.mapViews(c, &m, &c.Out[0], base)
		}
	}
	return e.elementwise(c)
}

// soleFloat returns the element of a float view that holds one, or repeats one.
func soleFloat(v *api.View) (x float64, ok bool) {
	for axis, size := range v.Shape {
		if size == 0 || size > 1 && v.Strides[axis] != 0 {
			return 0, false
		}
	}
	switch v.DType {
	case api.F64:
		return *(*float64)(v.Pointer()), true
	case api.F32:
		return float64(*(*float32)(v.Pointer())), true
	case api.F16:
		return float64((*api.Float16)(v.Pointer()).Float32()), true
	case api.BF16:
		return float64((*api.BFloat16)(v.Pointer()).Float32()), true
	}
	return 0, false
}
