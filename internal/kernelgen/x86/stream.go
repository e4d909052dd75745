package x86

import (
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Stream] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		e.effect("VMOVNTPS", w.At, in[0])
		return in[0]
	}
	words[vec.Fence] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg {
		e.effect("SFENCE")
		return in[0]
	}
}
