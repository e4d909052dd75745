// Package vec is the vocabulary that kernels are written in. A kernel is a Go
// function that, when run, emits the instructions of one target.
//
// A [Vec] may span several registers, and each word is emitted for all of them
// in turn. That is how one description unrolls, with its copies interleaved.
package vec

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// Target is an instruction set.
type Target struct {
	// Name is the backend's name, and Arch its GOARCH.
	Name, Arch string
	// Width is the bytes in a vector register.
	Width     int
	Registers ir.Registers
	// SlowMaskedStores says that a tail is better written in pieces, if there are registers for that.
	SlowMaskedStores bool
	// NewEmitter starts a function.
	NewEmitter func(code *ir.Func, pool *ir.Pool) Emitter
}

// Emitter appends a target's instructions to one function.
type Emitter interface {
	// Argument loads one of the function's 8-byte arguments.
	Argument(name string, offset int) *ir.Reg
	// Return leaves the function. If ok is not nil, it is the bool result at offset.
	Return(ok *ir.Reg, offset int)
	// FrameAddress is the address of the byte at offset in the frame.
	FrameAddress(offset int) *ir.Reg
	// Copy copies within any one class.
	Copy(dst, src *ir.Reg)

	// Number loads an integer into a general register.
	Number(value int) *ir.Reg
	// Integer applies Add, Sub, Mul, And, Or, Xor or, by a constant, a shift.
	Integer(op Op, a *ir.Reg, b Scalar) *ir.Reg
	// LoadInteger reads 8 bytes.
	LoadInteger(at ir.Addr) *ir.Reg
	// Branch jumps if a stands in the relation to b, as signed numbers.
	Branch(a *ir.Reg, relation Relation, b Scalar, to ir.Label)
	Jump(to ir.Label)

	// Settle returns at in a form to which offsets can be added at no cost.
	Settle(at ir.Addr) ir.Addr
	// Load reads a power of two of bytes, and clears the rest of the register.
	Load(at ir.Addr, bytes int) *ir.Reg
	// Store writes a power of two of bytes from the start of the register.
	Store(at ir.Addr, value *ir.Reg, bytes int)
	// StoreMasked writes the lanes that mask holds, or returns false if the target cannot.
	StoreMasked(at ir.Addr, value, mask *ir.Reg, lane api.DType) bool
	Prefetch(at ir.Addr)
	// Constant loads a register with pattern, 8 bytes or more, over and over.
	Constant(pattern []byte) *ir.Reg

	// Lower emits a word for one register's worth of lanes. It returns nil,
	// having emitted nothing, if the target has no instruction for it.
	Lower(word Word, in ...*ir.Reg) *ir.Reg
}

// Scalar is a general register or, if Reg is nil, a 32-bit constant.
type Scalar struct {
	Reg   *ir.Reg
	Value int
}

// Op names a word. Each is defined beside the method that emits it.
type Op string

// Word is an operation on lanes of one type.
type Word struct {
	Op   Op
	Type api.DType
	// To is the type that a conversion gives.
	To api.DType
	// Imm is the word's constant, if it has one.
	Imm int
	// At is the memory that the word reads, if any.
	At ir.Addr
}

// LackError says that a kernel needs a word that the target has no instruction
// for, and that has no definition in other words.
type LackError struct{ Word Word }

func (e *LackError) Error() string { return fmt.Sprintf("no %s of %v", e.Word.Op, e.Word.Type) }
