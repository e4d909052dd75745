package arm64

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	cmeq := plain{"cmeq", 0x6e208c00}
	words[vec.Eq] = byKind{float: plain{"fcmeq", 0x4e20e400}, signed: cmeq, unsigned: cmeq}.lower
	words[vec.Lt] = byKind{
		float: plain{"fcmgt", 0x6ea0e400}, signed: plain{"cmgt", 0x4e203400}, unsigned: plain{"cmhi", 0x6e203400}, swapped: true,
	}.lower
	words[vec.Le] = byKind{
		float: plain{"fcmge", 0x6e20e400}, signed: plain{"cmge", 0x4e203c00}, unsigned: plain{"cmhs", 0x6e203c00}, swapped: true,
	}.lower
	words[vec.Not] = bitwise(plain{"not", 0x6e205800})
	words[vec.Select] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg {
		return e.update(plain{"bsl", 0x6e601c00}.of(api.U8, 2), in[0], in[1], in[2])
	}
	words[vec.NarrowMask] = narrow
	words[vec.WidenMask] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		w.Type = vec.Signed(w.Type)
		return widen(e, w, in)
	}
	words[vec.Any] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg {
		// Pairwise maxima fold the register into its low half.
		folded := e.op(plain{"umaxp", 0x6e20a400}.of(api.U32, 2), in[0], in[0])
		return e.Lower(vec.Word{Op: vec.Extract, Type: api.U64}, folded)
	}
}
