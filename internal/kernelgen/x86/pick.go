package x86

import (
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.PickBytes] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg { return e.op("VPSHUFB", in[0], in[1]) }
	words[vec.StorePiece] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		e.effect(e.pick("VEXTRACTF128", "VEXTRACTF32X4"), w.At, in[0], w.Imm)
		return in[0]
	}
}
