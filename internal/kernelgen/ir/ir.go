// Package ir holds a function as machine instructions on virtual registers, and
// gives those registers real ones. It knows no instruction set.
package ir

import (
	"fmt"
	"slices"
	"strings"
)

// Class is a register file.
type Class uint8

// The register files.
const (
	General Class = iota
	Vector
	Mask
	NumClasses
)

func (c Class) String() string { return [...]string{"general", "vector", "mask"}[c] }

// Reg is a virtual register. One that carries a value round a loop must be
// written before the loop.
type Reg struct {
	Class Class

	number      int
	first, last int
	mergedInto  *Reg
	// reloaded says that it stands for a value on the stack, for a few instructions.
	reloaded bool
}

// NewReg returns a register that nothing has written yet.
func NewReg(class Class) *Reg { return &Reg{Class: class} }

// Number is the real register. It is known once [Func.Allocate] has run.
func (r *Reg) Number() int { return r.root().number }

func (r *Reg) root() *Reg {
	for r.mergedInto != nil {
		r = r.mergedInto
	}
	return r
}

// Label is a place to jump to.
type Label string

// Instr is one instruction, or a few that must stay together.
type Instr struct {
	// Out is written, and may get the real register of an input that is not
	// needed afterwards. An instruction whose Out nobody reads is dropped.
	Out *Reg
	// In is read. It includes Out if the instruction updates that in place.
	In []*Reg
	// Text gives the assembly, once registers have their numbers.
	Text func() string
	// Copy says that the instruction only copies In[0] to Out.
	Copy bool
	// Jump is where the instruction may go next.
	Jump Label

	label Label
}

// Func is the body of one function.
type Func struct {
	// Frame is the bytes of stack that it needs.
	Frame int
	// Features is the optional CPU features that it uses.
	Features []Feature

	instrs []Instr
	labels int
}

// Feature is a CPU feature that a target's backend does not demand. It is
// written as the variable of package cpu that tells of it.
type Feature string

// Require notes that the function uses a feature.
func (f *Func) Require(feature Feature) {
	if !slices.Contains(f.Features, feature) {
		f.Features = append(f.Features, feature)
	}
}

// Emit appends an instruction and returns its output.
func (f *Func) Emit(instr Instr) *Reg {
	f.instrs = append(f.instrs, instr)
	return instr.Out
}

// NewLabel returns a label for [Func.Place].
func (f *Func) NewLabel(purpose string) Label {
	f.labels++
	return Label(fmt.Sprintf("%s%d", purpose, f.labels))
}

// Place puts label before the next instruction.
func (f *Func) Place(label Label) { f.Emit(Instr{label: label}) }

// Text is the assembly of an allocated function.
func (f *Func) Text() string {
	var text strings.Builder
	for _, instr := range f.instrs {
		switch {
		case instr.label != "":
			fmt.Fprintf(&text, "%s:\n", instr.label)
		case instr.Copy && instr.Out.Number() == instr.In[0].Number():
		default:
			for line := range strings.SplitSeq(instr.Text(), "\n") {
				fmt.Fprintf(&text, "\t%s\n", line)
			}
		}
	}
	return text.String()
}

// Addr is the address Base + Index*Scale + Offset. Index may be nil.
type Addr struct {
	Base, Index   *Reg
	Scale, Offset int
}

// Plus returns the address that is the given bytes further on.
func (a Addr) Plus(bytes int) Addr {
	a.Offset += bytes
	return a
}

// Regs is the registers that the address reads.
func (a Addr) Regs() []*Reg {
	if a.Index == nil {
		return []*Reg{a.Base}
	}
	return []*Reg{a.Base, a.Index}
}
