package api

// OrderKernels is the part of [Kernels] for sorting and selection.
type OrderKernels struct {
}
