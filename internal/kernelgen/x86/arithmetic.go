package x86

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Add], words[vec.Sub] = additive("ADD"), additive("SUB")
	words[vec.Mul] = multiply
	words[vec.Div], words[vec.Sqrt] = onFloats("VDIV"), onFloats("VSQRT")
	words[vec.MulAdd], words[vec.NegMulAdd] = fused("VFMADD"), fused("VFNMADD")
	words[vec.Min], words[vec.Max] = extreme("MIN"), extreme("MAX")
	words[vec.Abs] = absolute
	words[vec.Round], words[vec.Floor], words[vec.Ceil], words[vec.Trunc] = round(0), round(1), round(2), round(3)
	words[vec.Scale] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if !e.evex() {
			return nil
		}
		return e.op("VSCALEF"+packed(w.Type), in[0], in[1])
	}
	words[vec.And], words[vec.Or], words[vec.Xor] = bitwise("AND"), bitwise("OR"), bitwise("XOR")
	words[vec.AndNot] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return bitwise("ANDN")(e, w, []*ir.Reg{in[1], in[0]})
	}
	words[vec.ShiftLeft], words[vec.ShiftRight] = shift, shift
	words[vec.ShiftLeftBy], words[vec.ShiftRightBy] = shiftByLanes, shiftByLanes
}

// hasWide reports whether an instruction that AVX2 lacks for 64-bit lanes exists for t.
func (e *emitter) hasWide(t api.DType) bool { return e.evex() || t.Size() < 8 }

func onFloats(name string) lowering {
	return func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if !isFloat(w.Type) {
			return nil
		}
		var operands []any
		for _, reg := range in {
			operands = append(operands, reg)
		}
		return e.op(name+packed(w.Type), operands...)
	}
}

func additive(stem string) lowering {
	return func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if isFloat(w.Type) {
			return e.op("V"+stem+packed(w.Type), in[0], in[1])
		}
		return e.op("VP"+stem+sizeLetter(w.Type), in[0], in[1])
	}
}

func multiply(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	a, b := in[0], in[1]
	switch {
	case isFloat(w.Type):
		return e.op("VMUL"+packed(w.Type), a, b)
	case w.Type.Size() == 1:
		return nil
	case e.hasWide(w.Type):
		return e.op("VPMULL"+sizeLetter(w.Type), a, b)
	}
	cross := e.op("VPADDQ", e.op("VPMULUDQ", e.op("VPSRLQ", a, 32), b), e.op("VPMULUDQ", a, e.op("VPSRLQ", b, 32)))
	return e.op("VPADDQ", e.op("VPMULUDQ", a, b), e.op("VPSLLQ", cross, 32))
}

// fused overwrites one of its operands. It picks the form that suits the
// registers that they were given.
func fused(stem string) lowering {
	return func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if !isFloat(w.Type) {
			return nil
		}
		a, b, addend, out, suffix := in[0], in[1], in[2], ir.NewReg(ir.Vector), packed(w.Type)
		return e.code.Emit(ir.Instr{Out: out, In: []*ir.Reg{addend, a, b}, Text: func() string {
			switch out.Number() {
			case addend.Number():
				return e.text(stem+"231"+suffix, out, a, b)
			case a.Number():
				return e.text(stem+"213"+suffix, out, b, addend)
			case b.Number():
				return e.text(stem+"213"+suffix, out, a, addend)
			}
			return e.text("VMOVAPS", out, addend) + "\n" + e.text(stem+"231"+suffix, out, a, b)
		}})
	}
}

func extreme(stem string) lowering {
	return func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		switch {
		case isFloat(w.Type):
			// The instruction gives its second operand if either is NaN.
			return e.op("V"+stem+packed(w.Type), in[1], in[0])
		case !e.hasWide(w.Type):
			return nil
		case api.Signed.Has(w.Type):
			return e.op("VP"+stem+"S"+sizeLetter(w.Type), in[0], in[1])
		}
		return e.op("VP"+stem+"U"+sizeLetter(w.Type), in[0], in[1])
	}
}

func absolute(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	if isFloat(w.Type) || !e.hasWide(w.Type) {
		return nil
	}
	return e.op("VPABS"+sizeLetter(w.Type), in[0])
}

func round(mode int) lowering {
	const noInexactFlag = 8
	return func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return e.op(e.pick("VROUND", "VRNDSCALE")+packed(w.Type), in[0], mode|noInexactFlag)
	}
}

func bitwise(stem string) lowering {
	return func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		switch {
		case in[0].Class == ir.Mask:
			return e.into(ir.NewReg(ir.Mask), "K"+stem+"Q", in[0], in[1])
		case isFloat(w.Type):
			return e.op("V"+stem+"PS", in[0], in[1])
		}
		return e.op("VP"+stem+e.pick("", "Q"), in[0], in[1])
	}
}

func shift(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	name := shiftName(w.Op == vec.ShiftLeft, w.Type)
	if w.Type.Size() == 1 || name == "VPSRA" && !e.hasWide(w.Type) {
		return nil
	}
	return e.op(name+sizeLetter(w.Type), in[0], w.Imm)
}

func shiftByLanes(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	name, size := shiftName(w.Op == vec.ShiftLeftBy, w.Type), w.Type.Size()
	if size == 1 || !e.evex() && size == 2 || name == "VPSRA" && !e.hasWide(w.Type) {
		return nil
	}
	count := in[1]
	if name == "VPSRA" && size == 8 {
		// A CPU needs no limit here. Bochs, which checks these kernels where none has AVX-512, gets a count of exactly 64 wrong.
		count = e.op("VPMINUQ", count, e.Constant([]byte{63, 0, 0, 0, 0, 0, 0, 0}))
	}
	return e.op(name+"V"+sizeLetter(w.Type), in[0], count)
}

func shiftName(left bool, t api.DType) string {
	switch {
	case left:
		return "VPSLL"
	case api.Signed.Has(t):
		return "VPSRA"
	}
	return "VPSRL"
}
