package x86

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// predicates serves floats and integers alike. Only "not equal" holds for a NaN.
var predicates = map[vec.Op]int{vec.Eq: 0, vec.Lt: 1, vec.Le: 2, vec.Ne: 4}

func init() {
	for op := range predicates {
		words[op] = compare
	}
	words[vec.Not] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg {
		if !e.evex() {
			return nil
		}
		return e.into(ir.NewReg(ir.Mask), "KNOTQ", in[0])
	}
	words[vec.Select] = selectLanes
	words[vec.WidenMask], words[vec.NarrowMask] = widenMask, narrowMask
	words[vec.Any] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		// A mask register's bits past its lanes may be set, so move only those that count.
		return e.general(e.pick("VPMOVMSKB", map[int]string{1: "KMOVQ", 2: "KMOVD", 4: "KMOVW", 8: "KMOVB"}[w.Type.Size()]), in[0])
	}
}

func compare(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	out, signed := ir.NewReg(ir.Vector), api.Signed.Has(w.Type)
	if e.evex() {
		out.Class = ir.Mask
	}
	switch {
	case isFloat(w.Type):
		return e.into(out, "VCMP"+packed(w.Type), in[0], in[1], predicates[w.Op])
	case e.evex() && signed:
		return e.into(out, "VPCMP"+sizeLetter(w.Type), in[0], in[1], predicates[w.Op])
	case e.evex():
		return e.into(out, "VPCMPU"+sizeLetter(w.Type), in[0], in[1], predicates[w.Op])
	case w.Op == vec.Eq:
		return e.into(out, "VPCMPEQ"+sizeLetter(w.Type), in[0], in[1])
	case w.Op == vec.Lt && signed:
		return e.into(out, "VPCMPGT"+sizeLetter(w.Type), in[1], in[0])
	}
	return nil
}

func selectLanes(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	mask, yes, no := in[0], in[1], in[2]
	switch {
	case e.evex():
		return e.op("VPBLENDM"+sizeLetter(w.Type), mask, no, yes)
	case isFloat(w.Type):
		return e.op("VBLENDV"+packed(w.Type), no, yes, mask)
	}
	return e.op("VPBLENDVB", no, yes, mask)
}

func widenMask(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	switch {
	case !e.evex():
		w.Type = vec.Signed(w.Type)
		return widen(e, w, in)
	case w.Imm == 0:
		return in[0]
	}
	return e.into(ir.NewReg(ir.Mask), "KSHIFTRQ", in[0], e.width/w.To.Size())
}

func narrowMask(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	switch {
	case !e.evex():
		// Saturation keeps all ones, whatever the lanes' size.
		return e.op("VPERMQ", e.op("VPACKSSWB", in[0], in[len(in)-1]), piecesInOrder)
	case len(in) == 1:
		return in[0]
	}
	return e.into(ir.NewReg(ir.Mask), "KUNPCK"+map[int]string{8: "BW", 4: "WD", 2: "DQ"}[w.Type.Size()], in[1], in[0])
}
