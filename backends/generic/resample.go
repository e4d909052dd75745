package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addResampleKernels[float32], addResampleKernels[float64]) }

func addResampleKernels[T float](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.BlendRows[d] = blendRows[T]
	for mode := range k.Grid {
		k.Grid[mode][d].Sample = gridSampler[T](1 << mode)
		for i, padding := range api.GridPaddings {
			k.Grid[mode][d].Locate[i] = gridLocator[T](1<<mode, padding)
		}
	}
}

func blendRows[T float](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, starts, index, weights unsafe.Pointer, origin int) {
	bounds := span[int64](starts, rows+1)
	sources, factors := span[int64](index, int(bounds[rows]-bounds[0])), span[T](weights, int(bounds[rows]-bounds[0]))
	for r := range rows {
		out, first, end := span[T](at[T](dst, r*dstStride), cols), bounds[r]-bounds[0], bounds[r+1]-bounds[0]
		if first == end {
			clear(out)
		}
		for k := first; k < end; k++ {
			weighRow(out, at[T](src, (int(sources[k])-origin)*srcStride), factors[k], k == first)
		}
	}
}

// weighRow adds a multiple of the row at src to out, or starts out with it.
func weighRow[T float](out []T, src unsafe.Pointer, weight T, first bool) {
	in := span[T](src, len(out))
	if first {
		for c, x := range in {
			out[c] = weight * x
		}
		return
	}
	for c, x := range in {
		out[c] += weight * x
	}
}

//go:noinline
func gridSampler[T float](taps int) func(dst, src unsafe.Pointer, points, cols, xStride, yStride int, index, weights unsafe.Pointer) {
	return func(dst, src unsafe.Pointer, points, cols, xStride, yStride int, index, weights unsafe.Pointer) {
		pixels, factors := span[int64](index, taps*api.GridStride), span[T](weights, taps*api.GridStride)
		for p := range points {
			out, first := span[T](at[T](dst, p*cols), cols), true
			for y := 2*p + 1; y < len(pixels); y += api.GridStride {
				for x := 2 * p; x < len(pixels); x += api.GridStride {
					if weight := factors[x] * factors[y]; weight != 0 {
						weighRow(out, at[T](src, int(pixels[x])*xStride+int(pixels[y])*yStride), weight, first)
						first = false
					}
				}
			}
			if first {
				clear(out)
			}
		}
	}
}

func gridLocator[T float](taps int, padding string) func(index, weights, grid, axes unsafe.Pointer, n int) {
	zeros, reflects := padding == api.OutsideZeros, padding == api.OutsideReflection
	return func(index, weights, grid, axes unsafe.Pointer, n int) {
		pixels, factors, pairs := span[int64](index, taps*api.GridStride), span[T](weights, taps*api.GridStride), span[T](axes, 6)
		for i, g := range span[T](grid, n) {
			axis := gridAxis[T]{pairs[i%2], pairs[2+i%2], pairs[4+i%2], reflects}
			position := axis.position(g)
			if taps < 4 && !zeros {
				position = axis.inside(position)
			} else if !reflects {
				position = min(max(position, -4), 2*axis.last+4) // so that infinities have a fraction
			}
			first, shares := tapShares(taps, position)
			for k, share := range shares[:taps] {
				pixel := first + T(k)
				if zeros && (pixel < 0 || pixel > axis.last) {
					share = 0
				}
				if taps == 4 {
					pixel = axis.inside(pixel)
				}
				pixels[k*api.GridStride+i], factors[k*api.GridStride+i] = 0, share
				if pixel > 0 {
					pixels[k*api.GridStride+i] = int64(min(pixel, axis.last))
				}
			}
		}
	}
}

// gridAxis rounds where the vector kernels do, so that all choose the same pixels.
type gridAxis[T float] struct {
	scale, low, last T
	reflects         bool
}

func (a gridAxis[T]) position(g T) T {
	return T(math.FMA(float64(g+1), float64(a.scale), float64(a.low)))
}

func (a gridAxis[T]) inside(position T) T {
	if a.reflects {
		period, distance := max(4*a.scale, 1), T(math.Abs(float64(position-a.low)))
		rest := distance - T(T(math.Trunc(float64(distance/period)))*period) //nolint:unconvert // it prevents fusing
		position = min(rest, period-rest) + a.low
	}
	return min(max(position, 0), a.last)
}

// tapShares returns the first of the pixels around a position, and the weight of each.
func tapShares[T float](taps int, position T) (first T, shares [4]T) {
	floor := T(math.Floor(float64(position)))
	t := position - floor
	u := 1 - t
	switch taps {
	case 1:
		return T(math.RoundToEven(float64(position))), [4]T{t*0 + 1} // which keeps NaN
	case 2:
		return floor, [4]T{u, t}
	}
	// Keys' cubic with a = -3/4, in factors that are exactly zero at whole pixels.
	const a = -0.75
	return floor - 1, [4]T{a * t * u * u, u * (1 + t - (a+2)*t*t), t * (1 + u - (a+2)*u*u), a * u * t * t}
}
