package tensor

import "github.com/kiln/kiln/api"

// BitwiseAnd returns t & other, on integers or bool.
func (t *Tensor) BitwiseAnd(other *Tensor) *Tensor { return begin(api.BitwiseAnd, t, other).result() }

// BitwiseAndScalar is [Tensor.BitwiseAnd] with a Go number.
func (t *Tensor) BitwiseAndScalar(x Number) *Tensor {
	return begin(api.BitwiseAnd, t).withNumber(x).result()
}

// BitwiseOr returns t | other, on integers or bool.
func (t *Tensor) BitwiseOr(other *Tensor) *Tensor { return begin(api.BitwiseOr, t, other).result() }

// BitwiseOrScalar is [Tensor.BitwiseOr] with a Go number.
func (t *Tensor) BitwiseOrScalar(x Number) *Tensor {
	return begin(api.BitwiseOr, t).withNumber(x).result()
}

// BitwiseXor returns t ^ other, on integers or bool.
func (t *Tensor) BitwiseXor(other *Tensor) *Tensor { return begin(api.BitwiseXor, t, other).result() }

// BitwiseXorScalar is [Tensor.BitwiseXor] with a Go number.
func (t *Tensor) BitwiseXorScalar(x Number) *Tensor {
	return begin(api.BitwiseXor, t).withNumber(x).result()
}

// BitwiseNot returns ^t on integers, and !t on bool.
func (t *Tensor) BitwiseNot() *Tensor { return begin(api.BitwiseNot, t).result() }

// ShiftLeft returns t << other. A count that is negative or too large shifts every bit out.
func (t *Tensor) ShiftLeft(other *Tensor) *Tensor { return begin(api.ShiftLeft, t, other).result() }

// ShiftLeftScalar is [Tensor.ShiftLeft] with a Go number.
func (t *Tensor) ShiftLeftScalar(x Number) *Tensor {
	return begin(api.ShiftLeft, t).withNumber(x).result()
}

// ShiftRight returns t >> other, keeping the sign. A count that is negative or too
// large shifts every bit out.
func (t *Tensor) ShiftRight(other *Tensor) *Tensor { return begin(api.ShiftRight, t, other).result() }

// ShiftRightScalar is [Tensor.ShiftRight] with a Go number.
func (t *Tensor) ShiftRightScalar(x Number) *Tensor {
	return begin(api.ShiftRight, t).withNumber(x).result()
}
