package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// patchRows is how many rows are read side by side: few enough for the
// prefetchers to follow, and for one set of the cache to hold.
const patchRows = 8

// patch is a band of columns in a few rows of a block kernel's source.
type patch struct {
	vec.Step
	f *vec.Func
	t api.DType
	// first is the first row.
	first, rows vec.Int
}

// eachPatch walks a block a few rows at a time.
func eachPatch(f *vec.Func, t api.DType, height int, body func(p patch)) {
	first := f.Int(0)
	f.DoWhile(first.Is(vec.Less, f.Arg("rows")), func() {
		rows := f.Arg("rows").Sub(first).Var()
		f.If(rows.Is(vec.Greater, height), func() { rows.Set(f.Int(height)) })
		f.Sweep(f.Arg("cols"), t, func(s vec.Step) { body(patch{s, f, t, first, rows}) })
		first.Advance(height)
	})
}

// resume returns a variable with what the patch above left in an argument, or at the top with initial.
func (p patch) resume(t api.DType, initial any, argument string) vec.Vec {
	variable := p.f.Const(t, initial).Var(p.Lanes)
	p.f.If(p.first.Is(vec.NotEqual, 0), func() { variable.Set(p.Load(t, p.f.Arg(argument))) })
	return variable
}

// corner returns the address of the patch in "src" or "dst", and the bytes between its rows.
func (p patch) corner(operand string) (start, step vec.Int) {
	step = p.f.Arg(operand + "Stride").Mul(p.t.Size())
	return p.first.Mul(step).Add(p.Index.Mul(p.t.Size())).Add(p.f.Arg(operand)), step
}

// down visits the patch's rows in turn.
func (p patch) down(visit func(x vec.Vec)) {
	src, step := p.corner("src")
	p.f.Times(p.rows, func() {
		visit(p.LoadAt(p.t, src.At(0)))
		src.Advance(step)
	})
}
