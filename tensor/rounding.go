package tensor

import "github.com/kiln/kiln/api"

// Round returns the whole number nearest to each element, and the even one of two.
func (t *Tensor) Round() *Tensor { return begin(api.Round, t).result() }

// Floor returns each element rounded down.
func (t *Tensor) Floor() *Tensor { return begin(api.Floor, t).result() }

// Ceil returns each element rounded up.
func (t *Tensor) Ceil() *Tensor { return begin(api.Ceil, t).result() }

// Trunc returns each element rounded toward zero.
func (t *Tensor) Trunc() *Tensor { return begin(api.Trunc, t).result() }
