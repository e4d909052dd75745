package tensor

import "github.com/kiln/kiln/api"

// Sqrt returns the square root of each element.
func (t *Tensor) Sqrt() *Tensor { return begin(api.Sqrt, t).result() }

// Rsqrt returns 1 over the square root of each element.
func (t *Tensor) Rsqrt() *Tensor { return begin(api.Rsqrt, t).result() }

// Reciprocal returns 1 over each element.
func (t *Tensor) Reciprocal() *Tensor { return begin(api.Reciprocal, t).result() }

// Erf returns the error function of each element.
func (t *Tensor) Erf() *Tensor { return begin(api.Erf, t).result() }

// Neg returns each element negated.
func (t *Tensor) Neg() *Tensor { return begin(api.Neg, t).result() }

// Abs returns the magnitude of each element.
func (t *Tensor) Abs() *Tensor { return begin(api.Abs, t).result() }
