package kerneltest

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

const edgeCount = 4096

// edgeBits is a number of any size whose bits come in a few long runs, or lie
// one step from that. Limits, ties and their neighbours are all of this kind.
func (t *trial) edgeBits(width int) uint64 {
	bits := t.random.Uint64() >> t.random.IntN(64) * uint64(t.random.IntN(2))
	for range t.random.IntN(4) {
		bits ^= 1<<t.random.IntN(width+1) - 1
	}
	return bits + uint64(t.random.IntN(3)) - 1
}

// integers makes an operand of the low bits of words.
func (t *trial) integers(dtype api.DType, words []uint64) operand {
	plain := api.Bytes(make([]uint64, len(words)))[:len(words)*dtype.Size()]
	reference.Cast[api.U64][dtype](unsafe.Pointer(&plain[0]), unsafe.Pointer(&words[0]), nil, nil, len(words), 0)
	return t.operandOf(dtype, plain)
}

// edges returns integers from edgeBits, or floats that are those times a power of two.
func (t *trial) edges(dtype api.DType) operand {
	words := make([]uint64, edgeCount)
	if !api.Floats.Has(dtype) {
		for i := range words {
			words[i] = t.edgeBits(8 * dtype.Size())
		}
		return t.integers(dtype, words)
	}
	floats := make([]float64, edgeCount)
	for i := range floats {
		scale := []int{0, 0, 1, -t.random.IntN(64), -t.random.IntN(200), t.random.IntN(100)}[t.random.IntN(6)]
		floats[i] = math.Ldexp(float64(int64(t.edgeBits(64))), scale)
	}
	plain := api.Bytes(words)[:edgeCount*dtype.Size()]
	reference.Cast[api.F64][dtype](unsafe.Pointer(&plain[0]), unsafe.Pointer(&floats[0]), nil, nil, edgeCount, 0)
	return t.operandOf(dtype, plain)
}

// mustAgree runs a kernel that has a result for all of its edgeCount elements.
func (t *trial) mustAgree(name string, pick func(*api.Kernels) api.MapKernel, out api.DType, a, b operand) {
	t.Helper()
	dst := t.integers(out, make([]uint64, edgeCount))
	t.both(func(k *api.Kernels, fenced bool) {
		require.True(t, pick(k)(dst.pointer(fenced), a.pointer(fenced), b.pointer(fenced), nil, edgeCount, 0), name)
	})
	t.agree(dst, exact, name, a.dtype)
}

func TestCastAtEdges(t *testing.T) {
	eachSet(t, func(t *trial) {
		for from := range api.Numbers.All() {
			values := t.edges(from).plain
			for to := range api.AllDTypes.All() {
				t.mustAgree("cast", func(k *api.Kernels) api.MapKernel { return k.Cast[from][to] }, to, t.operandOf(from, values), operand{})
			}
		}
	})
}

var divisions = []api.Op{api.Div, api.FloorDivide, api.Remainder, api.Fmod}

// A quotient that is computed in floats is most at risk next to a multiple of the divisor.
func TestIntegerDivisionNextToMultiples(t *testing.T) {
	eachSet(t, func(t *trial) {
		for dtype := range api.Integers.All() {
			width := 8 * dtype.Size()
			dividends, divisors := make([]uint64, edgeCount), make([]uint64, edgeCount)
			for i := range dividends {
				// Whole vectors of numbers that an f64 holds go another way.
				kept := []uint64{1<<64 - 1, 1<<52 - 1, 1<<53 - 1}[3*i/edgeCount]
				for divisors[i]<<(64-width) == 0 {
					divisors[i] = t.edgeBits(width) & kept
				}
				if dividends[i] = t.edgeBits(width) & kept; i%2 == 0 {
					dividends[i] -= dividends[i]%divisors[i] + uint64(t.random.IntN(2))
				}
			}
			for _, op := range divisions {
				pick := func(k *api.Kernels) api.MapKernel { return k.Map[op][dtype] }
				t.mustAgree(op.String(), pick, dtype, t.integers(dtype, dividends), t.integers(dtype, divisors))
			}
		}
	})
}

// The lanes past the end of a tail hold zeros, which are not divisors.
func TestIntegerDivisionFindsOnlyRealZeros(t *testing.T) {
	eachSet(t, func(t *trial) {
		for dtype := range api.Integers.All() {
			for _, n := range lengths {
				divisors, zeroAt := slices.Repeat([]uint64{1}, n), t.random.IntN(2*n)
				if zeroAt < n {
					divisors[zeroAt] = 0
				}
				x, op := t.integers(dtype, divisors), divisions[t.random.IntN(len(divisions))]
				t.both(func(k *api.Kernels, fenced bool) {
					p := x.pointer(fenced)
					require.Equal(t, zeroAt >= n, k.Map[op][dtype](p, p, p, nil, n, 0), "%v of %d %v", op, n, dtype)
				})
			}
		}
	})
}

func TestShiftsByEveryCount(t *testing.T) {
	eachSet(t, func(t *trial) {
		counts := make([]uint64, edgeCount)
		for i := range counts {
			counts[i] = uint64(t.random.IntN(70)) + []uint64{0, 0, 0, 1 << 8, 1 << 32, 1<<64 - 70}[t.random.IntN(6)]
		}
		for dtype := range api.Integers.All() {
			for _, op := range []api.Op{api.ShiftLeft, api.ShiftRight} {
				pick := func(k *api.Kernels) api.MapKernel { return k.Map[op][dtype] }
				t.mustAgree(op.String(), pick, dtype, t.edges(dtype), t.integers(dtype, counts))
			}
		}
	})
}
