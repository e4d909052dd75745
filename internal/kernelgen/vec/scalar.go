package vec

import (
	"fmt"
	"math/bits"

	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// Int is a 64-bit count or pointer. Its operands are other Ints or Go ints.
type Int struct {
	f   *Func
	reg *ir.Reg
}

// Int returns a new variable with the given value.
func (f *Func) Int(value int) Int { return Int{f, f.emit.Number(value)} }

// LoadInt reads a count or pointer.
func (f *Func) LoadInt(at ir.Addr) Int { return Int{f, f.emit.LoadInteger(at)} }

func scalarOf(operand any) Scalar {
	switch x := operand.(type) {
	case Int:
		return Scalar{Reg: x.reg}
	case int:
		return Scalar{Value: x}
	}
	panic(fmt.Sprintf("%T is no integer operand", operand))
}

func (a Int) apply(op Op, b any) Int { return Int{a.f, a.f.emit.Integer(op, a.reg, scalarOf(b))} }

// Add returns a + b.
func (a Int) Add(b any) Int { return a.apply(Add, b) }

// Sub returns a - b.
func (a Int) Sub(b any) Int { return a.apply(Sub, b) }

// Mul returns a * b.
func (a Int) Mul(b any) Int {
	if factor, constant := b.(int); constant && bits.OnesCount(uint(factor)) == 1 {
		return a.ShiftLeft(bits.TrailingZeros(uint(factor)))
	}
	return a.apply(Mul, b)
}

// And returns a & b.
func (a Int) And(b any) Int { return a.apply(And, b) }

// Or returns a | b.
func (a Int) Or(b any) Int { return a.apply(Or, b) }

// Xor returns a ^ b.
func (a Int) Xor(b any) Int { return a.apply(Xor, b) }

// ShiftLeft returns a << count.
func (a Int) ShiftLeft(count int) Int {
	if count == 0 {
		return a.Var()
	}
	return a.apply(ShiftLeft, count)
}

// ShiftRight returns a >> count, keeping the sign.
func (a Int) ShiftRight(count int) Int { return a.apply(ShiftRight, count) }

// Var returns a copy that can be changed with Set.
func (a Int) Var() Int {
	variable := Int{a.f, ir.NewReg(ir.General)}
	variable.Set(a)
	return variable
}

// Set changes a.
func (a Int) Set(value Int) { a.f.emit.Copy(a.reg, value.reg) }

// Advance adds step to a.
func (a Int) Advance(step any) { a.Set(a.Add(step)) }

// At is the address that lies offset bytes after the pointer a.
func (a Int) At(offset int) ir.Addr { return ir.Addr{Base: a.reg, Offset: offset} }

// Index is the address a + i*scale, where scale is 1, 2, 4 or 8.
func (a Int) Index(i Int, scale int) ir.Addr { return ir.Addr{Base: a.reg, Index: i.reg, Scale: scale} }
