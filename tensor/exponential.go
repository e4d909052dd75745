package tensor

import "github.com/kiln/kiln/api"

// Exp returns e to the power of each element.
func (t *Tensor) Exp() *Tensor { return unary(api.Exp, t) }

// Expm1 returns exp(x) - 1 of each element, without losing the digits of a small x.
func (t *Tensor) Expm1() *Tensor { return unary(api.Expm1, t) }

// Log returns the natural logarithm of each element.
func (t *Tensor) Log() *Tensor { return unary(api.Log, t) }

// Log1p returns log(1 + x) of each element, without losing the digits of a small x.
func (t *Tensor) Log1p() *Tensor { return unary(api.Log1p, t) }

// Log2 returns the binary logarithm of each element.
func (t *Tensor) Log2() *Tensor { return unary(api.Log2, t) }

// Log10 returns the decimal logarithm of each element.
func (t *Tensor) Log10() *Tensor { return unary(api.Log10, t) }

// Sinh returns the hyperbolic sine of each element.
func (t *Tensor) Sinh() *Tensor { return unary(api.Sinh, t) }

// Cosh returns the hyperbolic cosine of each element.
func (t *Tensor) Cosh() *Tensor { return unary(api.Cosh, t) }

// Tanh returns the hyperbolic tangent of each element.
func (t *Tensor) Tanh() *Tensor { return unary(api.Tanh, t) }

// Asinh returns the inverse hyperbolic sine of each element.
func (t *Tensor) Asinh() *Tensor { return unary(api.Asinh, t) }

// Acosh returns the inverse hyperbolic cosine of each element, and NaN below 1.
func (t *Tensor) Acosh() *Tensor { return unary(api.Acosh, t) }

// Atanh returns the inverse hyperbolic tangent of each element, and NaN outside [-1, 1].
func (t *Tensor) Atanh() *Tensor { return unary(api.Atanh, t) }
