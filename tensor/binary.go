package tensor

import "github.com/kiln/kiln/api"

// Add returns t + other.
func (t *Tensor) Add(other *Tensor) *Tensor { return begin(api.Add, t, other).result() }

// AddScalar is [Tensor.Add] with a Go number.
func (t *Tensor) AddScalar(x Number) *Tensor { return begin(api.Add, t).withNumber(x).result() }

// Sub returns t - other.
func (t *Tensor) Sub(other *Tensor) *Tensor { return begin(api.Sub, t, other).result() }

// SubScalar is [Tensor.Sub] with a Go number.
func (t *Tensor) SubScalar(x Number) *Tensor { return begin(api.Sub, t).withNumber(x).result() }

// Mul returns t * other.
func (t *Tensor) Mul(other *Tensor) *Tensor { return begin(api.Mul, t, other).result() }

// MulScalar is [Tensor.Mul] with a Go number.
func (t *Tensor) MulScalar(x Number) *Tensor { return begin(api.Mul, t).withNumber(x).result() }

// Div returns t / other. Integers truncate, and their division by zero is an error.
func (t *Tensor) Div(other *Tensor) *Tensor { return begin(api.Div, t, other).result() }

// DivScalar is [Tensor.Div] with a Go number.
func (t *Tensor) DivScalar(x Number) *Tensor { return begin(api.Div, t).withNumber(x).result() }

// FloorDivide returns t / other, rounded down. An integer division by zero is an error,
// here and in [Tensor.Remainder] and [Tensor.Fmod].
func (t *Tensor) FloorDivide(other *Tensor) *Tensor { return begin(api.FloorDivide, t, other).result() }

// FloorDivideScalar is [Tensor.FloorDivide] with a Go number.
func (t *Tensor) FloorDivideScalar(x Number) *Tensor {
	return begin(api.FloorDivide, t).withNumber(x).result()
}

// Remainder returns what [Tensor.FloorDivide] leaves, which has the sign of other.
func (t *Tensor) Remainder(other *Tensor) *Tensor { return begin(api.Remainder, t, other).result() }

// RemainderScalar is [Tensor.Remainder] with a Go number.
func (t *Tensor) RemainderScalar(x Number) *Tensor {
	return begin(api.Remainder, t).withNumber(x).result()
}

// Fmod returns what a truncated division leaves, which has the sign of t, like Go's %.
func (t *Tensor) Fmod(other *Tensor) *Tensor { return begin(api.Fmod, t, other).result() }

// FmodScalar is [Tensor.Fmod] with a Go number.
func (t *Tensor) FmodScalar(x Number) *Tensor { return begin(api.Fmod, t).withNumber(x).result() }

// Maximum returns the larger of t and other, or NaN if either is.
func (t *Tensor) Maximum(other *Tensor) *Tensor { return begin(api.Maximum, t, other).result() }

// MaximumScalar is [Tensor.Maximum] with a Go number.
func (t *Tensor) MaximumScalar(x Number) *Tensor { return begin(api.Maximum, t).withNumber(x).result() }

// Minimum returns the smaller of t and other, or NaN if either is.
func (t *Tensor) Minimum(other *Tensor) *Tensor { return begin(api.Minimum, t, other).result() }

// MinimumScalar is [Tensor.Minimum] with a Go number.
func (t *Tensor) MinimumScalar(x Number) *Tensor { return begin(api.Minimum, t).withNumber(x).result() }

// Pow returns t to the power of other. An integer to a negative power is 0,
// unless it is 1 or -1.
func (t *Tensor) Pow(other *Tensor) *Tensor { return begin(api.Pow, t, other).result() }

// PowScalar is [Tensor.Pow] with a Go number.
func (t *Tensor) PowScalar(x Number) *Tensor { return begin(api.Pow, t).withNumber(x).result() }
