package kernels

import (
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// signOf is x with every bit but the sign cleared.
func signOf(x vec.Vec) vec.Vec { return x.And(vec.SignBit(x.Type)) }

// hasSignBit is true for negative numbers and for -0.
func hasSignBit(x vec.Vec) vec.Mask { return x.As(vec.Signed(x.Type)).Lt(0) }
