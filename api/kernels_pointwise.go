package api

// FixedExponents lists the powers that have kernels of their own. The engine
// takes one when every element of a float pow has that exponent.
var FixedExponents = [...]float64{2, 3, 0.5, -0.5, -1, -2}

// SoftplusThreshold is the x above which softplus gives x itself, as PyTorch's does.
const SoftplusThreshold = 20
