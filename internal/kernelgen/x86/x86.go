// Package x86 lowers the vocabulary to AVX2 and AVX-512.
package x86

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// The targets.
var (
	AVX2   = newTarget("avx2", 32, numbers(0, 16), nil)
	AVX512 = newTarget("avx512", 64, numbers(0, 32), numbers(1, 8)) // K0 cannot mask.
)

// generalNames leaves out BP, the frame pointer, and R15, which dynamic linking takes.
var generalNames = strings.Fields("AX BX CX DX SI DI R8 R9 R10 R11 R12 R13 R14")

func numbers(from, to int) (all []int) {
	for n := from; n < to; n++ {
		all = append(all, n)
	}
	return all
}

func newTarget(name string, width int, vectors, masks []int) *vec.Target {
	return &vec.Target{
		Name: name, Arch: "amd64", Width: width,
		SlowMaskedStores: masks == nil, // Up to Zen 3, those of AVX2 are microcoded.
		Registers:        ir.Registers{ir.General: numbers(0, len(generalNames)), ir.Vector: vectors, ir.Mask: masks},
		NewEmitter:       func(code *ir.Func, pool *ir.Pool) vec.Emitter { return &emitter{code, pool, width} },
	}
}

type emitter struct {
	code  *ir.Func
	pool  *ir.Pool
	width int
}

// evex tells AVX-512 from AVX2.
func (e *emitter) evex() bool { return e.width == 64 }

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

// low is the first bytes of a vector register, as an operand.
type low struct {
	reg   *ir.Reg
	bytes int
}

// op emits an instruction that writes a new vector. Operands are in Intel's
// order: a *ir.Reg, a low, an ir.Addr, an int, or text.
func (e *emitter) op(name string, operands ...any) *ir.Reg {
	return e.into(ir.NewReg(ir.Vector), name, operands...)
}

// into is op with a given destination, a *ir.Reg or a low.
func (e *emitter) into(dst any, name string, operands ...any) *ir.Reg {
	return e.emit(regsOf(dst)[0], regsOf(operands...), name, append([]any{dst}, operands...)...)
}

// update emits an instruction that changes a copy of its first operand.
func (e *emitter) update(name string, first *ir.Reg, operands ...any) *ir.Reg {
	out := ir.NewReg(first.Class)
	e.Copy(out, first)
	operands = append([]any{out}, operands...)
	return e.emit(out, regsOf(operands...), name, operands...)
}

// effect emits an instruction that writes no register.
func (e *emitter) effect(name string, operands ...any) {
	e.emit(nil, regsOf(operands...), name, operands...)
}

func (e *emitter) emit(out *ir.Reg, in []*ir.Reg, name string, operands ...any) *ir.Reg {
	return e.code.Emit(ir.Instr{Out: out, In: in, Text: func() string { return e.text(name, operands...) }})
}

func regsOf(operands ...any) (regs []*ir.Reg) {
	for _, operand := range operands {
		switch x := operand.(type) {
		case *ir.Reg:
			regs = append(regs, x)
		case low:
			regs = append(regs, x.reg)
		case ir.Addr:
			regs = append(regs, x.Regs()...)
		}
	}
	return regs
}

// text writes an instruction as Go's assembler wants it, with the destination last.
func (e *emitter) text(name string, operands ...any) string {
	var parts []string
	for _, operand := range slices.Backward(operands) {
		parts = append(parts, e.operand(operand))
	}
	return strings.TrimSpace(name + " " + strings.Join(parts, ", "))
}

func (e *emitter) operand(operand any) string {
	switch x := operand.(type) {
	case *ir.Reg:
		switch x.Class {
		case ir.General:
			return generalNames[x.Number()]
		case ir.Mask:
			return fmt.Sprint("K", x.Number())
		}
		return e.operand(low{x, e.width})
	case low:
		return fmt.Sprintf("%c%d", "XYZ"[x.bytes/32], x.reg.Number())
	case ir.Addr:
		text := fmt.Sprintf("(%s)", e.operand(x.Base))
		if x.Offset != 0 {
			text = fmt.Sprint(x.Offset, text)
		}
		if x.Index != nil {
			text += fmt.Sprintf("(%s*%d)", e.operand(x.Index), x.Scale)
		}
		return text
	case int:
		return fmt.Sprint("$", x)
	}
	return operand.(string)
}

// sizeLetter is the letter for lanes of t's size.
func sizeLetter(t api.DType) string {
	return map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}[t.Size()]
}

// packed is the suffix for lanes of a float type.
func packed(t api.DType) string { return map[api.DType]string{api.F32: "PS", api.F64: "PD"}[t] }

func isFloat(t api.DType) bool { return packed(t) != "" }
