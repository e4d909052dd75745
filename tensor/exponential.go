package tensor

import "github.com/kiln/kiln/api"

// Exp returns e to the power of each element.
func (t *Tensor) Exp() *Tensor { return begin(api.Exp, t).result() }

// Expm1 returns exp(x) - 1 of each element, without losing the digits of a small x.
func (t *Tensor) Expm1() *Tensor { return begin(api.Expm1, t).result() }

// Log returns the natural logarithm of each element.
func (t *Tensor) Log() *Tensor { return begin(api.Log, t).result() }

// Log1p returns log(1 + x) of each element, without losing the digits of a small x.
func (t *Tensor) Log1p() *Tensor { return begin(api.Log1p, t).result() }

// Log2 returns the binary logarithm of each element.
func (t *Tensor) Log2() *Tensor { return begin(api.Log2, t).result() }

// Log10 returns the decimal logarithm of each element.
func (t *Tensor) Log10() *Tensor { return begin(api.Log10, t).result() }

// Sinh returns the hyperbolic sine of each element.
func (t *Tensor) Sinh() *Tensor { return begin(api.Sinh, t).result() }

// Cosh returns the hyperbolic cosine of each element.
func (t *Tensor) Cosh() *Tensor { return begin(api.Cosh, t).result() }

// Tanh returns the hyperbolic tangent of each element.
func (t *Tensor) Tanh() *Tensor { return begin(api.Tanh, t).result() }

// Asinh returns the inverse hyperbolic sine of each element.
func (t *Tensor) Asinh() *Tensor { return begin(api.Asinh, t).result() }

// Acosh returns the inverse hyperbolic cosine of each element, and NaN below 1.
func (t *Tensor) Acosh() *Tensor { return begin(api.Acosh, t).result() }

// Atanh returns the inverse hyperbolic tangent of each element, and NaN outside [-1, 1].
func (t *Tensor) Atanh() *Tensor { return begin(api.Atanh, t).result() }
