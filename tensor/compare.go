package tensor

import "github.com/kiln/kiln/api"

// Eq returns the bool tensor t == other.
func (t *Tensor) Eq(other *Tensor) *Tensor { return begin(api.Eq, t, other).result() }

// EqScalar is [Tensor.Eq] with a Go number.
func (t *Tensor) EqScalar(x Number) *Tensor { return begin(api.Eq, t).withNumber(x).result() }

// Ne returns the bool tensor t != other.
func (t *Tensor) Ne(other *Tensor) *Tensor { return begin(api.Ne, t, other).result() }

// NeScalar is [Tensor.Ne] with a Go number.
func (t *Tensor) NeScalar(x Number) *Tensor { return begin(api.Ne, t).withNumber(x).result() }

// Lt returns the bool tensor t < other.
func (t *Tensor) Lt(other *Tensor) *Tensor { return begin(api.Lt, t, other).result() }

// LtScalar is [Tensor.Lt] with a Go number.
func (t *Tensor) LtScalar(x Number) *Tensor { return begin(api.Lt, t).withNumber(x).result() }

// Le returns the bool tensor t <= other.
func (t *Tensor) Le(other *Tensor) *Tensor { return begin(api.Le, t, other).result() }

// LeScalar is [Tensor.Le] with a Go number.
func (t *Tensor) LeScalar(x Number) *Tensor { return begin(api.Le, t).withNumber(x).result() }

// Gt returns the bool tensor t > other.
func (t *Tensor) Gt(other *Tensor) *Tensor { return begin(api.Gt, t, other).result() }

// GtScalar is [Tensor.Gt] with a Go number.
func (t *Tensor) GtScalar(x Number) *Tensor { return begin(api.Gt, t).withNumber(x).result() }

// Ge returns the bool tensor t >= other.
func (t *Tensor) Ge(other *Tensor) *Tensor { return begin(api.Ge, t, other).result() }

// GeScalar is [Tensor.Ge] with a Go number.
func (t *Tensor) GeScalar(x Number) *Tensor { return begin(api.Ge, t).withNumber(x).result() }

// IsNaN returns the bool tensor of where t, a float, is NaN.
func (t *Tensor) IsNaN() *Tensor { return begin(api.IsNaN, t).result() }

// IsInf returns the bool tensor of where t, a float, is infinite, with either sign.
func (t *Tensor) IsInf() *Tensor { return begin(api.IsInf, t).result() }

// Sign returns -1, 0 or 1 as t is below, at or above zero, and NaN for NaN.
func (t *Tensor) Sign() *Tensor { return begin(api.Sign, t).result() }
