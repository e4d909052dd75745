package api

import (
	"cmp"
	"math"
)

func init() {
	opTable[Attention] = define("attention(q, k, v, mask?, bias?)", Floats, planAttention,
		optional(AttrScale), floatOr(AttrSoftcap, 0), oneOf(AttrCausal, None, CausalTopLeft, CausalBottomRight))
}

// planAttention gives the result q's order of batch, heads and length, so that
// heads which were split off by a view merge again by a view.
func planAttention(c *Call) error {
	const mask, bias = 3, 4
	q, k, v := &c.In[0], &c.In[1], &c.In[2]
	mismatch := func(problem string) error {
		return Errorf(ErrShape, "q %s, k %s and v %s %s", FormatShape(q.Shape), FormatShape(k.Shape), FormatShape(v.Shape), problem)
	}
	switch {
	case q.Rank() != 4 || k.Rank() != 4 || v.Rank() != 4:
		return mismatch("must each be [batch, heads, length, dim]")
	case k.Shape[0] != q.Shape[0] || v.Shape[0] != q.Shape[0]:
		return mismatch("must have the same batch size")
	case k.Shape[1] != v.Shape[1] || k.Shape[2] != v.Shape[2]:
		return mismatch("do not fit: k and v must have the same heads and length")
	case q.Shape[1] != k.Shape[1] && (k.Shape[1] == 0 || q.Shape[1]%k.Shape[1] != 0):
		return mismatch("do not fit: q's heads must be a multiple of k's")
	case q.Shape[3] != k.Shape[3]:
		return mismatch("do not fit: q and k must have the same last size")
	case c.In[mask].Present() && c.In[mask].DType != Bool:
		return Errorf(ErrDType, "mask is %v but must be bool; pass an additive mask as the bias", c.In[mask].DType)
	}
	out := c.result(c.dtype, q.Shape)
	out.Shape[3] = v.Shape[3]
	var order [4]int
	outer := Layout{Shape: q.Shape[:3], Strides: q.Strides[:3]}
	out.SetDense(append(outer.Order(order[:0]), 3))

	scores := []int{q.Shape[0], q.Shape[1], q.Shape[2], k.Shape[2]}
	if !c.Attrs.Has(AttrScale) {
		c.Attrs.SetFloat(AttrScale, 1/math.Sqrt(float64(max(q.Shape[3], 1))))
	}
	return cmp.Or(
		c.needDType(1, 2, bias), c.needNonNegative(AttrSoftcap),
		c.needBroadcast(mask, scores), c.needBroadcast(bias, scores))
}

func (c *Call) needNonNegative(a Attr) error {
	if value := c.Attrs.Float(a); value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return Errorf(ErrArgument, "%v is %v but must be finite and not negative", a, value)
	}
	return nil
}
