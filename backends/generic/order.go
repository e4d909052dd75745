package generic

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addOrderKernels) }

func addOrderKernels(k *api.Kernels) {
	k.SortRuns = sortRuns
	keying[int64]{infinity: 0x7ff << 52}.install(k, api.F64)
	keying[int32]{infinity: 0xff << 23}.install(k, api.F32)
	keying[int16]{infinity: 0x1f << 10}.install(k, api.F16)
	keying[int16]{infinity: 0xff << 7}.install(k, api.BF16)
	keying[uint8]{}.install(k, api.Bool)
	addPeaks[float64](k)
	addPeaks[float32](k)
	addIntegerOrder[int64](k)
	addIntegerOrder[int32](k)
	addIntegerOrder[int16](k)
	addIntegerOrder[int8](k)
	addIntegerOrder[uint64](k)
	addIntegerOrder[uint32](k)
	addIntegerOrder[uint16](k)
	addIntegerOrder[uint8](k)
}

func addIntegerOrder[T integer](k *api.Kernels) {
	keying[T]{}.install(k, api.DTypeOf[T]())
	if api.DTypeOf[T]().Size() >= 4 {
		addPeaks[T](k)
	}
}

func addPeaks[T number](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.LeastRows[d], k.GreatestPeaks[d] = leastRows[T], greatestPeaks[T]
	k.LeastPeaks[d] = func(dst, src unsafe.Pointer, groups, size int) { leastRows[T](dst, src, groups, size, 1, size) }
}

// keying makes keys of elements whose bits it reads as a T.
type keying[T integer] struct {
	// infinity is 0 for integers, as sign is for unsigned ones.
	infinity, sign int64
}

func (y keying[T]) install(k *api.Kernels, d api.DType) {
	if api.Signed.Has(api.DTypeOf[T]()) {
		y.sign = 1 << (8*d.Size() - 1)
	}
	if d.Size() == 8 {
		k.Keys[d] = y.keys
	} else {
		k.PackWords[d], k.UnpackWords[d] = y.pack, y.unpack
	}
}

func (y keying[T]) key(bits T) int64 {
	x := int64(bits)
	if y.infinity == 0 {
		return x
	}
	magnitude, negative := x&(y.sign-1), x>>63
	if magnitude > y.infinity {
		return y.infinity + 1
	}
	return magnitude ^ negative - negative
}

func (y keying[T]) keys(keys, src unsafe.Pointer, n int, flip int64) {
	out := span[int64](keys, n)
	for i, x := range span[T](src, n) {
		out[i] = y.key(x) ^ flip
	}
}

func (y keying[T]) pack(words, src unsafe.Pointer, rows, cols, dstStride, srcStride int, first int64) {
	for r := range rows {
		out := span[int64](at[int64](words, r*dstStride), cols)
		for c, x := range span[T](at[T](src, r*srcStride), cols) {
			out[c] = (y.key(x)+y.sign)<<api.IndexBits ^ (first + int64(c))
		}
	}
}

func (y keying[T]) unpack(values, indices, words unsafe.Pointer, rows, cols, dstStride, srcStride int, flip int64) bool {
	ok := true
	for r := range rows {
		value, index := span[T](at[T](values, r*dstStride), cols), span[int64](at[int64](indices, r*dstStride), cols)
		for c, word := range span[int64](at[int64](words, r*srcStride), cols) {
			x := (word^flip)>>api.IndexBits - y.sign
			if y.infinity != 0 {
				ok = ok && x != 0 && x <= y.infinity
				x = max(x, -x) | x&y.sign
			}
			value[c], index[c] = T(x), word&(1<<api.IndexBits-1)
		}
	}
	return ok
}

func sortRuns(words unsafe.Pointer, n, run int) {
	for part := range slices.Chunk(span[int64](words, n), run) {
		slices.Sort(part)
	}
}

func greatestPeaks[T number](dst, src unsafe.Pointer, groups, size int) {
	for g := range groups {
		// A group is too short for a branch to be predicted.
		group := span[T](at[T](src, g*size), size)
		a, b := group[0], group[size-1]
		for ; len(group) >= 2; group = group[2:] {
			a, b = max(a, group[0]), max(b, group[1])
		}
		*(*T)(at[T](dst, g)) = max(a, b)
	}
}

func leastRows[T number](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	for r := range rows {
		row := span[T](at[T](src, r*srcStride), cols)
		least := row[0]
		for _, x := range row {
			if x < least || least != least {
				least = x
			}
		}
		*(*T)(at[T](dst, r*dstStride)) = least
	}
}
