package kerneltest

import (
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func TestCTCStep(t *testing.T) {
	const d = api.F64
	eachSet(t, func(t *trial) {
		for _, n := range lengths {
			for _, step := range []int{-1, 1} {
				dst, arrived := t.operand(d, n, moderate), t.operand(d, n, moderate)
				from, skips, emitted := t.operand(d, n+2, awkward), t.operand(d, n, moderate), t.operand(d, n, moderate)
				t.both(func(k *api.Kernels, fenced bool) {
					first := unsafe.Add(from.pointer(fenced), (1-step)*d.Size())
					k.CTCStep(dst.pointer(fenced), arrived.pointer(fenced), first, skips.pointer(fenced), emitted.pointer(fenced), n, step)
				})
				t.agree(arrived, tolerance{1, 4}, "arrived", n, step)
				t.agree(dst, tolerance{1, 16}, "dst", n, step)
			}
		}
	})
}
