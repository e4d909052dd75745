package tensor

import "github.com/kiln/kiln/api"

// Add returns t + other.
func (t *Tensor) Add(other *Tensor) *Tensor { return binary(api.Add, t, other) }

// AddScalar is [Tensor.Add] with a Go number.
func (t *Tensor) AddScalar(x Number) *Tensor { return binaryWithNumber(api.Add, t, x) }

// Sub returns t - other.
func (t *Tensor) Sub(other *Tensor) *Tensor { return binary(api.Sub, t, other) }

// SubScalar is [Tensor.Sub] with a Go number.
func (t *Tensor) SubScalar(x Number) *Tensor { return binaryWithNumber(api.Sub, t, x) }

// Mul returns t * other.
func (t *Tensor) Mul(other *Tensor) *Tensor { return binary(api.Mul, t, other) }

// MulScalar is [Tensor.Mul] with a Go number.
func (t *Tensor) MulScalar(x Number) *Tensor { return binaryWithNumber(api.Mul, t, x) }

// Div returns t / other. Integers truncate, and their division by zero is an error.
func (t *Tensor) Div(other *Tensor) *Tensor { return binary(api.Div, t, other) }

// DivScalar is [Tensor.Div] with a Go number.
func (t *Tensor) DivScalar(x Number) *Tensor { return binaryWithNumber(api.Div, t, x) }

// FloorDivide returns t / other, rounded down. An integer division by zero is an error,
// here and in [Tensor.Remainder] and [Tensor.Fmod].
func (t *Tensor) FloorDivide(other *Tensor) *Tensor { return binary(api.FloorDivide, t, other) }

// FloorDivideScalar is [Tensor.FloorDivide] with a Go number.
func (t *Tensor) FloorDivideScalar(x Number) *Tensor {
	return binaryWithNumber(api.FloorDivide, t, x)
}

// Remainder returns what [Tensor.FloorDivide] leaves, which has the sign of other.
func (t *Tensor) Remainder(other *Tensor) *Tensor { return binary(api.Remainder, t, other) }

// RemainderScalar is [Tensor.Remainder] with a Go number.
func (t *Tensor) RemainderScalar(x Number) *Tensor {
	return binaryWithNumber(api.Remainder, t, x)
}

// Fmod returns what a truncated division leaves, which has the sign of t, like Go's %.
func (t *Tensor) Fmod(other *Tensor) *Tensor { return binary(api.Fmod, t, other) }

// FmodScalar is [Tensor.Fmod] with a Go number.
func (t *Tensor) FmodScalar(x Number) *Tensor { return binaryWithNumber(api.Fmod, t, x) }

// Maximum returns the larger of t and other, or NaN if either is.
func (t *Tensor) Maximum(other *Tensor) *Tensor { return binary(api.Maximum, t, other) }

// MaximumScalar is [Tensor.Maximum] with a Go number.
func (t *Tensor) MaximumScalar(x Number) *Tensor { return binaryWithNumber(api.Maximum, t, x) }

// Minimum returns the smaller of t and other, or NaN if either is.
func (t *Tensor) Minimum(other *Tensor) *Tensor { return binary(api.Minimum, t, other) }

// MinimumScalar is [Tensor.Minimum] with a Go number.
func (t *Tensor) MinimumScalar(x Number) *Tensor { return binaryWithNumber(api.Minimum, t, x) }

// Pow returns t to the power of other. An integer to a negative power is 0,
// unless it is 1 or -1.
func (t *Tensor) Pow(other *Tensor) *Tensor { return binary(api.Pow, t, other) }

// PowScalar is [Tensor.Pow] with a Go number.
func (t *Tensor) PowScalar(x Number) *Tensor { return binaryWithNumber(api.Pow, t, x) }
