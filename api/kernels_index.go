package api

import "unsafe"

// IndexKernels is the part of [Kernels] for gathering and scattering.
type IndexKernels struct {
	// Gather is line[i*lineStep] = table[i*step+index[i]*stride].
	Gather [NumDTypes]IndexedKernel
	// GatherRows is Gather of runs: line[i*lineStep+c] = table[i*step+index[i]*stride+c]
	// for each c below cols.
	GatherRows [NumDTypes]IndexedRowsKernel
	// Scatter is table[i*step+index[i]*stride] = line[i*lineStep].
	Scatter [NumDTypes]IndexedKernel
	// ScatterWith, for Add, Mul, Minimum and Maximum, is Scatter that combines
	// the new element with the old one.
	ScatterWith [NumOps][NumDTypes]IndexedKernel
}

// IndexedKernel does its work for each i below n, in order. index holds int64
// values. If one is not in [0, size) it returns false, having done some of the others.
type IndexedKernel func(table, line, index unsafe.Pointer, n, size, stride, step, lineStep int) (ok bool)

// IndexedRowsKernel is an [IndexedKernel] that moves cols elements for each index.
type IndexedRowsKernel func(table, line, index unsafe.Pointer, n, size, stride, step, lineStep, cols int) (ok bool)
