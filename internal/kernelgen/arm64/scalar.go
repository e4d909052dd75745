package arm64

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// inGoSyntax returns an instruction with a %s for each input, and then for out if there is one.
func inGoSyntax(out *ir.Reg, format string, in ...*ir.Reg) ir.Instr {
	return ir.Instr{Out: out, In: in, Text: func() string {
		var names []any
		for _, reg := range append(in[:len(in):len(in)], out) {
			if reg != nil {
				names = append(names, fmt.Sprint("R", reg.Number()))
			}
		}
		return fmt.Sprintf(format, names...)
	}}
}

func (e *emitter) general(format string, in ...*ir.Reg) *ir.Reg {
	return e.code.Emit(inGoSyntax(ir.NewReg(ir.General), format, in...))
}

func (e *emitter) effect(format string, in ...*ir.Reg) { e.code.Emit(inGoSyntax(nil, format, in...)) }

func (e *emitter) Argument(name string, offset int) *ir.Reg {
	return e.general(fmt.Sprintf("MOVD %s+%d(FP), %%s", name, offset))
}

func (e *emitter) Return(ok *ir.Reg, offset int) {
	if ok != nil {
		e.effect(fmt.Sprintf("MOVB %%s, ok+%d(FP)", offset), ok)
	}
	e.effect("RET")
}

// FrameAddress steps over the return address, which Go keeps at the bottom of the frame.
func (e *emitter) FrameAddress(offset int) *ir.Reg {
	return e.general(fmt.Sprintf("ADD $%d, RSP, %%s", 8+offset))
}

func (e *emitter) Copy(dst, src *ir.Reg) {
	instr := inGoSyntax(dst, "MOVD %s, %s", src)
	if dst.Class == ir.Vector {
		instr.Text = func() string { return orr.of(api.U8, 2).text(dst, src, src) }
	}
	instr.Copy = true
	e.code.Emit(instr)
}

func (e *emitter) Number(value int) *ir.Reg { return e.general(fmt.Sprintf("MOVD $%d, %%s", value)) }

var integerNames = map[vec.Op]string{
	vec.Add: "ADD", vec.Sub: "SUB", vec.Mul: "MUL", vec.And: "AND", vec.Or: "ORR", vec.Xor: "EOR",
	vec.ShiftLeft: "LSL", vec.ShiftRight: "ASR",
}

func (e *emitter) Integer(op vec.Op, a *ir.Reg, b vec.Scalar) *ir.Reg {
	if op == vec.Mul && b.Reg == nil {
		b.Reg = e.Number(b.Value)
	}
	if b.Reg == nil {
		return e.general(fmt.Sprintf("%s $%d, %%s, %%s", integerNames[op], b.Value), a)
	}
	return e.general(integerNames[op]+" %s, %s, %s", b.Reg, a)
}

func (e *emitter) LoadInteger(at ir.Addr) *ir.Reg {
	at = e.Settle(at)
	return e.general(fmt.Sprintf("MOVD %d(%%s), %%s", at.Offset), at.Base)
}

var branchNames = [...]string{
	vec.Equal: "BEQ", vec.NotEqual: "BNE", vec.Less: "BLT", vec.GreaterOrEqual: "BGE", vec.Greater: "BGT", vec.LessOrEqual: "BLE",
}

func (e *emitter) Branch(a *ir.Reg, relation vec.Relation, b vec.Scalar, to ir.Label) {
	if b.Reg == nil {
		e.effect(fmt.Sprintf("CMP $%d, %%s", b.Value), a)
	} else {
		e.effect("CMP %s, %s", b.Reg, a)
	}
	e.jump(branchNames[relation], to)
}

func (e *emitter) Jump(to ir.Label) { e.jump("B", to) }

func (e *emitter) jump(name string, to ir.Label) {
	e.code.Emit(ir.Instr{Jump: to, Text: func() string { return name + " " + string(to) }})
}
