package tensor

import "github.com/kiln/kiln/api"

// CumSum returns the running sum along dim. Its dtype is that of [Tensor.Sum].
func (t *Tensor) CumSum(dim int) *Tensor { return t.scan(api.CumSum, dim) }

// CumProd returns the running product along dim. Its dtype is that of [Tensor.Sum].
func (t *Tensor) CumProd(dim int) *Tensor { return t.scan(api.CumProd, dim) }

// CumMax returns the running maximum along dim. It is NaN from the first NaN on.
func (t *Tensor) CumMax(dim int) *Tensor { return t.scan(api.CumMax, dim) }

// CumMin returns the running minimum along dim. It is NaN from the first NaN on.
func (t *Tensor) CumMin(dim int) *Tensor { return t.scan(api.CumMin, dim) }

func (t *Tensor) scan(op api.Op, dim int) *Tensor {
	return begin(op, t).withInt(api.AttrDim, dim).result()
}
