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

func splitBlocks(encoding api.Encoding) func(*vec.Func) {
	return func(f *vec.Func) {
		codes, scales, src := f.Arg("codes"), f.Arg("scales"), f.Arg("src")
		length, bytes := encoding.GGUFBlock()
		f.Times(f.Arg("blocks"), func() {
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

// groupEncoder quantizes groups of f32 to 8 bits. worst has the bits of the largest magnitude so far.
type groupEncoder struct {
	src   vec.Int
	worst vec.Vec
}

func newGroupEncoder(f *vec.Func) groupEncoder {
	return groupEncoder{f.Arg("src"), f.Const(api.I32, 0).Var(1)}
}

// peak returns a group's largest magnitude, in every lane.
func (g groupEncoder) peak(sweep func(func(vec.Step))) vec.Vec {
	f, larger := g.worst.Func(), func(a, b vec.Vec) vec.Vec { return a.Max(b) }
	peaks := f.Const(api.I32, 0).Var(f.Lanes(api.I32))
	sweep(func(s vec.Step) { foldInto(peaks, s.Load(api.F32, g.src).Abs().As(api.I32), larger) })
	peak := peaks.Reduce(larger)
	g.worst.Set(g.worst.Max(peak))
	return peak.As(api.F32).Spread()
}

// round writes a group's codes, with ties away from zero.
func (g groupEncoder) round(sweep func(func(vec.Step)), codes vec.Int, factor vec.Vec) {
	// With a whole half, the sum would round up for the number just below a tie.
	nearlyHalf := float64(math.Nextafter32(0.5, 0))
	sweep(func(s vec.Step) {
		x := s.Load(api.F32, g.src).Mul(factor)
		s.Store(codes, x.Add(x.And(vec.SignBit(api.F32)).Or(nearlyHalf)).To(api.I32).Min(math.MaxInt8).To(api.I8))
	})
}

// succeedBelow makes the kernel's result whether every magnitude was below limit.
func (g groupEncoder) succeedBelow(limit float32) {
	f := g.worst.Func()
	ok := f.Int(0)
	f.If(g.worst.Int().Is(vec.Less, int(math.Float32bits(limit))), func() { ok.Advance(1) })
	f.Result(ok)
}

func encodeQ8(f *vec.Func) {
	g, codes, scales := newGroupEncoder(f), f.Arg("codes"), f.Arg("scales")
	halfSpan := f.Arg("span").Splat(api.I32).To(api.F32).Mul(0.5)
	eachGroup(f, func(sweep func(func(vec.Step))) {
		scale := g.peak(sweep).Div(halfSpan).Max(leastScale)
		scale.First(1).Store(scales.At(0))
		g.round(sweep, codes, scale.Like(1).Div(scale))
		g.src.Advance(f.Arg("length").Mul(4))
		codes.Advance(f.Arg("length"))
		scales.Advance(4)
	})
	g.succeedBelow(0x1p126)
}

func encodeQ80(f *vec.Func) {
	g, dst := newGroupEncoder(f), f.Arg("dst")
	length, bytes := api.GGUFQ80.GGUFBlock()
	f.Times(f.Arg("blocks"), func() {
		scale := g.peak(usualSweep(f)).Div(math.MaxInt8)
		scale.First(1).To(api.F16).Store(dst.At(0))
		g.round(usualSweep(f), dst.Add(2), scale.Ge(leastScale).Keep(scale.Like(1).Div(scale)))
		g.src.Advance(4 * length)
		dst.Advance(bytes)
	})
	g.succeedBelow(0x1p22)
}
