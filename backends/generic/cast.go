package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// castRow holds the casts from one dtype.
type castRow = [api.NumDTypes]api.MapKernel

func init() { families = append(families, addCastKernels) }

func addCastKernels(k *api.Kernels) {
	k.Cast[api.F64] = castsFromFloat[float64]()
	k.Cast[api.F32] = castsFromFloat[float32]()
	k.Cast[api.F32][api.BF16] = unary(func(out []api.BFloat16, a []float32) { each(out, a, api.BFloat16From32) })
	k.Cast[api.I64] = castsFromInteger[int64]()
	k.Cast[api.I32] = castsFromInteger[int32]()
	k.Cast[api.I16] = castsFromInteger[int16]()
	k.Cast[api.I8] = castsFromInteger[int8]()
	k.Cast[api.U64] = castsFromInteger[uint64]()
	k.Cast[api.U32] = castsFromInteger[uint32]()
	k.Cast[api.U16] = castsFromInteger[uint16]()
	k.Cast[api.U8] = castsFromInteger[uint8]()
	k.Cast[api.Bool] = k.Cast[api.U8]

	for other := range (api.AllDTypes &^ api.DTypesOf(api.F32)).All() {
		k.Cast[api.F16][other] = castThroughF32(k, api.F16, other)
		k.Cast[api.BF16][other] = castThroughF32(k, api.BF16, other)
	}
	k.Cast[api.F16][api.F32] = unary(widenF16)
	k.Cast[api.BF16][api.F32] = unary(func(out []float32, a []api.BFloat16) {
		each(out, a, func(x api.BFloat16) float32 { return x.Float32() })
	})
	for from := range (api.AllDTypes &^ api.Floats).All() {
		// An integer that f32 would round is infinite in f16 either way.
		k.Cast[from][api.F16] = castThroughF32(k, from, api.F16)
		if from.Size() < api.F32.Size() {
			k.Cast[from][api.BF16] = castThroughF32(k, from, api.BF16)
		}
	}
}

func castsFromFloat[T float]() castRow {
	return castRow{
		api.F64: plainCast[T, float64](), api.F32: plainCast[T, float32](),
		api.F16: unary(narrowToF16[T]),
		api.BF16: unary(func(out []api.BFloat16, a []T) {
			each(out, a, func(x T) api.BFloat16 { return api.NewBFloat16(float64(x)) })
		}),
		api.I64: saturatingCast[T, int64](), api.U64: saturatingCast[T, uint64](),
		api.I32: saturatingCast[T, int32](), api.U32: saturatingCast[T, uint32](),
		api.I16: saturatingCast[T, int16](), api.U16: saturatingCast[T, uint16](),
		api.I8: saturatingCast[T, int8](), api.U8: saturatingCast[T, uint8](),
		api.Bool: unary(func(out []bool, a []T) { each(out, a, func(x T) bool { return x != 0 }) }),
	}
}

func castsFromInteger[T integer]() castRow {
	// Wrapping gives the same bits whether the result is signed or not.
	to64, to32, to16, to8 := plainCast[T, uint64](), plainCast[T, uint32](), plainCast[T, uint16](), plainCast[T, uint8]()
	return castRow{
		api.F64: plainCast[T, float64](), api.F32: plainCast[T, float32](),
		api.BF16: unary(func(out []api.BFloat16, a []T) {
			each(out, a, func(x T) api.BFloat16 { return api.NewBFloat16(stickyFloat(x)) })
		}),
		api.I64: to64, api.I32: to32, api.I16: to16, api.I8: to8,
		api.U64: to64, api.U32: to32, api.U16: to16, api.U8: to8,
		api.Bool: unary(func(out []bool, a []T) { each(out, a, func(x T) bool { return x != 0 }) }),
	}
}

// castThroughF32 joins two casts, for when the first loses nothing. It looks
// them up as it runs, so that a set which overrides them speeds it up too.
//
//go:noinline
func castThroughF32(k *api.Kernels, from, to api.DType) api.MapKernel {
	return func(dst, a, _, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
		const chunk = 2048
		buffer := bufpool.Get(chunk * api.F32.Size())
		defer buffer.Release()
		between := unsafe.Pointer(&buffer.Bytes[0])
		for i := 0; i < n; i += chunk {
			source := unsafe.Add(a, i&indexMask(repeat&api.RepeatA)*from.Size())
			k.Cast[from][api.F32](between, source, nil, nil, min(chunk, n-i), repeat)
			k.Cast[api.F32][to](unsafe.Add(dst, i*to.Size()), between, nil, nil, min(chunk, n-i), 0)
		}
		return true
	}
}

// f16Rebias is the difference between the exponents' biases in f32 and f16, in its place in an f32.
const f16Rebias = (127 - 15) << 23

// widenF16 moves the fields of a normal number, and leaves the others to the library.
func widenF16(out []float32, a []api.Float16) {
	out = out[:len(a)]
	for i, x := range a {
		if sign, size := uint32(x&0x8000), uint32(x&0x7fff); size >= 1<<10 && size < 31<<10 {
			out[i] = math.Float32frombits(sign<<16 | (size<<13 + f16Rebias))
		} else {
			out[i] = x.Float32()
		}
	}
}

// narrowToF16 does the same. Rounding may carry into the exponent, up to infinity.
func narrowToF16[T float](out []api.Float16, a []T) {
	const fraction, dropped, rebias = 52, 52 - 10, (1023 - 15) << 52
	out = out[:len(a)]
	for i, x := range a {
		bits := math.Float64bits(float64(x))
		if size := bits&^(1<<63) - rebias; size >= 1<<fraction && size < 31<<fraction {
			out[i] = api.Float16(bits>>48&0x8000 | (size+(1<<(dropped-1)-1)+size>>dropped&1)>>dropped)
		} else {
			out[i] = api.NewFloat16(float64(x))
		}
	}
}

//go:noinline
func plainCast[From, To number]() api.MapKernel {
	return unary(func(out []To, a []From) { each(out, a, func(x From) To { return To(x) }) })
}

// saturatingCast truncates, clamps to the integer's range, and takes NaN to 0.
//
//go:noinline
func saturatingCast[From float, To integer]() api.MapKernel {
	lowest, highest := To(0), ^To(0)
	if highest < 0 {
		lowest = highest << (8*unsafe.Sizeof(highest) - 1)
		highest = ^lowest
	}
	// Where highest is no float it rounds up, to the first value out of range.
	low, high := From(lowest), From(highest)
	return unary(func(out []To, a []From) {
		for i, x := range a {
			switch {
			case x >= high:
				out[i] = highest
			case x > low:
				out[i] = To(x)
			case x <= low:
				out[i] = lowest
			default:
				out[i] = 0
			}
		}
	})
}

// stickyFloat returns x, with any bits that a float64 would round away folded
// into the last one that it keeps, so that rounding it further rounds x once.
func stickyFloat[T integer](x T) float64 {
	const spare = 1<<11 - 1
	sign, size := 1.0, uint64(x)
	if x < 0 {
		sign, size = -1, -size
	}
	if size >= 1<<53 {
		size = (size | (size&spare + spare)) &^ spare
	}
	return sign * float64(size)
}
