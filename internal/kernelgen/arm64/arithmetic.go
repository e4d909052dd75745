package arm64

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var orr = plain{"orr", 0x4ea01c00}

func init() {
	add, sub := plain{"add", 0x4e208400}, plain{"sub", 0x6e208400}
	fmin, fmax := plain{"fmin", 0x4ea0f400}, plain{"fmax", 0x4e20f400}
	for op, instructions := range map[vec.Op]byKind{
		vec.Add:     {float: plain{"fadd", 0x4e20d400}, signed: add, unsigned: add},
		vec.Sub:     {float: plain{"fsub", 0x4ea0d400}, signed: sub, unsigned: sub},
		vec.Div:     {float: plain{"fdiv", 0x6e20fc00}},
		vec.Min:     {float: fmin, signed: plain{"smin", 0x4e206c00}, unsigned: plain{"umin", 0x6e206c00}, narrowOnly: true},
		vec.Max:     {float: fmax, signed: plain{"smax", 0x4e206400}, unsigned: plain{"umax", 0x6e206400}, narrowOnly: true},
		vec.Minimum: {float: fmin},
		vec.Maximum: {float: fmax},
		vec.Abs:     {float: plain{"fabs", 0x4ea0f800}, signed: plain{"abs", 0x4e20b800}},
		vec.Sqrt:    {float: plain{"fsqrt", 0x6ea1f800}},
		vec.Round:   {float: plain{"frintn", 0x4e218800}},
		vec.Floor:   {float: plain{"frintm", 0x4e219800}},
		vec.Ceil:    {float: plain{"frintp", 0x4ea18800}},
		vec.Trunc:   {float: plain{"frintz", 0x4ea19800}},
	} {
		words[op] = instructions.lower
	}
	words[vec.MulAdd], words[vec.NegMulAdd] = fused(plain{"fmla", 0x4e20cc00}), fused(plain{"fmls", 0x4ea0cc00})
	words[vec.Mul] = multiply
	words[vec.ShiftEitherWay] = byKind{signed: plain{"sshl", 0x4e204400}, unsigned: plain{"ushl", 0x6e204400}}.lower
	words[vec.MulAddLane] = mulAddLane
	words[vec.And], words[vec.AndNot] = bitwise(plain{"and", 0x4e201c00}), bitwise(plain{"bic", 0x4e601c00})
	words[vec.Or], words[vec.Xor] = bitwise(orr), bitwise(plain{"eor", 0x6e201c00})
	words[vec.ShiftLeft], words[vec.ShiftRight] = shift, shift
}

func multiply(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	mul := plain{"mul", 0x4e209c00}
	if isFloat(w.Type) || w.Type.Size() < 8 {
		return byKind{float: plain{"fmul", 0x6e20dc00}, signed: mul, unsigned: mul}.lower(e, w, in)
	}
	// The product of the low halves, plus both products of a low and a high one, moved up.
	crossed := e.op(mul.of(api.U32, 2), in[0], e.op(plain{"rev64", 0x4e200800}.of(api.U32, 1), in[1]))
	high := shift(e, vec.Word{Op: vec.ShiftLeft, Type: api.U64, Imm: 32}, []*ir.Reg{e.op(instruction{0x6ea02800, "uaddlp v%d.2d, v%d.4s"}, crossed)})
	lowHalves := instruction{0x0ea12800, "xtn v%d.2s, v%d.2d"}
	return e.update(instruction{0x2ea08000, "umlal v%d.2d, v%d.2s, v%d.2s"}, high, e.op(lowHalves, in[0]), e.op(lowHalves, in[1]))
}

func fused(p plain) lowering {
	return func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if !isFloat(w.Type) {
			return nil
		}
		return e.update(p.of(w.Type, 2), in[2], in[0], in[1])
	}
}

func mulAddLane(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	if !isFloat(w.Type) {
		return nil
	}
	fmla := plain{"fmla", 0x4f801000}.of(w.Type, 1)
	fmla.format += ", v%d." + sizeLetter(w.Type.Size()) + "[0]"
	return e.update(fmla, in[2], in[0], in[1])
}

func bitwise(p plain) lowering {
	return func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg { return e.op(p.of(api.U8, len(in)), in...) }
}

// shift encodes the count together with the lane's bits, in one field.
func shift(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	bits := 8 * w.Type.Size()
	chosen, field := plain{"ushr", 0x6f000400}, 2*bits-w.Imm
	switch {
	case w.Op == vec.ShiftLeft:
		chosen, field = plain{"shl", 0x4f005400}, bits+w.Imm
	case api.Signed.Has(w.Type):
		chosen = plain{"sshr", 0x4f000400}
	}
	format := fmt.Sprintf("%s v%%d.%s, v%%d.%[2]s, #%d", chosen.name, arrangement(w.Type), w.Imm)
	return e.op(instruction{chosen.opcode | uint32(field)<<16, format}, in[0])
}
