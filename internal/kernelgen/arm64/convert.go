package arm64

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Widen], words[vec.Narrow], words[vec.Convert] = widen, narrow, convert
}

// onHalf returns the form of p for the low or the high half of a register of
// t, and the arrangement that it names for that register.
func (p plain) onHalf(half int, t api.DType) (plain, string) {
	if half == 1 {
		return plain{p.name + "2", p.opcode | 1<<30}, arrangement(t)
	}
	return p, fmt.Sprint(8/t.Size(), sizeLetter(t.Size()))
}

func widen(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	bits := uint32(8 * w.Type.Size())
	chosen := plain{"uxtl", 0x2f00a400 | bits<<16}
	switch {
	case w.Type.Kind() == api.KindFloat:
		chosen = plain{"fcvtl", 0x0e217800 | bits/32<<22}
	case api.Signed.Has(w.Type):
		chosen = plain{"sxtl", 0x0f00a400 | bits<<16}
	}
	chosen, source := chosen.onHalf(w.Imm, w.Type)
	return e.op(instruction{chosen.opcode, chosen.name + " v%d." + arrangement(w.To) + ", v%d." + source}, in[0])
}

func narrow(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	if !isFloat(w.Type) {
		return e.op(plain{"uzp1", 0x4e001800}.of(w.To, 2), in[0], in[len(in)-1])
	}
	intoHalf := func(half int) instruction {
		chosen, result := plain{"fcvtn", 0x0e216800 | uint32(w.Type.Size()/8)<<22}.onHalf(half, w.To)
		return instruction{chosen.opcode, chosen.name + " v%d." + result + ", v%d." + arrangement(w.Type)}
	}
	out := e.op(intoHalf(0), in[0])
	if len(in) == 2 {
		out = e.update(intoHalf(1), out, in[1])
	}
	return out
}

func convert(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	switch {
	case api.Signed.Has(w.Type):
		return e.op(plain{"scvtf", 0x4e21d800}.of(w.To, 1), in[0])
	case api.Unsigned.Has(w.Type):
		return e.op(plain{"ucvtf", 0x6e21d800}.of(w.To, 1), in[0])
	case api.Signed.Has(w.To):
		return e.op(plain{"fcvtzs", 0x4ea1b800}.of(w.Type, 1), in[0])
	}
	return e.op(plain{"fcvtzu", 0x6ea1b800}.of(w.Type, 1), in[0])
}
