package api

// IndexKernels is the part of [Kernels] for gathering and scattering.
type IndexKernels struct {
}
