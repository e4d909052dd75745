package tensor

import "github.com/kiln/kiln/api"

// BitwiseAnd returns t & other, on integers or bool.
func (t *Tensor) BitwiseAnd(other *Tensor) *Tensor { return binary(api.BitwiseAnd, t, other) }

// BitwiseAndScalar is [Tensor.BitwiseAnd] with a Go number.
func (t *Tensor) BitwiseAndScalar(x Number) *Tensor {
	return binaryWithNumber(api.BitwiseAnd, t, x)
}

// BitwiseOr returns t | other, on integers or bool.
func (t *Tensor) BitwiseOr(other *Tensor) *Tensor { return binary(api.BitwiseOr, t, other) }

// BitwiseOrScalar is [Tensor.BitwiseOr] with a Go number.
func (t *Tensor) BitwiseOrScalar(x Number) *Tensor {
	return binaryWithNumber(api.BitwiseOr, t, x)
}

// BitwiseXor returns t ^ other, on integers or bool.
func (t *Tensor) BitwiseXor(other *Tensor) *Tensor { return binary(api.BitwiseXor, t, other) }

// BitwiseXorScalar is [Tensor.BitwiseXor] with a Go number.
func (t *Tensor) BitwiseXorScalar(x Number) *Tensor {
	return binaryWithNumber(api.BitwiseXor, t, x)
}

// BitwiseNot returns ^t on integers, and !t on bool.
func (t *Tensor) BitwiseNot() *Tensor { return unary(api.BitwiseNot, t) }

// ShiftLeft returns t << other. A count that is negative or too large shifts every bit out.
func (t *Tensor) ShiftLeft(other *Tensor) *Tensor { return binary(api.ShiftLeft, t, other) }

// ShiftLeftScalar is [Tensor.ShiftLeft] with a Go number.
func (t *Tensor) ShiftLeftScalar(x Number) *Tensor {
	return binaryWithNumber(api.ShiftLeft, t, x)
}

// ShiftRight returns t >> other, keeping the sign. A count that is negative or too
// large shifts every bit out.
func (t *Tensor) ShiftRight(other *Tensor) *Tensor { return binary(api.ShiftRight, t, other) }

// ShiftRightScalar is [Tensor.ShiftRight] with a Go number.
func (t *Tensor) ShiftRightScalar(x Number) *Tensor {
	return binaryWithNumber(api.ShiftRight, t, x)
}
