package tensor

import "github.com/kiln/kiln/api"

// Sqrt returns the square root of each element.
func (t *Tensor) Sqrt() *Tensor { return unary(api.Sqrt, t) }

// Rsqrt returns 1 over the square root of each element.
func (t *Tensor) Rsqrt() *Tensor { return unary(api.Rsqrt, t) }

// Reciprocal returns 1 over each element.
func (t *Tensor) Reciprocal() *Tensor { return unary(api.Reciprocal, t) }

// Erf returns the error function of each element.
func (t *Tensor) Erf() *Tensor { return unary(api.Erf, t) }

// Neg returns each element negated.
func (t *Tensor) Neg() *Tensor { return unary(api.Neg, t) }

// Abs returns the magnitude of each element.
func (t *Tensor) Abs() *Tensor { return unary(api.Abs, t) }
