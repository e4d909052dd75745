package api

import "unsafe"

// LossKernels is the part of [Kernels] for losses.
type LossKernels struct {
	// CTCStep advances the f64 log probabilities of n states by one frame. step is 1 or -1.
	//
	//	for i := range n {
	//		sum := exp(from[i]) + exp(from[i+step])
	//		if skips[i] > 0 {
	//			sum += exp(from[i+2*step])
	//		}
	//		arrived[i] = log(sum)
	//		dst[i] = arrived[i] + emitted[i]
	//	}
	//
	// It takes the largest term out of the sum first, so nothing underflows.
	CTCStep func(dst, arrived, from, skips, emitted unsafe.Pointer, n, step int)
}
