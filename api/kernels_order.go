package api

import "unsafe"

// Sorting works on keys and words.
//
// An element's key is a number that orders as the element does. For an integer
// or a boolean it is the value. For a float it is the bits of the magnitude, with
// the float's sign, and for every NaN one more than the key of infinity.
//
// A word is an int64 from 0 to LastWord that holds a key above an index. No two
// words of a line are equal, so any way of sorting them is stable. Words order
// alike as float64s, for CPUs that have no minimum of 64-bit integers.
const (
	// WordBits is the size of a key and an index together.
	WordBits = 62
	// IndexBits is what a key of 32 bits leaves to the index.
	IndexBits = WordBits - 32
	// LastWord is padding, which sorts after every other word.
	LastWord = 1 << WordBits
	// WordBlock divides the number of words that SortRuns gets.
	WordBlock = 128
	// PeakBlock divides both counts that a PeakKernel gets.
	PeakBlock = 16
)

// OrderKernels is the part of [Kernels] for sorting and selection.
type OrderKernels struct {
	// PackWords, for dtypes of up to 4 bytes, is
	//
	//	words[r*dstStride+c] = (key(src[r*srcStride+c]) + bias) << IndexBits ^ (first + c)
	//
	// where bias is the dtype's sign bit, or 0 if it has none. Bits of first above
	// the index flip the key, which reverses the order.
	PackWords [NumDTypes]func(words, src unsafe.Pointer, rows, cols, dstStride, srcStride int, first int64)
	// UnpackWords gives back the element and the index of each word ^ flip. It
	// returns false if an element is a float's zero or NaN, whose bits are lost.
	// indices may be words.
	UnpackWords [NumDTypes]func(values, indices, words unsafe.Pointer, rows, cols, dstStride, srcStride int, flip int64) (ok bool)
	// Keys, for dtypes of 8 bytes, is keys[i] = key(src[i]) ^ flip. keys may be src.
	Keys [NumDTypes]func(keys, src unsafe.Pointer, n int, flip int64)
	// SortRuns sorts n words in runs whose length is a power of two, and at least 2.
	// The last run may be shorter.
	SortRuns func(words unsafe.Pointer, n, run int)
	// LeastRows, for dtypes of 4 and 8 bytes, is dst[r*dstStride] = the least src[r*srcStride+c], which is NaN only if all are.
	LeastRows [NumDTypes]BlockKernel
	// LeastPeaks and GreatestPeaks are for dtypes of 4 and 8 bytes. NaN is greatest.
	LeastPeaks, GreatestPeaks [NumDTypes]PeakKernel
}

// PeakKernel is dst[g] = the extreme of src[g*size:][:size], for each of the groups.
type PeakKernel func(dst, src unsafe.Pointer, groups, size int)
