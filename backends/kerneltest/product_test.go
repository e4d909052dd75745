package kerneltest

import (
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func TestStrips(t *testing.T) {
	eachSet(t, func(t *trial) {
		for d := range api.Numbers.All() {
			product := t.kernels.Product[d]
			if len(product.Strips) == 0 || !overrides(product.Strips[0], reference.Product[d].Strips[0]) {
				continue
			}
			for rows := 1; rows <= len(product.Strips); rows++ {
				for n := 1; n <= 2*product.Panel+1; n++ {
					t.checkStrip(d, rows, n, 1+t.random.IntN(11))
				}
			}
		}
	})
}

// checkStrip reads B in place, so that both sets can, and gives the generic one a row at a time.
func (t *trial) checkStrip(d api.DType, rows, n, depth int) {
	t.Helper()
	a, b, c := t.matrix(d, rows, depth, moderate), t.matrix(d, depth, n, moderate), t.matrix(d, rows, n, moderate)
	s := api.Strip{N: n, K: depth, ARow: a.stride, AStep: 1, BStep: b.stride, CRow: c.stride}
	if t.random.IntN(2) == 0 {
		a = t.matrix(d, depth, rows, moderate)
		s.ARow, s.AStep = 1, a.stride
	}
	var bias operand
	if t.random.IntN(2) == 0 {
		bias = t.operand(d, n, moderate)
	}
	add := []matrix{{}, c, t.matrix(d, rows, n, moderate)}[t.random.IntN(3)]
	t.both(func(k *api.Kernels, fenced bool) {
		s.B, s.Bias, s.BPanel, s.AddRow = b.pointer(fenced), bias.pointer(fenced), k.Product[d].Panel, add.stride
		height := 1
		if fenced {
			height = rows
		}
		for r := 0; r < rows; r += height {
			s.A, s.C = unsafe.Add(a.pointer(fenced), r*s.ARow*d.Size()), unsafe.Add(c.pointer(fenced), r*s.CRow*d.Size())
			s.Add = unsafe.Add(add.pointer(fenced), r*s.AddRow*d.Size())
			k.Product[d].Strips[height-1](&s)
		}
	})
	t.agree(c.operand, tolerance{4, 32 * float64(depth)}, "rows", rows, "n", n, "depth", depth)
}
