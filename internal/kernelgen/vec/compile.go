package vec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// Signature is a kernel's Go signature. Every parameter takes 8 bytes.
type Signature struct {
	Params []Param
	// Checked says that the kernel returns (ok bool).
	Checked bool
}

// Param is a parameter's name and Go type.
type Param struct{ Name, Type string }

// Func is a kernel that is being emitted.
type Func struct {
	// Unroll is how many registers of its widest type the kernel should handle
	// at a time: the largest power of two with which it fits the registers.
	Unroll int

	target    *Target
	signature *Signature
	code      *ir.Func
	emit      Emitter
	// constants counts the uses of each pattern, in order of first use. Those
	// in resident stay in registers; the rest are loaded where they are used.
	constants []constantUse
	resident  map[string]*ir.Reg
	// variables holds the vector registers that Set may change.
	variables map[*ir.Reg]bool
	ok        *ir.Reg
	// inPieces keeps tails from masked stores.
	inPieces bool
	// slots is nil unless the kernel may spill.
	slots *ir.Slots
}

type constantUse struct {
	pattern string
	uses    int
}

// maxUnroll keeps four chains in flight, which with out-of-order execution
// hides the latency of a multiply-add.
const maxUnroll = 4

// Compiled is a function's assembly, and the optional CPU features that it needs.
type Compiled struct {
	Text     string
	Features []ir.Feature
}

// Compile builds the function name.
func Compile(target *Target, pool *ir.Pool, name string, signature *Signature, body func(*Func)) (_ Compiled, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *LackError:
			err = cause
		default:
			panic(fmt.Sprintf("%s for %s: %v", name, target.Name, cause))
		}
	}()
	build := func(unroll int, resident []constantUse) (f *Func, spare int, err error) {
		for inPieces := target.SlowMaskedStores; ; inPieces = false {
			f = &Func{Unroll: unroll, inPieces: inPieces, target: target, signature: signature, code: new(ir.Func)}
			f.emit = target.NewEmitter(f.code, pool)
			f.run(body, resident)
			if spare, err = f.allocate(); err == nil || !inPieces {
				return f, spare, err
			}
		}
	}
	f, spare, err := build(maxUnroll, nil)
	for err != nil && f.Unroll > 1 {
		f, spare, err = build(f.Unroll/2, nil)
	}
	if err == nil && spare > 0 && len(f.constants) > 0 {
		slices.SortStableFunc(f.constants, func(a, b constantUse) int { return cmp.Compare(b.uses, a.uses) })
		f, _, err = build(f.Unroll, f.constants[:min(spare, len(f.constants))])
	}
	if err != nil {
		return Compiled{}, fmt.Errorf("%s for %s: %w", name, target.Name, err)
	}
	arguments := 8 * len(signature.Params)
	if signature.Checked {
		arguments++
	}
	text := fmt.Sprintf("TEXT ·%s(SB), 0, $%d-%d\n%s", name, f.code.Frame, arguments, f.code.Text())
	return Compiled{text, f.code.Features}, nil
}

// allocate returns how many vector registers are left over.
func (f *Func) allocate() (int, error) {
	for {
		spare, err := f.code.Allocate(f.target.Registers)
		if short, ok := errors.AsType[*ir.ShortError](err); !ok || f.slots == nil || !f.code.Spill(short, *f.slots) {
			return spare[ir.Vector], err
		}
	}
}

func (f *Func) run(body func(*Func), resident []constantUse) {
	f.resident, f.variables = map[string]*ir.Reg{}, map[*ir.Reg]bool{}
	for _, c := range resident {
		f.resident[c.pattern] = f.emit.Constant([]byte(c.pattern))
	}
	body(f)
	if f.signature.Checked && f.ok == nil {
		f.ok = f.emit.Number(1)
	}
	f.emit.Return(f.ok, 8*len(f.signature.Params))
}

// Arg loads the named argument. Loading it again is cheaper than keeping it in a register.
func (f *Func) Arg(name string) Int {
	index := slices.IndexFunc(f.signature.Params, func(p Param) bool { return p.Name == name })
	if index < 0 {
		panic("no argument " + name)
	}
	return Int{f, f.emit.Argument(name, 8*index)}
}

// Result makes the variable ok, 0 or 1, the result of a checked kernel, which is otherwise true.
func (f *Func) Result(ok Int) { f.ok = ok.reg }

// Lanes is how many elements of t fill a register.
func (f *Func) Lanes(t api.DType) int { return f.target.Width / t.Size() }

// Registers is how many vector registers the target has.
func (f *Func) Registers() int { return len(f.target.Registers[ir.Vector]) }

// Scratch returns the address of uncleared stack memory, aligned to a register.
func (f *Func) Scratch(bytes int) Int {
	width := f.target.Width
	start := Int{f, f.emit.FrameAddress(f.code.Frame + width - 1)}
	f.code.Frame += (bytes+width-1)/width*width + width
	return start.And(-width)
}

// AllowSpills lets values wait on the stack, where the kernel would otherwise be unrolled less.
func (f *Func) AllowSpills() {
	var next ir.Addr
	width := f.target.Width
	f.slots = &ir.Slots{
		New: func() ir.Addr {
			if next = next.Plus(width); next.Base == nil {
				next = f.Scratch(0).At(0)
			}
			f.code.Frame += width
			return next
		},
		Store: func(at ir.Addr, v *ir.Reg) { f.emit.Store(at, v, width) },
		Load:  func(at ir.Addr) *ir.Reg { return f.emit.Load(at, width) },
	}
}
