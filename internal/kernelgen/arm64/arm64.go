// Package arm64 lowers the vocabulary to NEON. Go's assembler lacks most vector
// instructions, so each is written as a WORD, with its text in Arm's syntax as
// the comment. A test assembles those comments and compares.
package arm64

import (
	"fmt"
	"math/bits"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// NEON is the target.
var NEON = &vec.Target{
	Name: "neon", Arch: "arm64", Width: 16, Registers: registers(),
	NewEmitter: func(code *ir.Func, pool *ir.Pool) vec.Emitter {
		e := &emitter{code: code, pool: pool}
		e.poolBase = e.general("MOVD $" + ir.PoolSymbol + "(SB), %s")
		return e
	},
}

// registers leaves out R18, which the platform owns, and those from R27 on, which Go does.
func registers() (real ir.Registers) {
	for n := range 32 {
		real[ir.Vector] = append(real[ir.Vector], n)
		if n != 18 && n < 27 {
			real[ir.General] = append(real[ir.General], n)
		}
	}
	return real
}

type emitter struct {
	code     *ir.Func
	pool     *ir.Pool
	poolBase *ir.Reg
}

// lowering emits one word, or returns nil.
type lowering func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg

// words is filled by the file of each group of words.
var words = map[vec.Op]lowering{}

func (e *emitter) Lower(w vec.Word, in ...*ir.Reg) *ir.Reg {
	if lower := words[w.Op]; lower != nil {
		return lower(e, w, in)
	}
	return nil
}

// instruction is an encoding with zeros for its registers, and its text with a
// %d for each. They are Rd, Rn and Rm, in that order.
type instruction struct {
	opcode uint32
	format string
}

func (i instruction) text(regs ...*ir.Reg) string {
	opcode, numbers := i.opcode, []any{}
	for field, reg := range regs {
		opcode |= uint32(reg.Number()) << [...]int{0, 5, 16}[field]
		numbers = append(numbers, reg.Number())
	}
	return fmt.Sprintf("WORD $0x%08x // %s", opcode, fmt.Sprintf(i.format, numbers...))
}

// op emits an instruction that writes a new vector.
func (e *emitter) op(i instruction, in ...*ir.Reg) *ir.Reg {
	return e.into(ir.NewReg(ir.Vector), i, in...)
}

func (e *emitter) into(out *ir.Reg, i instruction, in ...*ir.Reg) *ir.Reg {
	return e.code.Emit(ir.Instr{Out: out, In: in, Text: func() string { return i.text(append([]*ir.Reg{out}, in...)...) }})
}

// update emits an instruction that changes a copy of first.
func (e *emitter) update(i instruction, first *ir.Reg, in ...*ir.Reg) *ir.Reg {
	out := ir.NewReg(ir.Vector)
	e.Copy(out, first)
	regs := append([]*ir.Reg{out}, in...)
	return e.code.Emit(ir.Instr{Out: out, In: regs, Text: func() string { return i.text(regs...) }})
}

func log2(n int) uint32 { return uint32(bits.TrailingZeros(uint(n))) }

// sizeLetter names a scalar of the given bytes.
func sizeLetter(bytes int) string { return string("bhsdq"[log2(bytes)]) }

// arrangement names a register full of t.
func arrangement(t api.DType) string { return fmt.Sprint(16/t.Size(), sizeLetter(t.Size())) }

func isFloat(t api.DType) bool { return t == api.F32 || t == api.F64 }

// plain is an instruction whose operands all have one arrangement.
type plain struct {
	name   string
	opcode uint32
}

// of fills in the lanes' size: one bit for a float and two for an integer.
func (p plain) of(t api.DType, inputs int) instruction {
	size := log2(t.Size())
	if isFloat(t) {
		size -= 2
	}
	format := p.name + " v%d." + arrangement(t)
	for range inputs {
		format += ", v%d." + arrangement(t)
	}
	return instruction{p.opcode | size<<22, format}
}

// byKind lowers a word to one of three instructions. A zero one is lacking.
type byKind struct {
	float, signed, unsigned plain
	// narrowOnly says that the integer instructions lack 64-bit lanes.
	narrowOnly bool
	// swapped says that the instruction takes the word's operands in reverse.
	swapped bool
}

func (k byKind) lower(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
	chosen := k.unsigned
	switch {
	case isFloat(w.Type):
		chosen = k.float
	case k.narrowOnly && w.Type.Size() == 8:
		return nil
	case api.Signed.Has(w.Type):
		chosen = k.signed
	}
	if chosen.name == "" {
		return nil
	}
	if k.swapped {
		in = []*ir.Reg{in[1], in[0]}
	}
	return e.op(chosen.of(w.Type, len(in)), in...)
}
