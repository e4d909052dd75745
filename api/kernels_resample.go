package api

import "unsafe"

// GridPaddings is the padding modes of grid_sample, in the order of [GridKernels.Locate].
var GridPaddings = [...]string{OutsideZeros, OutsideBorder, OutsideReflection}

// GridModes is the modes of grid_sample. Mode i reads 1<<i pixels along each axis.
var GridModes = [...]string{ModeNearest, ModeBilinear, ModeBicubic}

// ResampleKernels is the part of [Kernels] for interpolate and grid_sample.
type ResampleKernels struct {
	// BlendRows makes each row a weighted sum of rows. One with no terms is zero.
	//
	//	for k := range starts[r+1] - starts[r] {
	//		dst[r*dstStride+c] += weights[k] * src[(index[k]-origin)*srcStride+c]
	//	}
	//
	// The next row goes on with the entries of index and weights that follow.
	BlendRows [NumDTypes]BlendKernel
	// BlendLanes is optional. Without it the engine transposes, and blends rows.
	BlendLanes [NumDTypes]LaneBlender
	// Grid is indexed like [GridModes].
	Grid [len(GridModes)][NumDTypes]GridKernels
}

// BlendKernel is a [BlockKernel] that follows a sparse table. starts and index hold int64 values.
type BlendKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, starts, index, weights unsafe.Pointer, origin int)

// LaneBlender makes each element a weighted sum of others in its row. Run does
// that for groups of Lanes columns, group g in starts[g+1] - starts[g] steps.
// Step k reads the Lanes elements from src[index[k]-origin] on. Its entry of
// weights is Lanes picks and then Lanes factors, each of an element's size:
//
//	if factors[lane] != 0 {
//		dst[g*Lanes+lane] += factors[lane] * read[picks[lane]]
//	}
//
// A sum starts at -0, and a factor of zero is itself added. No steps give +0.
type LaneBlender struct {
	Lanes int
	// Granule is 1 or 4. A pick is spelt as the positions of its element's parts
	// of that many bytes, each in an integer of that size.
	Granule int
	Run     BlendKernel
	// Pick serves a table whose groups take one step each, and whose factors are all 1.
	// In place of starts it gets the row of src that each row of dst reads.
	Pick BlendKernel
}

// GridKernels sample an image with some number of taps along each axis. Both
// treat index, of int64, and weights as [taps][GridStride] arrays whose rows hold
// pairs for x and y.
type GridKernels struct {
	// Locate fills the first n columns from the n coordinates of grid. axes holds
	// pairs of scale, low and last: g lies at pixel (g+1)*scale + low, and low is
	// where a reflection turns. Whatever g is, each index is in [0, last]. A tap
	// that falls on zero padding has weight 0, and one that is nowhere, NaN.
	Locate [len(GridPaddings)]func(index, weights, grid, axes unsafe.Pointer, n int)
	// Sample sums, for each point p, channel c, and taps i and j:
	//
	//	if w := weights[i][2*p] * weights[j][2*p+1]; w != 0 {
	//		dst[p*cols+c] += w * src[index[i][2*p]*xStride+index[j][2*p+1]*yStride+c]
	//	}
	Sample func(dst, src unsafe.Pointer, points, cols, xStride, yStride int, index, weights unsafe.Pointer)
}

// GridStride is the length of a row in the arrays of [GridKernels].
const GridStride = 2 * 128
