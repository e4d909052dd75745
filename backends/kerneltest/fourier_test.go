package kerneltest

import (
	"testing"

	"github.com/kiln/kiln/api"
)

// fourierError covers sums of up to 13 moderate values, each times a moderate factor.
var fourierError = tolerance{4, 512}

func eachFourierDType(t *testing.T, test func(t *trial, d api.DType)) {
	t.Helper()
	eachSet(t, func(t *trial) {
		test(t, api.F32)
		test(t, api.F64)
	})
}

func (t *trial) fourierTile(d api.DType, rows int) operand {
	return t.operand(d, rows*2*api.FourierLaneBytes/d.Size(), moderate)
}

// fourierTiles returns a destination and a source, which may be the same.
func (t *trial) fourierTiles(d api.DType, rows int) (dst, src operand) {
	if src = t.fourierTile(d, rows); t.random.IntN(2) == 0 {
		return src, src
	}
	return t.fourierTile(d, rows), src
}

func TestButterflies(t *testing.T) {
	eachFourierDType(t, func(t *trial, d api.DType) {
		for _, radix := range api.Radices() {
			for _, size := range [][2]int{{1, 1}, {1, 3}, {3, 2}} {
				groups, span := size[0], size[1]
				dst, src := t.fourierTiles(d, groups*radix*span)
				table := t.operand(d, 2*span*(radix-1), moderate)
				t.both(func(k *api.Kernels, fenced bool) {
					k.Fourier[d].Butterflies[radix](dst.pointer(fenced), src.pointer(fenced), table.pointer(fenced), groups, span)
				})
				t.agree(dst, fourierError, radix, groups, span)
			}
		}
	})
}

func TestLastButterflies(t *testing.T) {
	eachFourierDType(t, func(t *trial, d api.DType) {
		for _, radix := range api.Radices() {
			for _, size := range [][2]int{{1, 1}, {2, 5}, {4, 4}} {
				groups, span := size[0], size[1]
				dst, src := t.fourierTile(d, radix*span), t.fourierTile(d, radix*groups)
				var order []int64
				for _, row := range t.random.Perm(span)[:groups] {
					order = append(order, int64(row))
				}
				table := t.operandOf(api.I64, api.Bytes(order))
				t.both(func(k *api.Kernels, fenced bool) {
					k.Fourier[d].LastButterflies[radix](dst.pointer(fenced), src.pointer(fenced), table.pointer(fenced), groups, span)
				})
				t.agree(dst, fourierError, radix, groups, span)
			}
		}
	})
}

func TestMultiplyTile(t *testing.T) {
	eachFourierDType(t, func(t *trial, d api.DType) {
		for rows := 1; rows <= 9; rows++ {
			dst, src := t.fourierTiles(d, rows)
			var tile, table operand
			if rows%3 != 0 {
				tile = t.fourierTile(d, rows)
			}
			if rows%3 != 1 {
				table = t.operand(d, 2*rows, moderate)
			}
			t.both(func(k *api.Kernels, fenced bool) {
				k.Fourier[d].Multiply(dst.pointer(fenced), src.pointer(fenced), tile.pointer(fenced), table.pointer(fenced), rows)
			})
			t.agree(dst, fourierError, rows)
		}
	})
}

func TestTangleAndUntangle(t *testing.T) {
	eachFourierDType(t, func(t *trial, d api.DType) {
		for last := 1; last <= 8; last++ {
			for name, pick := range map[string]func(*api.FourierKernels) api.MirrorKernel{
				"tangle":   func(k *api.FourierKernels) api.MirrorKernel { return k.Tangle },
				"untangle": func(k *api.FourierKernels) api.MirrorKernel { return k.Untangle },
			} {
				dst, src := t.fourierTiles(d, last+1)
				table, scale := t.operand(d, 2*(last/2+1), moderate), t.operand(d, 1, moderate)
				t.both(func(k *api.Kernels, fenced bool) {
					pick(&k.Fourier[d])(dst.pointer(fenced), src.pointer(fenced), table.pointer(fenced), scale.pointer(fenced), last)
				})
				t.agree(dst, fourierError, name, last)
			}
		}
	})
}
