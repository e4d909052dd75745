package api

import "unsafe"

// RopeKernels is the part of [Kernels] for rotary embeddings. It has entries for
// f16 and bf16 too, which compute in f32.
type RopeKernels struct {
	// RopeSplit has pair i at elements i and i+gap of a row.
	RopeSplit [NumDTypes]RopeKernel
	// RopeInterleaved has it at 2*i and 2*i+1, and ignores the gaps.
	RopeInterleaved [NumDTypes]RopeKernel
}

// RopeKernel turns each pair (a, b) in each row of x into
//
//	(a*cos[i] - b*sin[i], b*cos[i] + a*sin[i])
//
// The strides lead from row to row.
type RopeKernel func(dst, x, cos, sin unsafe.Pointer, rows, pairs, dstStride, xStride, cosStride, sinStride, dstGap, xGap int)
