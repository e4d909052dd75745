package tensor

import "github.com/kiln/kiln/api"

// Round returns the whole number nearest to each element, and the even one of two.
func (t *Tensor) Round() *Tensor { return unary(api.Round, t) }

// Floor returns each element rounded down.
func (t *Tensor) Floor() *Tensor { return unary(api.Floor, t) }

// Ceil returns each element rounded up.
func (t *Tensor) Ceil() *Tensor { return unary(api.Ceil, t) }

// Trunc returns each element rounded toward zero.
func (t *Tensor) Trunc() *Tensor { return unary(api.Trunc, t) }
