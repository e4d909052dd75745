package x86

import (
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Mantissa] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		const fromThreeQuarters, unsigned, nanIfNegative = 0b11, 0b100, 0b1000
		if !e.evex() {
			return nil
		}
		return e.op("VGETMANT"+packed(w.Type), in[0], fromThreeQuarters|unsigned|nanIfNegative)
	}
	words[vec.Exponent] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if !e.evex() {
			return nil
		}
		return e.op("VGETEXP"+packed(w.Type), in[0])
	}
}
