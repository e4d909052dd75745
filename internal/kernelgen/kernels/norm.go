package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var normSignature = signature(blockPointers, blockCounts, "weight bias eps unsafe.Pointer")

func init() {
	Families["norm"] = func(s *Family) {
		for t := range wideFloats.All() {
			s.add("layerNorm", t, normSignature, layerNorm(t), entry("LayerNorm[%s]", t))
		}
	}
}

// layerNorm takes the mean twice: the second time of the deviations from the
// first, which recovers what rounding lost when the mean is large.
func layerNorm(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		cols, weight, bias := f.Arg("cols"), f.Arg("weight"), f.Arg("bias")
		count := cols.Splat(api.I32).To(t)
		share := f.Const(t, 1).Div(count)
		eachRow(f, t, func(dst, src vec.Int) {
			rough := sum(t).over(f, cols, func(s vec.Step) vec.Vec { return s.Load(t, src) }).Spread().Div(count)
			lanes := f.Unroll * f.Lanes(t)
			sums, squares := f.Const(t, 0).Var(lanes), f.Const(t, 0).Var(lanes)
			f.Sweep(cols, t, func(s vec.Step) {
				deviation := s.Fill(s.Load(t, src).Sub(rough), 0)
				s.Update(sums, func(old vec.Vec) vec.Vec { return old.Add(deviation) })
				s.Update(squares, func(old vec.Vec) vec.Vec { return deviation.MulAdd(deviation, old) })
			})
			rest := sums.Reduce(add).Spread().Mul(share)
			variance := rest.NegMulAdd(rest, squares.Reduce(add).Spread().Mul(share)).Max(0)
			scale := f.Const(t, 1).Div(variance.Add(f.Broadcast(t, f.Arg("eps").At(0))).Sqrt())
			f.Sweep(cols, t, func(s vec.Step) {
				normal := s.Load(t, src).Sub(rough).Sub(rest).Mul(scale)
				s.Store(dst, normal.MulAdd(s.Load(t, weight), s.Load(t, bias)))
			})
		})
	}
}
