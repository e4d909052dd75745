package x86

import (
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Align] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg { return e.align(in[0], in[1], w.Imm) }
	words[vec.Splat] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		var source any = in[0]
		if !e.evex() {
			source = low{e.into(low{ir.NewReg(ir.Vector), 16}, "VMOVQ", in[0]), 16}
		}
		return e.op("VPBROADCAST"+sizeLetter(w.Type), source)
	}
	words[vec.Spread] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return e.op(broadcastName(w.Type), low{in[0], 16})
	}
	words[vec.Permute] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if size := w.Type.Size(); size == 1 || size != 4 && !e.evex() {
			return nil
		}
		return e.op("VPERM"+sizeLetter(w.Type), in[1], in[0])
	}
	words[vec.Extract] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return e.general("VMOV"+sizeLetter(w.Type), low{in[0], 16})
	}
	words[vec.Zip] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		sizes := map[int]string{1: "BW", 2: "WD", 4: "DQ", 8: "QDQ"}[w.Type.Size()]
		return e.op("VPUNPCK"+"LH"[w.Imm:w.Imm+1]+sizes, in[0], in[1])
	}
}

func (e *emitter) align(first, next *ir.Reg, bytes int) *ir.Reg {
	const highThenLow = 0x21
	switch {
	case bytes == 0:
		return first
	case bytes == e.width:
		return next
	case e.evex() && bytes%4 == 0:
		return e.op("VALIGND", next, first, bytes/4)
	case bytes == vec.PieceBytes:
		return e.op("VPERM2F128", first, next, highThenLow)
	}
	// VPALIGNR works within pieces, so it gets whole pieces aligned on either side.
	whole := bytes / vec.PieceBytes * vec.PieceBytes
	return e.op("VPALIGNR", e.align(first, next, whole+vec.PieceBytes), e.align(first, next, whole), bytes-whole)
}
