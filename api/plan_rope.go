package api

import "cmp"

func init() {
	opTable[Rope] = define("rope(x, cos, sin)", Floats, planRope, boolOr(AttrInterleaved, false))
}

// planRope keeps x's memory order, but for the last axis, which lies innermost.
func planRope(c *Call) error {
	const cos, sin = 1, 2
	x := &c.In[0]
	last := x.Rank() - 1
	if last < 0 || x.Shape[last]%2 != 0 {
		return Errorf(ErrShape, "x has shape %s, but its last axis must hold pairs", FormatShape(x.Shape))
	}
	var order, pairs [MaxRank]int
	if out := c.result(c.dtype, x.Shape); x.IsContiguous() {
		out.SetRowMajor()
	} else {
		outer := Layout{Shape: x.Shape[:last], Strides: x.Strides[:last]}
		out.SetDense(append(outer.Order(order[:0]), last))
	}
	copy(pairs[:], x.Shape)
	pairs[last] /= 2
	return cmp.Or(c.needDType(cos, sin), c.needBroadcast(cos, pairs[:last+1]), c.needBroadcast(sin, pairs[:last+1]))
}
