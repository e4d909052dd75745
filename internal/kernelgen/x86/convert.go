package x86

import (
	"bytes"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Widen], words[vec.Narrow], words[vec.Convert] = widen, narrow, convert
}

func (e *emitter) half(reg *ir.Reg) low { return low{reg, e.width / 2} }

func widen(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	source := in[0]
	if w.Imm == 1 {
		source = e.into(e.half(ir.NewReg(ir.Vector)), e.pick("VEXTRACTF128", "VEXTRACTF64X4"), source, 1)
	}
	name := "VPMOVZX" + sizeLetter(w.Type) + sizeLetter(w.To)
	switch {
	case w.Type == api.F32:
		name = "VCVTPS2PD"
	case w.Type == api.F16:
		name = "VCVTPH2PS"
	case api.Signed.Has(w.Type):
		name = "VPMOVSX" + sizeLetter(w.Type) + sizeLetter(w.To)
	}
	return e.op(name, e.half(source))
}

func narrow(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	if !isFloat(w.Type) && !e.evex() {
		return e.narrowByPacking(w.Type, in)
	}
	toHalf := func(reg *ir.Reg) *ir.Reg {
		dst := e.half(ir.NewReg(ir.Vector))
		switch w.Type {
		case api.F64:
			return e.into(dst, e.pick("VCVTPD2PSY", "VCVTPD2PS"), reg)
		case api.F32:
			return e.into(dst, "VCVTPS2PH", reg, 0)
		}
		return e.into(dst, "VPMOV"+sizeLetter(w.Type)+sizeLetter(w.To), reg)
	}
	if len(in) == 1 {
		return toHalf(in[0])
	}
	return e.op(e.pick("VINSERTF128", "VINSERTF64X4"), toHalf(in[0]), e.half(toHalf(in[1])), 1)
}

// piecesInOrder makes VPERMQ undo the interleaving of a pack.
const piecesInOrder = 0b11_01_10_00

// narrowByPacking serves AVX2, whose packs saturate and work within pieces.
func (e *emitter) narrowByPacking(t api.DType, in []*ir.Reg) *ir.Reg {
	const evenLanes = 0b10_00_10_00
	if t.Size() == 8 {
		return e.op("VPERMQ", e.op("VSHUFPS", in[0], in[len(in)-1], evenLanes), piecesInOrder)
	}
	name, lane := "VPACKUSWB", []byte{0xff, 0}
	if t.Size() == 4 {
		name, lane = "VPACKUSDW", []byte{0xff, 0xff, 0, 0}
	}
	keep := e.Constant(bytes.Repeat(lane, 8/len(lane)))
	var lows []*ir.Reg
	for _, reg := range in {
		lows = append(lows, e.op("VPAND", reg, keep))
	}
	return e.op("VPERMQ", e.op(name, lows[0], lows[len(lows)-1]), piecesInOrder)
}

func convert(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	if !e.evex() && w.Type != api.I32 && w.To != api.I32 {
		return nil
	}
	integer := map[api.DType]string{api.I32: "DQ", api.U32: "UDQ", api.I64: "QQ", api.U64: "UQQ"}
	if isFloat(w.Type) {
		return e.op("VCVTT"+packed(w.Type)+"2"+integer[w.To], in[0])
	}
	return e.op("VCVT"+integer[w.Type]+"2"+packed(w.To), in[0])
}
