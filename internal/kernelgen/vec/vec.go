package vec

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// Vec is a number of lanes of one type. They fill whole registers, or the start
// of one. A uniform Vec has the same value in every lane, and goes with any
// number of them.
//
// An operand of type any is a Vec, or a Go number that stands for a constant.
type Vec struct {
	f    *Func
	Type api.DType
	// lanes is 0 if the Vec is uniform.
	lanes int
	regs  []*ir.Reg
	// pattern is the bytes of a constant, which has no register until it is used.
	pattern string
}

// Func is the kernel that v belongs to.
func (v Vec) Func() *Func { return v.f }

// Lanes is the number of lanes, or 0 if v is uniform.
func (v Vec) Lanes() int { return v.lanes }

// Bits is a constant given by its bit pattern.
type Bits uint64

// Const returns a uniform constant: an int, a float64 or [Bits].
func (f *Func) Const(t api.DType, value any) Vec {
	return Vec{f: f, Type: t, pattern: pack(t, slices.Repeat([]any{value}, 8/t.Size()))}
}

// Table returns a constant register whose lane i is value(i).
func (f *Func) Table(t api.DType, value func(lane int) any) Vec {
	values := make([]any, f.Lanes(t))
	for i := range values {
		values[i] = value(i)
	}
	return Vec{f: f, Type: t, pattern: pack(t, values)}
}

func pack(t api.DType, values []any) string {
	var pattern []byte
	for _, value := range values {
		pattern = append(pattern, binary.LittleEndian.AppendUint64(nil, bitsOf(t, value))[:t.Size()]...)
	}
	return string(pattern)
}

func bitsOf(t api.DType, value any) uint64 {
	switch x := value.(type) {
	case Bits:
		return uint64(x)
	case int:
		if t.Kind() == api.KindFloat {
			return bitsOf(t, float64(x))
		}
		return uint64(x)
	case float64:
		switch t {
		case api.F64:
			return math.Float64bits(x)
		case api.F32:
			return uint64(math.Float32bits(float32(x)))
		}
	}
	panic(fmt.Sprintf("%T %[1]v is no constant of %v", value, t))
}

// Like returns operand as a Vec of v's type.
func (v Vec) Like(operand any) Vec {
	other, isVec := operand.(Vec)
	if !isVec {
		return v.f.Const(v.Type, operand)
	}
	if other.Type != v.Type {
		panic(fmt.Sprintf("operands of %v and %v", v.Type, other.Type))
	}
	return other
}

// loaded returns v with a register, if it is a constant.
func (v Vec) loaded() Vec {
	if v.regs != nil {
		return v
	}
	f := v.f
	index := slices.IndexFunc(f.constants, func(c constantUse) bool { return c.pattern == v.pattern })
	if index < 0 {
		index, f.constants = len(f.constants), append(f.constants, constantUse{pattern: v.pattern})
	}
	f.constants[index].uses++
	reg := f.resident[v.pattern]
	if reg == nil {
		reg = f.emit.Constant([]byte(v.pattern))
	}
	v.regs = []*ir.Reg{reg}
	return v
}

// reg is register i of a loaded Vec.
func (v Vec) reg(i int) *ir.Reg {
	if v.lanes == 0 {
		return v.regs[0]
	}
	return v.regs[i]
}

// registersFor is how many registers the lanes take.
func (f *Func) registersFor(t api.DType, lanes int) int {
	return max(1, lanes*t.Size()/f.target.Width)
}

// movesBits is the words that can take 16-bit floats.
var movesBits = []Op{And, Or, Xor, AndNot, Select, Align, Zip, LoadMasked, InsertPiece}

// try emits word for each register of the operands, if the target has it.
func try(word Word, result api.DType, operands ...Vec) (out Vec, ok bool) {
	f := operands[0].f
	if api.Halves.Has(word.Type) && !slices.Contains(movesBits, word.Op) {
		panic(fmt.Sprintf("%s of %v, which must be converted to f32 first", word.Op, word.Type))
	}
	out = Vec{f: f, Type: result}
	for i, v := range operands {
		if v.lanes != 0 && out.lanes != 0 && v.lanes != out.lanes {
			panic(fmt.Sprintf("%s of %d and %d lanes", word.Op, out.lanes, v.lanes))
		}
		out.lanes, operands[i] = max(out.lanes, v.lanes), v.loaded()
	}
	for i := range f.registersFor(word.Type, out.lanes) {
		var in []*ir.Reg
		for _, v := range operands {
			in = append(in, v.reg(i))
		}
		reg := f.emit.Lower(word, in...)
		if reg == nil {
			return out, false
		}
		out.regs = append(out.regs, reg)
	}
	return out, true
}

// must is [try] for a word that has no definition in others.
func must(word Word, result api.DType, operands ...Vec) Vec {
	out, ok := try(word, result, operands...)
	if !ok {
		panic(&LackError{word})
	}
	return out
}

// lower emits a word for single registers.
func (f *Func) lower(word Word, in ...*ir.Reg) *ir.Reg {
	reg := f.emit.Lower(word, in...)
	if reg == nil {
		panic(&LackError{word})
	}
	return reg
}

func (v Vec) with(operands []any) []Vec {
	all := []Vec{v}
	for _, operand := range operands {
		all = append(all, v.Like(operand))
	}
	return all
}

// apply emits a word whose operands and result have v's type.
func (v Vec) apply(op Op, operands ...any) Vec {
	return must(Word{Op: op, Type: v.Type}, v.Type, v.with(operands)...)
}

// applyOr is apply, with what to emit for a target that lacks the word.
func (v Vec) applyOr(otherwise func() Vec, op Op, operands ...any) Vec {
	if out, ok := try(Word{Op: op, Type: v.Type}, v.Type, v.with(operands)...); ok {
		return out
	}
	return otherwise()
}

// Var returns the given number of lanes, with the value of v, that can be changed with Set.
func (v Vec) Var(lanes int) Vec {
	variable := Vec{f: v.f, Type: v.Type, lanes: lanes}
	v = v.loaded()
	for i := range v.f.registersFor(v.Type, lanes) {
		reg := ir.NewReg(v.reg(i).Class)
		variable.regs, v.f.variables[reg] = append(variable.regs, reg), true
	}
	variable.Set(v)
	return variable
}

// Set changes a variable, and so every Vec that is a part or another type of it.
func (v Vec) Set(value any) {
	from := v.Like(value).loaded()
	if v.regs == nil || slices.ContainsFunc(v.regs, func(reg *ir.Reg) bool { return !v.f.variables[reg] }) {
		panic("Set of a Vec that Var did not make")
	}
	for i := range v.regs {
		if slices.Contains(v.regs[:i], from.reg(i)) {
			from = from.Var(v.lanes)
		}
	}
	for i, reg := range v.regs {
		v.f.emit.Copy(reg, from.reg(i))
	}
}

// As reads v's bits as another type.
func (v Vec) As(t api.DType) Vec {
	v.lanes, v.Type = v.lanes*v.Type.Size()/t.Size(), t
	return v
}

// First is the first lanes of v.
func (v Vec) First(lanes int) Vec {
	whole := v.loaded()
	v.lanes, v.regs = lanes, nil
	for i := range v.f.registersFor(v.Type, lanes) {
		v.regs = append(v.regs, whole.reg(i))
	}
	return v
}

// Split returns a Vec for each of v's registers.
func (v Vec) Split() (parts []Vec) {
	for _, reg := range v.regs {
		parts = append(parts, Vec{f: v.f, Type: v.Type, lanes: v.lanes / len(v.regs), regs: []*ir.Reg{reg}})
	}
	return parts
}

// Join is the inverse of [Vec.Split].
func Join(parts ...Vec) Vec {
	whole := Vec{f: parts[0].f, Type: parts[0].Type}
	for _, part := range parts {
		whole.lanes, whole.regs = whole.lanes+part.lanes, append(whole.regs, part.regs...)
	}
	return whole
}

// Signed is the signed integer type of t's size.
func Signed(t api.DType) api.DType {
	return map[int]api.DType{1: api.I8, 2: api.I16, 4: api.I32, 8: api.I64}[t.Size()]
}

// Unsigned is the unsigned integer type of t's size.
func Unsigned(t api.DType) api.DType { return unsignedOfSize(t.Size()) }

func unsignedOfSize(size int) api.DType {
	return map[int]api.DType{1: api.U8, 2: api.U16, 4: api.U32, 8: api.U64}[size]
}

// SignBit is the highest bit of a t.
func SignBit(t api.DType) Bits { return 1 << (8*t.Size() - 1) }
