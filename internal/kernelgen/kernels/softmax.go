package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var columnSignature = signature(blockPointers, blockCounts, "a b unsafe.Pointer")

func init() {
	Families["softmax"] = func(s *Family) {
		for t := range wideFloats.All() {
			peak := fold{t, lowest(t), func(a, b vec.Vec) vec.Vec { return a.Max(b) }}
			s.add("peakRows", t, blockSignature, peak.rows, entry("PeakRows[%s]", t))
			s.add("peakColumns", t, blockSignature, peak.columns, entry("PeakColumns[%s]", t))
			s.lines("Exp", lineKernel{t: t, vectors: []string{"a"}, total: addsToB, compute: func(e element, v []vec.Vec) vec.Vec {
				return e.put(expNonPositive(e.src().Sub(v[0])))
			}})
			s.lines("Scale", lineKernel{t: t, vectors: []string{"a"}, compute: func(e element, v []vec.Vec) vec.Vec {
				return e.put(e.src().Mul(v[0]))
			}})
			s.lines("Lower", lineKernel{t: t, vectors: []string{"a", "b"}, compute: func(e element, v []vec.Vec) vec.Vec {
				return e.put(e.src().Sub(v[0]).Sub(v[1]))
			}})
			s.lines("Dot", lineKernel{t: t, total: setsB, compute: func(e element, _ []vec.Vec) vec.Vec {
				return e.dst().Mul(e.src())
			}})
			s.lines("Weigh", lineKernel{t: t, vectors: []string{"a"}, compute: func(e element, v []vec.Vec) vec.Vec {
				return e.put(e.dst().Mul(e.src().Sub(v[0])))
			}})
		}
	}
}

// lineKernel is a kernel that exists for lines of both directions. compute gets
// its line's values of the named vectors, and returns a term of the line's total.
type lineKernel struct {
	t       api.DType
	vectors []string
	total   lineTotal
	compute func(e element, vectors []vec.Vec) vec.Vec
}

// lineTotal is what becomes of the sum of a line's terms.
type lineTotal int

const (
	noTotal lineTotal = iota
	setsB
	addsToB
)

// element is a step's place in both operands of a block kernel.
type element struct {
	step     vec.Step
	t        api.DType
	to, from ir.Addr
}

func (e element) src() vec.Vec { return e.step.LoadAt(e.t, e.from) }
func (e element) dst() vec.Vec { return e.step.LoadAt(e.t, e.to) }

func (e element) put(v vec.Vec) vec.Vec {
	e.step.StoreAt(e.to, v)
	return v
}

func (s *Family) lines(name string, k lineKernel) {
	s.add(kernelName(name)+"Columns", k.t, columnSignature, k.columns, entry(name+"Columns[%s]", k.t))
	s.add(kernelName(name)+"Rows", k.t, columnSignature, k.rows, entry(name+"Rows[%s]", k.t))
}

func (k lineKernel) columns(f *vec.Func) {
	eachColumnStep(f, k.t, func(s vec.Step, down func(func(dst, src vec.Int))) {
		var vectors []vec.Vec
		for _, name := range k.vectors {
			vectors = append(vectors, s.Load(k.t, f.Arg(name)))
		}
		term := func(dst, src vec.Int) vec.Vec { return k.compute(element{s, k.t, dst.At(0), src.At(0)}, vectors) }
		if k.total == noTotal {
			down(func(dst, src vec.Int) { term(dst, src) })
			return
		}
		total := f.Const(k.t, 0)
		if k.total == addsToB {
			total = s.Load(k.t, f.Arg("b"))
		}
		total = total.Var(s.Lanes)
		down(func(dst, src vec.Int) { total.Set(total.Add(term(dst, src))) })
		s.Store(f.Arg("b"), total)
	})
}

// rows, while it is busy with a total, fetches the block that follows src.
func (k lineKernel) rows(f *vec.Func) {
	cols, row, size := f.Arg("cols"), f.Int(0), k.t.Size()
	eachRow(f, k.t, func(dst, src vec.Int) {
		var vectors []vec.Vec
		for _, name := range k.vectors {
			vectors = append(vectors, f.Broadcast(k.t, f.Arg(name).Index(row, size)))
		}
		term := func(s vec.Step) vec.Vec {
			return k.compute(element{s, k.t, dst.Index(s.Index, size), src.Index(s.Index, size)}, vectors)
		}
		if k.total == noTotal {
			f.Sweep(cols, k.t, func(s vec.Step) { term(s) })
		} else {
			next := src.Add(f.Arg("rows").Mul(f.Arg("srcStride")).Mul(size))
			total := sum(k.t).over(f, cols, func(s vec.Step) vec.Vec {
				prefetchStep(f, k.t, s, next)
				return term(s)
			})
			b := f.Arg("b").Index(row, size)
			if k.total == addsToB {
				total = total.Add(f.Load(k.t, 1, b))
			}
			total.Store(b)
		}
		row.Advance(1)
	})
}

// prefetchStep asks for the step's elements of the array at base.
func prefetchStep(f *vec.Func, t api.DType, s vec.Step, base vec.Int) {
	prefetchLines(f, base.Index(s.Index, t.Size()), s.Lanes*t.Size())
}

func prefetchLines(f *vec.Func, at ir.Addr, bytes int) {
	for offset := 0; offset < bytes; offset += cacheLine {
		f.Prefetch(at.Plus(offset))
	}
}
