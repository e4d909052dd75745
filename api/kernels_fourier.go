package api

import "unsafe"

const (
	// FourierLaneBytes is the size of the real parts in one row of a tile.
	FourierLaneBytes = 64
	// MaxRadix is the largest radix that has butterflies.
	MaxRadix = 13
)

// Radices lists the radices that have butterflies.
func Radices() []int { return []int{2, 3, 4, 5, 7, 8, 11, MaxRadix} }

// FourierKernels work on tiles, whose columns are transformed side by side. A row of a tile
// is FourierLaneBytes of real parts and then as many imaginary parts. Below, tiles are
// indexed by row, the arithmetic is complex, and dft is the forward transform of radix
// values. A table holds one complex number for a whole row, as two elements.
//
// dst may be exactly src, except in LastButterflies.
type FourierKernels struct {
	// Butterflies is, by radix, one pass of decimation in frequency:
	//
	//	for g := range groups {
	//		for j := range span {
	//			first := g*radix*span + j
	//			y := dft(src[first], src[first+span], ...)
	//			dst[first] = y[0]
	//			for k := 1; k < radix; k++ {
	//				dst[first+k*span] = y[k] * table[j*(radix-1)+k-1]
	//			}
	//		}
	//	}
	Butterflies [MaxRadix + 1]ButterflyKernel
	// LastButterflies is the pass that puts the rows in order. Its table is of ints:
	//
	//	for g := range groups {
	//		for k, y := range dft(src[g*radix], src[g*radix+1], ...) {
	//			dst[table[g]+k*span] = y
	//		}
	//	}
	LastButterflies [MaxRadix + 1]ButterflyKernel
	// Multiply is dst[r] = src[r] * tile[r] * table[r]. Either tile or table may be nil, for 1.
	Multiply func(dst, src, tile, table unsafe.Pointer, rows int)
	// Untangle makes the spectrum of a real signal from that of its pairs of samples:
	//
	//	for k := 0; k <= last/2; k++ {
	//		a, b := src[k], conj(src[last-k])
	//		even, odd := (a+b) * *scale, (a-b) * table[k]
	//		dst[k], dst[last-k] = even+odd, conj(even-odd)
	//	}
	Untangle MirrorKernel
	// Tangle is Untangle with the two results exchanged.
	Tangle MirrorKernel
}

// ButterflyKernel is one pass of a transform; see [FourierKernels].
type ButterflyKernel func(dst, src, table unsafe.Pointer, groups, span int)

// MirrorKernel combines rows from both ends of a tile; see [FourierKernels]. scale points to one element.
type MirrorKernel func(dst, src, table, scale unsafe.Pointer, last int)
