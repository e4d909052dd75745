package tensor

import "github.com/kiln/kiln/api"

// Exp returns e to the power of each element.
func (t *Tensor) Exp() *Tensor { return begin(api.Exp, t).result() }

// Log returns the natural logarithm of each element.
func (t *Tensor) Log() *Tensor { return begin(api.Log, t).result() }

// Sqrt returns the square root of each element.
func (t *Tensor) Sqrt() *Tensor { return begin(api.Sqrt, t).result() }

// Sin returns the sine of each element, in radians.
func (t *Tensor) Sin() *Tensor { return begin(api.Sin, t).result() }

// Cos returns the cosine of each element, in radians.
func (t *Tensor) Cos() *Tensor { return begin(api.Cos, t).result() }

// Neg returns each element negated.
func (t *Tensor) Neg() *Tensor { return begin(api.Neg, t).result() }

// Abs returns the magnitude of each element.
func (t *Tensor) Abs() *Tensor { return begin(api.Abs, t).result() }
