package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var columnSignature = signature(blockPointers, blockCounts, "a b unsafe.Pointer")

func init() {
	Families["softmax"] = func(s *Family) {
		for t := range wideFloats.All() {
			s.add("softmaxRows", t, blockSignature, softmaxRows(t), entry("SoftmaxRows[%s]", t))
			s.add("logSoftmaxRows", t, blockSignature, logSoftmaxRows(t), entry("LogSoftmaxRows[%s]", t))
			s.add("lowerColumns", t, columnSignature, lowerColumns(t), entry("LowerColumns[%s]", t))
			s.add("expColumns", t, columnSignature, expColumns(t), entry("ExpColumns[%s]", t))
			s.add("scaleColumns", t, columnSignature, scaleColumns(t), entry("ScaleColumns[%s]", t))
		}
	}
}

// peakOf may lose a NaN, which reaches every result of a softmax through the sum.
func peakOf(f *vec.Func, t api.DType, src, cols vec.Int) vec.Vec {
	largest := fold{t, lowest(t), func(a, b vec.Vec) vec.Vec { return a.Max(b) }}
	return largest.over(f, cols, func(s vec.Step) vec.Vec { return s.Load(t, src) }).Spread()
}

func softmaxRows(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		cols := f.Arg("cols")
		eachRow(f, t, func(dst, src vec.Int) {
			peak := peakOf(f, t, src, cols)
			total := sum(t).over(f, cols, func(s vec.Step) vec.Vec {
				power := expNonPositive(s.Load(t, src).Sub(peak))
				s.Store(dst, power)
				return power
			})
			scale := f.Const(t, 1).Div(total.Spread())
			f.Sweep(cols, t, func(s vec.Step) { s.Store(dst, s.Load(t, dst).Mul(scale)) })
		})
	}
}

func logSoftmaxRows(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		cols := f.Arg("cols")
		eachRow(f, t, func(dst, src vec.Int) {
			peak := peakOf(f, t, src, cols)
			total := sum(t).over(f, cols, func(s vec.Step) vec.Vec { return expNonPositive(s.Load(t, src).Sub(peak)) })
			logTotal := log(total.Spread())
			f.Sweep(cols, t, func(s vec.Step) { s.Store(dst, s.Load(t, src).Sub(peak).Sub(logTotal)) })
		})
	}
}

func expColumns(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		eachColumnStep(f, t, func(s vec.Step, down func(func(dst, src vec.Int))) {
			peak, total := s.Load(t, f.Arg("a")), s.Load(t, f.Arg("b")).Var(s.Lanes)
			down(func(dst, src vec.Int) {
				power := expNonPositive(s.LoadAt(t, src.At(0)).Sub(peak))
				s.StoreAt(dst.At(0), power)
				total.Set(total.Add(power))
			})
			s.Store(f.Arg("b"), total)
		})
	}
}

func scaleColumns(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		eachColumnStep(f, t, func(s vec.Step, down func(func(dst, src vec.Int))) {
			scale := s.Load(t, f.Arg("a"))
			down(func(dst, src vec.Int) { s.StoreAt(dst.At(0), s.LoadAt(t, src.At(0)).Mul(scale)) })
		})
	}
}

func lowerColumns(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		eachColumnStep(f, t, func(s vec.Step, down func(func(dst, src vec.Int))) {
			first, second := s.Load(t, f.Arg("a")), s.Load(t, f.Arg("b"))
			down(func(dst, src vec.Int) { s.StoreAt(dst.At(0), s.LoadAt(t, src.At(0)).Sub(first).Sub(second)) })
		})
	}
}
