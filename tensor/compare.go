package tensor

import "github.com/kiln/kiln/api"

// Eq returns the bool tensor t == other.
func (t *Tensor) Eq(other *Tensor) *Tensor { return binary(api.Eq, t, other) }

// EqScalar is [Tensor.Eq] with a Go number.
func (t *Tensor) EqScalar(x Number) *Tensor { return binaryWithNumber(api.Eq, t, x) }

// Ne returns the bool tensor t != other.
func (t *Tensor) Ne(other *Tensor) *Tensor { return binary(api.Ne, t, other) }

// NeScalar is [Tensor.Ne] with a Go number.
func (t *Tensor) NeScalar(x Number) *Tensor { return binaryWithNumber(api.Ne, t, x) }

// Lt returns the bool tensor t < other.
func (t *Tensor) Lt(other *Tensor) *Tensor { return binary(api.Lt, t, other) }

// LtScalar is [Tensor.Lt] with a Go number.
func (t *Tensor) LtScalar(x Number) *Tensor { return binaryWithNumber(api.Lt, t, x) }

// Le returns the bool tensor t <= other.
func (t *Tensor) Le(other *Tensor) *Tensor { return binary(api.Le, t, other) }

// LeScalar is [Tensor.Le] with a Go number.
func (t *Tensor) LeScalar(x Number) *Tensor { return binaryWithNumber(api.Le, t, x) }

// Gt returns the bool tensor t > other.
func (t *Tensor) Gt(other *Tensor) *Tensor { return binary(api.Gt, t, other) }

// GtScalar is [Tensor.Gt] with a Go number.
func (t *Tensor) GtScalar(x Number) *Tensor { return binaryWithNumber(api.Gt, t, x) }

// Ge returns the bool tensor t >= other.
func (t *Tensor) Ge(other *Tensor) *Tensor { return binary(api.Ge, t, other) }

// GeScalar is [Tensor.Ge] with a Go number.
func (t *Tensor) GeScalar(x Number) *Tensor { return binaryWithNumber(api.Ge, t, x) }

// IsNaN returns the bool tensor of where t, a float, is NaN.
func (t *Tensor) IsNaN() *Tensor { return unary(api.IsNaN, t) }

// IsInf returns the bool tensor of where t, a float, is infinite, with either sign.
func (t *Tensor) IsInf() *Tensor { return unary(api.IsInf, t) }

// Sign returns -1, 0 or 1 as t is below, at or above zero, and NaN for NaN.
func (t *Tensor) Sign() *Tensor { return unary(api.Sign, t) }
