package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var (
	normSignature         = signature(blockPointers, blockCounts, "weight bias eps unsafe.Pointer")
	affineSignature       = signature(blockPointers, blockCounts, "centre scale shift unsafe.Pointer")
	normBackwardSignature = signature(blockPointers, blockCounts, "grad weight eps dWeight dBias unsafe.Pointer")
)

func init() {
	Families["norm"] = func(s *Family) {
		for t := range wideFloats.All() {
			byRow := lineKernel{t: t, vectors: []string{"centre", "scale", "shift"}, compute: func(e element, v []vec.Vec) vec.Vec {
				return e.put(e.src().Sub(v[0]).MulAdd(v[1], v[2]))
			}}
			s.add("layerNorm", t, normSignature, layerNorm(t), entry("LayerNorm[%s]", t))
			s.add("rmsNorm", t, normSignature, rmsNorm(t), entry("RMSNorm[%s]", t))
			s.add("affineRows", t, affineSignature, byRow.rows, entry("AffineRows[%s]", t))
			s.add("affineColumns", t, affineSignature, affineColumns(t), entry("AffineColumns[%s]", t))
			s.add("layerNormBackward", t, normBackwardSignature, layerNormBackward(t), entry("LayerNormBackward[%s]", t))
		}
	}
}

// rowNorm is what a kernel that normalises rows works out once.
type rowNorm struct {
	f    *vec.Func
	t    api.DType
	cols vec.Int
	// share is 1 / cols.
	share vec.Vec
}

func newRowNorm(f *vec.Func, t api.DType) rowNorm {
	cols := f.Arg("cols")
	return rowNorm{f, t, cols, reciprocal(cols.Splat(api.I32).To(t))}
}

// means returns the means, over a row, of a term and of its product with another.
func (n rowNorm) means(terms func(s vec.Step) (x, y vec.Vec)) (ofTerm, ofProduct vec.Vec) {
	lanes := n.f.Unroll * n.f.Lanes(n.t)
	sums, products := n.f.Const(n.t, 0).Var(lanes), n.f.Const(n.t, 0).Var(lanes)
	n.f.Sweep(n.cols, n.t, func(s vec.Step) {
		x, y := terms(s)
		s.Update(sums, func(old vec.Vec) vec.Vec { return old.Add(x) })
		s.Update(products, func(old vec.Vec) vec.Vec { return x.MulAdd(y, old) })
	})
	return sums.Reduce(add).Spread().Mul(n.share), products.Reduce(add).Spread().Mul(n.share)
}

func (n rowNorm) scaleFor(variance vec.Vec) vec.Vec {
	return reciprocal(variance.Add(n.f.Broadcast(n.t, n.f.Arg("eps").At(0))).Sqrt())
}

// standardise takes the mean twice: the second time of the deviations from the
// first, which recovers what rounding lost when the mean is large.
func (n rowNorm) standardise(src vec.Int) (normal func(s vec.Step) vec.Vec, scale vec.Vec) {
	rough := sum(n.t).over(n.f, n.cols, func(s vec.Step) vec.Vec { return s.Load(n.t, src) }).Spread().Mul(n.share)
	next := n.rowAfter(src)
	rest, square := n.means(func(s vec.Step) (x, y vec.Vec) {
		prefetchStep(n.f, n.t, s, next)
		deviation := s.Fill(s.Load(n.t, src).Sub(rough), 0)
		return deviation, deviation
	})
	scale = n.scaleFor(rest.NegMulAdd(rest, square).Max(0))
	return func(s vec.Step) vec.Vec { return s.Load(n.t, src).Sub(rough).Sub(rest).Mul(scale) }, scale
}

func (n rowNorm) rowAfter(src vec.Int) vec.Int { return src.Add(n.f.Arg("srcStride").Mul(n.t.Size())) }

// optional emits use twice: for the named vector, and for the neutral value that stands in if it is nil.
func (n rowNorm) optional(name string, neutral float64, use func(load func(s vec.Step) vec.Vec)) {
	vector := n.f.Arg(name)
	n.f.IfElse(vector.Is(vec.NotEqual, 0),
		func() { use(func(s vec.Step) vec.Vec { return s.Load(n.t, vector) }) },
		func() { use(func(vec.Step) vec.Vec { return n.f.Const(n.t, neutral) }) })
}

func layerNorm(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		n := newRowNorm(f, t)
		eachRow(f, t, func(dst, src vec.Int) {
			normal, _ := n.standardise(src)
			n.optional("weight", 1, func(weight func(vec.Step) vec.Vec) {
				n.optional("bias", 0, func(bias func(vec.Step) vec.Vec) {
					f.Sweep(n.cols, t, func(s vec.Step) { s.Store(dst, normal(s).MulAdd(weight(s), bias(s))) })
				})
			})
		})
	}
}

func rmsNorm(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		n := newRowNorm(f, t)
		eachRow(f, t, func(dst, src vec.Int) {
			squares := sum(t).over(f, n.cols, func(s vec.Step) vec.Vec {
				x := s.Load(t, src)
				return x.Mul(x)
			})
			scale, next := n.scaleFor(squares.Spread().Mul(n.share)), n.rowAfter(src)
			n.optional("weight", 1, func(weight func(vec.Step) vec.Vec) {
				f.Sweep(n.cols, t, func(s vec.Step) {
					prefetchStep(f, t, s, next)
					s.Store(dst, s.Load(t, src).Mul(scale).Mul(weight(s)))
				})
			})
		})
	}
}

// affineColumns goes row by row, as the block comes from memory and the vectors from the nearest cache.
func affineColumns(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		cols, centre, scale, shift := f.Arg("cols"), f.Arg("centre"), f.Arg("scale"), f.Arg("shift")
		eachRow(f, t, func(dst, src vec.Int) {
			f.Sweep(cols, t, func(s vec.Step) {
				s.Store(dst, s.Load(t, src).Sub(s.Load(t, centre)).MulAdd(s.Load(t, scale), s.Load(t, shift)))
			})
		})
	}
}

func layerNormBackward(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		n, grad := newRowNorm(f, t), f.Arg("grad")
		eachRow(f, t, func(dst, src vec.Int) {
			normal, scale := n.standardise(src)
			mean, dot := n.means(func(s vec.Step) (x, y vec.Vec) {
				g, normal := s.Load(t, grad), s.Fill(normal(s), 0)
				dWeight, dBias := f.Arg("dWeight"), f.Arg("dBias")
				s.Store(dWeight, g.MulAdd(normal, s.Load(t, dWeight)))
				s.Store(dBias, g.Add(s.Load(t, dBias)))
				return g.Mul(s.Load(t, f.Arg("weight"))), normal
			})
			weight, next := f.Arg("weight"), n.rowAfter(grad)
			f.Sweep(n.cols, t, func(s vec.Step) {
				prefetchStep(f, t, s, next)
				g := s.Load(t, grad).Mul(s.Load(t, weight))
				s.Store(dst, normal(s).NegMulAdd(dot, g.Sub(mean)).Mul(scale))
			})
			grad.Set(next)
		})
	}
}
