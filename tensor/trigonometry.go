package tensor

import "github.com/kiln/kiln/api"

// Sin returns the sine of each element, in radians.
func (t *Tensor) Sin() *Tensor { return begin(api.Sin, t).result() }

// Cos returns the cosine of each element, in radians.
func (t *Tensor) Cos() *Tensor { return begin(api.Cos, t).result() }

// Tan returns the tangent of each element, in radians.
func (t *Tensor) Tan() *Tensor { return begin(api.Tan, t).result() }

// Asin returns the arcsine of each element, from -π/2 to π/2, or NaN outside [-1, 1].
func (t *Tensor) Asin() *Tensor { return begin(api.Asin, t).result() }

// Acos returns the arccosine of each element, from 0 to π, or NaN outside [-1, 1].
func (t *Tensor) Acos() *Tensor { return begin(api.Acos, t).result() }

// Atan returns the arctangent of each element, from -π/2 to π/2.
func (t *Tensor) Atan() *Tensor { return begin(api.Atan, t).result() }

// Atan2 returns the angle of each point (x, t), from -π to π.
func (t *Tensor) Atan2(x *Tensor) *Tensor { return begin(api.Atan2, t, x).result() }

// Hypot returns √(t² + other²), even where the squares would overflow or vanish.
func (t *Tensor) Hypot(other *Tensor) *Tensor { return begin(api.Hypot, t, other).result() }
