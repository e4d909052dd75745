package tensor

import "github.com/kiln/kiln/api"

// Where returns a where the bool tensor cond is true, and b elsewhere. All three broadcast.
func Where(cond, a, b *Tensor) *Tensor { return begin(api.Where, cond, a, b).result() }

// WhereScalar is [Where] with a Go number for b. [Tensor.MaskedFill] takes one for a.
func WhereScalar(cond, a *Tensor, b Number) *Tensor {
	return begin(api.Where, cond, a).withNumberLike(1, b).result()
}

// Clamp returns t raised to low and then lowered to high, or NaN if any of them
// is. A nil bound is no bound.
func (t *Tensor) Clamp(low, high *Tensor) *Tensor { return begin(api.Clamp, t, low, high).result() }

// ClampScalar is [Tensor.Clamp] with Go numbers, or nil.
func (t *Tensor) ClampScalar(low, high Number) *Tensor {
	c := begin(api.Clamp, t)
	for _, bound := range [...]Number{low, high} {
		if bound == nil {
			c.addOperand(nil)
		} else {
			c.withNumber(bound)
		}
	}
	return c.result()
}
