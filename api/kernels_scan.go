package api

// ScanKernels is the part of [Kernels] for running sums, products and extremes.
type ScanKernels struct {
}
