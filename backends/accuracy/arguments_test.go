package accuracy

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kiln/kiln/api"
)

// commonEdges holds the ends of both formats' ranges, and the simplest numbers.
var commonEdges = []float64{0, 0.5, 1, 2, 0x1p-126, math.MaxFloat32, 0x1p-1022, math.MaxFloat64, math.NaN()}

// arguments returns the function's edges, or every pair of them, and then count random arguments.
func arguments[T float](f *function, count int) (x, y []T) {
	edges := aroundEdges[T](slices.Concat(commonEdges, f.edges))
	random := rand.New(rand.NewPCG(1, 2))
	for _, first := range edges {
		if f.binary() {
			x, y = append(x, slices.Repeat([]T{first}, len(edges))...), append(y, edges...)
		} else {
			x = append(x, first)
		}
	}
	ranges := append([][2]float64{{-1, 1}, {-10, 10}}, f.ranges...)
	for range count {
		x, y = append(x, draw[T](random, ranges)), append(y, draw[T](random, ranges))
	}
	if !f.binary() {
		return x, x
	}
	return x, y
}

func aroundEdges[T float](edges []float64) (all []T) {
	for _, edge := range edges {
		for _, side := range []float64{0, edge, math.Inf(1)} {
			x := T(math.Nextafter(edge, side))
			if api.DTypeOf[T]() == api.F32 {
				x = T(math.Nextafter32(float32(edge), float32(side)))
			}
			if !slices.Contains(all, x) {
				all = append(all, x, -x)
			}
		}
	}
	return all
}

// draw returns any bits, a number of moderate exponent, or one from the ranges.
func draw[T float](random *rand.Rand, ranges [][2]float64) T {
	switch random.IntN(6) {
	case 0:
		if api.DTypeOf[T]() == api.F32 {
			return T(math.Float32frombits(random.Uint32()))
		}
		return T(math.Float64frombits(random.Uint64()))
	case 1:
		return T(math.Ldexp(random.NormFloat64(), random.IntN(64)-32))
	}
	within := ranges[random.IntN(len(ranges))]
	// The second term fills the low bits, which the first leaves empty near zero.
	return T(within[0] + (within[1]-within[0])*random.Float64() + 0x1p-50*(random.Float64()-0.5))
}
