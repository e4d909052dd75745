package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["codes"] = func(s *Family) {
		define := func(field string, signature *vec.Signature, body func(*vec.Func)) {
			s.Kernels = append(s.Kernels, Kernel{"codes" + field, signature, body, "k." + field + " = $"})
		}
		checked := func(signature *vec.Signature) *vec.Signature {
			signature.Checked = true
			return signature
		}
		define("GroupTerms", signature("terms codes scales unsafe.Pointer", "groups length stride factor int"), groupTerms)
		define("ScaleCodes", signature("dst codes scales unsafe.Pointer", "groups length int"), scaleCodes)
		define("Widen4", signature("codes src unsafe.Pointer", "n int"), widenCodes(4, api.U16))
		define("Widen2", signature("codes src unsafe.Pointer", "n int"), widenCodes(2, api.U32))
		define("SplitQ80", signature("codes scales src unsafe.Pointer", "blocks int"), splitBlocks(api.GGUFQ80))
		define("SplitQ40", signature("codes scales src unsafe.Pointer", "blocks int"), splitBlocks(api.GGUFQ40))
		define("EncodeQ8", checked(signature("codes scales src unsafe.Pointer", "groups length span int")), encodeQ8)
		define("EncodeQ80", checked(signature("dst src unsafe.Pointer", "blocks int")), encodeQ80)
	}
}

// usualGroup is the length of GGUF's small blocks, for which loops are laid out flat.
const usualGroup = 32

// eachGroup runs body for each group, with a sweep over its elements in lanes of 32 bits.
func eachGroup(f *vec.Func, body func(sweep func(func(vec.Step)))) {
	f.IfElse(f.Arg("length").Is(vec.Equal, usualGroup), func() {
		f.Times(f.Arg("groups"), func() { body(usualSweep(f)) })
	}, func() {
		f.Times(f.Arg("groups"), func() {
			body(func(step func(vec.Step)) { f.Sweep(f.Arg("length"), api.F32, step) })
		})
	})
}

func usualSweep(f *vec.Func) func(func(vec.Step)) {
	return func(step func(vec.Step)) { f.SweepFixed(usualGroup, api.F32, step) }
}

// foldInto combines each register of v with the variable, which is one.
func foldInto(variable, v vec.Vec, combine func(a, b vec.Vec) vec.Vec) {
	parts := v.Split()
	for len(parts) > 1 {
		parts = append(parts[2:], combine(parts[0], parts[1]))
	}
	variable.Set(combine(variable, parts[0]))
}

func groupTerms(f *vec.Func) {
	terms, codes, scales := f.Arg("terms"), f.Arg("codes"), f.Arg("scales")
	factor, add := f.Arg("factor").Splat(api.I32), func(a, b vec.Vec) vec.Vec { return a.Add(b) }
	eachGroup(f, func(sweep func(func(vec.Step))) {
		sum := f.Const(api.I32, 0).Var(f.Lanes(api.I32))
		sweep(func(s vec.Step) { foldInto(sum, s.Load(api.I8, codes).To(api.I32), add) })
		f.Load(api.F32, 1, scales.At(0)).Store(terms.At(0))
		sum.Reduce(add).Mul(factor).Store(terms.At(termStart))
		terms.Advance(f.Arg("stride").Mul(termBytes))
		codes.Advance(f.Arg("length"))
		scales.Advance(4)
	})
}

func scaleCodes(f *vec.Func) {
	dst, codes, scales := f.Arg("dst"), f.Arg("codes"), f.Arg("scales")
	eachGroup(f, func(sweep func(func(vec.Step))) {
		scale := f.Broadcast(api.F32, scales.At(0))
		sweep(func(s vec.Step) { s.Store(dst, s.Load(api.I8, codes).To(api.F32).Mul(scale)) })
		dst.Advance(f.Arg("length").Mul(4))
		codes.Advance(f.Arg("length"))
		scales.Advance(4)
	})
}

// widenCodes spreads each byte over a lane of the type wide, which has a byte for each of its codes.
func widenCodes(bits int, wide api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		codes, src, sign := f.Arg("codes"), f.Arg("src"), 1<<(bits-1)
		f.Sweep(f.Arg("n"), wide, func(s vec.Step) {
			spread := s.Load(api.U8, src).To(wide)
			for copies := 1; copies < wide.Size(); copies *= 2 {
				spread = spread.Or(spread.ShiftLeft(copies * (8 - bits)))
			}
			s.Store(codes, spread.As(api.U8).And(1<<bits-1).Xor(sign).Sub(sign).As(wide))
		})
	}
}

// splitAhead is how many bytes ahead blocks are fetched.
const splitAhead = 2048

func splitBlocks(encoding api.Encoding) func(*vec.Func) {
	return func(f *vec.Func) {
		codes, scales, src := f.Arg("codes"), f.Arg("scales"), f.Arg("src")
		length, bytes := encoding.GGUFBlock()
		f.Times(f.Arg("blocks"), func() {
			f.Prefetch(src.At(splitAhead))
			f.Load(api.F16, 2, src.At(0)).To(api.F32).First(1).Store(scales.At(0))
			if stored := f.Load(api.U8, bytes-2, src.At(2)); encoding == api.GGUFQ80 {
				stored.Store(codes.At(0))
			} else {
				stored.And(15).Sub(8).Store(codes.At(0))
				stored.ShiftRight(4).Sub(8).Store(codes.At(length / 2))
			}
			codes.Advance(length)
			scales.Advance(4)
			src.Advance(bytes)
		})
	}
}

// leastScale is the least normal f32.
const leastScale = 0x1p-126

func larger(a, b vec.Vec) vec.Vec { return a.Max(b) }

// groupPeak returns the bits of a group's largest magnitude, which order NaN above all.
func groupPeak(f *vec.Func, sweep func(func(vec.Step)), src vec.Int) vec.Vec {
	peaks := f.Const(api.I32, 0).Var(f.Lanes(api.I32))
	sweep(func(s vec.Step) { foldInto(peaks, s.Load(api.F32, src).Abs().As(api.I32), larger) })
	return peaks.Reduce(larger)
}

// roundGroup writes a group's codes, with ties away from zero.
func roundGroup(sweep func(func(vec.Step)), codes, src vec.Int, factor vec.Vec) {
	// With a whole half, the sum would round up for the number just below a tie.
	nearlyHalf := float64(math.Nextafter32(0.5, 0))
	sweep(func(s vec.Step) {
		x := s.Load(api.F32, src).Mul(factor)
		s.Store(codes, x.Add(x.And(vec.SignBit(api.F32)).Or(nearlyHalf)).To(api.I32).Min(math.MaxInt8).To(api.I8))
	})
}

// succeedBelow makes the kernel's result whether the bits of a peak are below those of limit.
func succeedBelow(peak vec.Vec, limit float32) {
	f := peak.Func()
	ok := f.Int(0)
	f.If(peak.Int().Is(vec.Less, int(math.Float32bits(limit))), func() { ok.Advance(1) })
	f.Result(ok)
}

// encodeQ8 takes three passes, so that short groups wait for no long chain of instructions.
func encodeQ8(f *vec.Func) {
	eachScale := func(body func(sweep func(func(vec.Step)), src, scale vec.Int)) {
		src, scale := f.Arg("src"), f.Arg("scales")
		eachGroup(f, func(sweep func(func(vec.Step))) {
			body(sweep, src, scale)
			src.Advance(f.Arg("length").Mul(4))
			scale.Advance(4)
		})
	}
	eachScale(func(sweep func(func(vec.Step)), src, scale vec.Int) { groupPeak(f, sweep, src).Store(scale.At(0)) })

	worst, scales := f.Const(api.I32, 0).Var(f.Lanes(api.I32)), f.Arg("scales")
	halfSpan := f.Arg("span").Splat(api.I32).To(api.F32).Mul(0.5)
	f.SweepBy(1, f.Arg("groups"), api.F32, func(s vec.Step) {
		peaks := s.Load(api.I32, scales)
		worst.Set(worst.Max(peaks))
		s.Store(scales, peaks.As(api.F32).Div(halfSpan).Max(leastScale))
	})

	codes := f.Arg("codes")
	eachScale(func(sweep func(func(vec.Step)), src, scale vec.Int) {
		roundGroup(sweep, codes, src, f.Const(api.F32, 1).Div(f.Broadcast(api.F32, scale.At(0))))
		codes.Advance(f.Arg("length"))
	})
	succeedBelow(worst.Reduce(larger), 0x1p126)
}

// encodeQ80 keeps each block's f32 scale in the place of its codes from one pass to the next.
func encodeQ80(f *vec.Func) {
	length, bytes := api.GGUFQ80.GGUFBlock()
	eachBlock := func(body func(dst, src vec.Int)) {
		dst, src := f.Arg("dst"), f.Arg("src")
		f.Times(f.Arg("blocks"), func() {
			body(dst, src)
			src.Advance(4 * length)
			dst.Advance(bytes)
		})
	}
	worst := f.Const(api.I32, 0).Var(1)
	eachBlock(func(dst, src vec.Int) {
		peak := groupPeak(f, usualSweep(f), src)
		worst.Set(worst.Max(peak))
		peak.As(api.F32).Spread().Div(math.MaxInt8).First(1).Store(dst.At(4))
	})
	eachBlock(func(dst, src vec.Int) {
		scale := f.Broadcast(api.F32, dst.At(4))
		scale.First(1).To(api.F16).Store(dst.At(0))
		roundGroup(usualSweep(f), dst.Add(2), src, scale.Ge(leastScale).Keep(scale.Like(1).Div(scale)))
	})
	succeedBelow(worst, 0x1p22)
}
