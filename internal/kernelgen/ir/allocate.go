package ir

import (
	"fmt"
	"slices"
)

// Registers lists, for each class, the real registers that a function may use.
type Registers [NumClasses][]int

// ShortError says that a function needs more registers than there are.
type ShortError struct {
	class Class
	// held was in use at the instruction that found none free.
	held []*Reg
	at   int
}

func (e *ShortError) Error() string {
	return fmt.Sprintf("it needs more than %d %v registers", len(e.held), e.class)
}

// Allocate numbers the registers by a linear scan, and returns how many of each
// class stayed free throughout. Its error is a [*ShortError].
func (f *Func) Allocate(real Registers) (spare [NumClasses]int, err error) {
	f.dropUnread()
	f.measureLives()
	f.mergeUpdates()

	var holders [NumClasses][]*Reg
	for class := range holders {
		holders[class] = make([]*Reg, len(real[class]))
		spare[class] = len(real[class])
	}
	for i, instr := range f.instrs {
		if instr.Out == nil || instr.Out.mergedInto != nil || instr.Out.first != i {
			continue
		}
		out := instr.Out
		held := holders[out.Class]
		slot := freeSlot(held, instr, i)
		if slot < 0 {
			return spare, &ShortError{out.Class, held, i}
		}
		held[slot], out.number = out, real[out.Class][slot]
		spare[out.Class] = min(spare[out.Class], len(held)-1-slot)
	}
	return spare, nil
}

// freeSlot prefers the register of an input that ends here, which turns a copy into nothing.
func freeSlot(held []*Reg, instr Instr, at int) int {
	for _, in := range instr.In {
		if slot := slices.Index(held, in.root()); slot >= 0 && in.root().last == at {
			return slot
		}
	}
	return slices.IndexFunc(held, func(r *Reg) bool { return r == nil || r.last <= at })
}

func (f *Func) dropUnread() {
	for before := -1; before != len(f.instrs); {
		before = len(f.instrs)
		read := map[*Reg]bool{}
		for _, instr := range f.instrs {
			for _, in := range instr.In {
				read[in] = read[in] || in != instr.Out
			}
		}
		f.instrs = slices.DeleteFunc(f.instrs, func(instr Instr) bool { return instr.Out != nil && !read[instr.Out] })
	}
}

// measureLives gives each register the span from its first mention to its last,
// or to the end of a loop that it entered alive.
func (f *Func) measureLives() {
	var regs []*Reg
	written, placed := map[*Reg]bool{}, map[Label]int{}
	for i, instr := range f.instrs {
		for _, in := range instr.In {
			if !written[in] {
				panic("ir: a register is read before it is written")
			}
			in.last = i
		}
		if out := instr.Out; out != nil {
			if !written[out] {
				written[out], out.first, out.mergedInto, regs = true, i, nil, append(regs, out)
			}
			out.last = i
		}
		if instr.label != "" {
			placed[instr.label] = i
		}
		if head, backward := placed[instr.Jump]; backward {
			for _, r := range regs {
				if r.first < head && r.last > head {
					r.last = i
				}
			}
		}
	}
}

// mergeUpdates turns "t = v + x; v = t" into "v = v + x".
func (f *Func) mergeUpdates() {
	for i, instr := range f.instrs {
		if !instr.Copy {
			continue
		}
		variable, value := instr.Out.root(), instr.In[0].root()
		if value.last != i || variable.first >= value.first {
			continue
		}
		isVariable := func(r *Reg) bool { return r != nil && r.root() == variable }
		if !slices.ContainsFunc(f.instrs[value.first+1:i], func(between Instr) bool {
			return between.label != "" || between.Jump != "" || isVariable(between.Out) || slices.ContainsFunc(between.In, isVariable)
		}) {
			value.mergedInto = variable
		}
	}
}
