package tensor

import "github.com/kiln/kiln/api"

// Sin returns the sine of each element, in radians.
func (t *Tensor) Sin() *Tensor { return unary(api.Sin, t) }

// Cos returns the cosine of each element, in radians.
func (t *Tensor) Cos() *Tensor { return unary(api.Cos, t) }

// Tan returns the tangent of each element, in radians.
func (t *Tensor) Tan() *Tensor { return unary(api.Tan, t) }

// Asin returns the arcsine of each element, from -π/2 to π/2, or NaN outside [-1, 1].
func (t *Tensor) Asin() *Tensor { return unary(api.Asin, t) }

// Acos returns the arccosine of each element, from 0 to π, or NaN outside [-1, 1].
func (t *Tensor) Acos() *Tensor { return unary(api.Acos, t) }

// Atan returns the arctangent of each element, from -π/2 to π/2.
func (t *Tensor) Atan() *Tensor { return unary(api.Atan, t) }

// Atan2 returns the angle of each point (x, t), from -π to π.
func (t *Tensor) Atan2(x *Tensor) *Tensor { return binary(api.Atan2, t, x) }

// Hypot returns √(t² + other²), even where the squares would overflow or vanish.
func (t *Tensor) Hypot(other *Tensor) *Tensor { return binary(api.Hypot, t, other) }
