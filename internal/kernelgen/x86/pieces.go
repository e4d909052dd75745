package x86

import (
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.UnzipPieces] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if e.evex() {
			return e.op("VSHUFI64X2", in[0], in[1], [...]int{0b10_00_10_00, 0b11_01_11_01}[w.Imm])
		}
		return e.op("VPERM2F128", in[0], in[1], [...]int{0x20, 0x31}[w.Imm])
	}
}
