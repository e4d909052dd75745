package x86

import (
	"fmt"

	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func (e *emitter) general(name string, operands ...any) *ir.Reg {
	return e.into(ir.NewReg(ir.General), name, operands...)
}

func (e *emitter) Argument(name string, offset int) *ir.Reg {
	return e.general("MOVQ", fmt.Sprintf("%s+%d(FP)", name, offset))
}

func (e *emitter) Return(ok *ir.Reg, offset int) {
	if ok != nil {
		e.effect("MOVB", fmt.Sprintf("ok+%d(FP)", offset), ok)
	}
	e.effect("VZEROUPPER")
	e.effect("RET")
}

func (e *emitter) FrameAddress(offset int) *ir.Reg {
	return e.general("LEAQ", fmt.Sprintf("%d(SP)", offset))
}

func (e *emitter) Copy(dst, src *ir.Reg) {
	name := [...]string{ir.General: "MOVQ", ir.Vector: "VMOVAPS", ir.Mask: "KMOVQ"}[dst.Class]
	e.code.Emit(ir.Instr{Out: dst, In: []*ir.Reg{src}, Copy: true, Text: func() string { return e.text(name, dst, src) }})
}

func (e *emitter) Number(value int) *ir.Reg { return e.general("MOVQ", value) }

func scalarOperand(s vec.Scalar) any {
	if s.Reg != nil {
		return s.Reg
	}
	return s.Value
}

var integerNames = map[vec.Op]string{
	vec.Add: "ADDQ", vec.Sub: "SUBQ", vec.Mul: "IMULQ", vec.And: "ANDQ", vec.Or: "ORQ", vec.Xor: "XORQ",
	vec.ShiftLeft: "SHLQ", vec.ShiftRight: "SARQ",
}

func (e *emitter) Integer(op vec.Op, a *ir.Reg, b vec.Scalar) *ir.Reg {
	return e.update(integerNames[op], a, scalarOperand(b))
}

func (e *emitter) LoadInteger(at ir.Addr) *ir.Reg { return e.general("MOVQ", at) }

var jumpNames = [...]string{
	vec.Equal: "JEQ", vec.NotEqual: "JNE", vec.Less: "JLT", vec.GreaterOrEqual: "JGE", vec.Greater: "JGT", vec.LessOrEqual: "JLE",
}

func (e *emitter) Branch(a *ir.Reg, relation vec.Relation, b vec.Scalar, to ir.Label) {
	// Go writes a comparison's operands in Intel's order, so here they are reversed.
	e.effect("CMPQ", scalarOperand(b), a)
	e.jump(jumpNames[relation], to)
}

func (e *emitter) Jump(to ir.Label) { e.jump("JMP", to) }

func (e *emitter) jump(name string, to ir.Label) {
	e.code.Emit(ir.Instr{Jump: to, Text: func() string { return name + " " + string(to) }})
}
