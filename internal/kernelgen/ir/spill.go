package ir

import "slices"

// Slots moves vectors to and from the stack. Each function emits its instructions.
type Slots struct {
	// New reserves a slot. What it emits comes first in the function.
	New   func() Addr
	Store func(at Addr, value *Reg)
	Load  func(at Addr) *Reg
}

// Spill makes a function that is short of vector registers need fewer: of those
// that were in use where [Func.Allocate] gave up, the one that is read last moves to the stack.
func (f *Func) Spill(short *ShortError, slots Slots) bool {
	victim, furthest := (*Reg)(nil), spillGap
	for _, r := range short.held {
		wait := slices.IndexFunc(f.instrs[short.at:], func(instr Instr) bool { return instr.mentions(r) })
		if wait < 0 {
			wait = len(f.instrs) // It waits for the next round of a loop.
		}
		if wait > furthest && !r.reloaded {
			victim, furthest = r, wait
		}
	}
	if victim == nil || short.class != Vector {
		return false
	}
	f.moveToStack(victim, slots)
	return true
}

// spillGap is the most instructions that a spilled value waits in a register for its next use.
const spillGap = 4

func (i *Instr) mentions(r *Reg) bool { return i.Out == r || slices.Contains(i.In, r) }

// moveToStack gives each cluster of r's mentions a register of its own.
func (f *Func) moveToStack(r *Reg, slots Slots) {
	rest := f.instrs
	f.instrs = nil
	slot := slots.New()
	for len(rest) > 0 {
		if !rest[0].mentions(r) {
			f.instrs, rest = append(f.instrs, rest[0]), rest[1:]
			continue
		}
		stand := NewReg(Vector)
		if slices.Contains(rest[0].In, r) {
			stand = slots.Load(slot)
		}
		stand.reloaded = true
		cluster, written := rest[:clusterLength(rest, r)], false
		for _, instr := range cluster {
			written = written || instr.Out == r
			f.Emit(instr.replacing(r, stand))
		}
		if rest = rest[len(cluster):]; written {
			slots.Store(slot, stand)
		}
	}
}

// clusterLength counts the instructions up to r's last mention before a gap or a branch.
func clusterLength(instrs []Instr, r *Reg) (n int) {
	for i := 0; i < len(instrs) && i <= n+spillGap && instrs[i].label == "" && instrs[i].Jump == ""; i++ {
		if instrs[i].mentions(r) {
			n = i + 1
		}
	}
	return n
}

// replacing returns the instruction with stand in the place of r.
func (i Instr) replacing(r, stand *Reg) Instr {
	if !i.mentions(r) {
		return i
	}
	if i.Out == r {
		i.Out = stand
	}
	i.In = slices.Clone(i.In)
	for k, in := range i.In {
		if in == r {
			i.In[k] = stand
		}
	}
	text := i.Text
	i.Text = func() string {
		r.mergedInto = stand // The text still names r.
		return text()
	}
	return i
}
