package tensor

import "github.com/kiln/kiln/api"

// BitwiseAnd returns t & other, on integers or bool.
func (t *Tensor) BitwiseAnd(other *Tensor) *Tensor { return begin(api.BitwiseAnd, t, other).result() }

// BitwiseAndScalar is [Tensor.BitwiseAnd] with a Go number.
func (t *Tensor) BitwiseAndScalar(x Number) *Tensor { return begin(api.BitwiseAnd, t).withNumber(x).result() }

// BitwiseOr returns t | other, on integers or bool.
func (t *Tensor) BitwiseOr(other *Tensor) *Tensor { return begin(api.BitwiseOr, t, other).result() }

// BitwiseOrScalar is [Tensor.BitwiseOr] with a Go number.
func (t *Tensor) BitwiseOrScalar(x Number) *Tensor { return begin(api.BitwiseOr, t).withNumber(x).result() }

// BitwiseXor returns t ^ other, on integers or bool.
func (t *Tensor) BitwiseXor(other *Tensor) *Tensor { return begin(api.BitwiseXor, t, other).result() }

// BitwiseXorScalar is [Tensor.BitwiseXor] with a Go number.
func (t *Tensor) BitwiseXorScalar(x Number) *Tensor { return begin(api.BitwiseXor, t).withNumber(x).result() }
