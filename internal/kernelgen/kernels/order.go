package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["order"] = func(s *Family) {
		s.add("sortRuns", api.I64, signature("words unsafe.Pointer", "n run int"), sortRuns, "SortRuns")
		unpackSignature := signature("values indices words unsafe.Pointer", blockCounts, "flip int64")
		unpackSignature.Checked = true
		for t := range api.Numbers.All() {
			y, serves := keyingOf(t), api.DTypesOf(t)
			if t == api.U8 {
				serves |= api.DTypesOf(api.Bool)
			}
			if t.Size() == 8 {
				s.add("keys", t, signature(blockPointers, "n int", "flip int64"), y.keys, entry("Keys[%s]", t))
				continue
			}
			s.add("packWords", t, signature(blockPointers, blockCounts, "first int64"), y.pack, entries("PackWords[%s]", serves)...)
			s.add("unpackWords", t, unpackSignature, y.unpack, entries("UnpackWords[%s]", serves)...)
		}
		peakSignature := signature(blockPointers, "groups size int")
		for t := range (wideFloats | api.DTypesOf(api.I64, api.U64, api.I32, api.U32)).All() {
			s.add("leastPeaks", t, peakSignature, peaks(t, least(t).combine), entry("LeastPeaks[%s]", t))
			s.add("greatestPeaks", t, peakSignature, peaks(t, vec.Vec.Maximum), entry("GreatestPeaks[%s]", t))
			s.add("rowsLeast", t, blockSignature, least(t).rows, entry("LeastRows[%s]", t))
		}
	}
}

// least passes over NaNs.
func least(t api.DType) fold {
	switch {
	case api.Floats.Has(t):
		return fold{t: t, neutral: math.NaN(), combine: func(a, b vec.Vec) vec.Vec { return a.Lt(b).Or(b.IsNaN()).Select(a, b) }}
	case api.Signed.Has(t):
		return fold{t: t, neutral: vec.SignBit(t) - 1, combine: vec.Vec.Minimum}
	}
	return fold{t: t, neutral: -1, combine: vec.Vec.Minimum}
}

// peaks folds each group into a register, and then a register's worth of groups
// together. That takes one step for each, where folding each alone takes several.
func peaks(t api.DType, combine func(a, b vec.Vec) vec.Vec) func(*vec.Func) {
	return func(f *vec.Func) {
		dst, src, step := f.Arg("dst"), f.Arg("src"), f.Arg("size").Mul(t.Size())
		lanes, inPiece := f.Lanes(t), vec.PieceBytes/t.Size()
		next := func() vec.Vec {
			v := f.Load(t, lanes, src.At(0))
			src.Advance(lanes * t.Size())
			return v
		}
		var fold func(groups int) vec.Vec
		fold = func(groups int) vec.Vec {
			if groups > inPiece {
				return combine(fold(groups / 2).UnzipPieces(fold(groups / 2)))
			}
			var parts []vec.Vec
			for range groups {
				end := src.Add(step)
				peak := next().Var(lanes)
				f.While(src.Is(vec.Less, end), func() { peak.Set(combine(peak, next())) })
				parts = append(parts, peak)
			}
			for half := groups / 2; half > 0; half /= 2 {
				for i := range half {
					parts[i] = combine(parts[i].Zip(parts[i+half]))
				}
			}
			return parts[0]
		}
		f.Times(f.Arg("groups").ShiftRight(log2(lanes)), func() {
			fold(lanes).Store(dst.At(0))
			dst.Advance(lanes * t.Size())
		})
	}
}

// keying makes keys of elements whose bits it reads as integers of type t.
type keying struct {
	t api.DType
	// infinity is 0 for integers, as sign is for unsigned ones.
	infinity, sign vec.Bits
}

func keyingOf(t api.DType) keying {
	if api.Unsigned.Has(t) {
		return keying{t: t}
	}
	infinities := map[api.DType]vec.Bits{api.F64: 0x7ff << 52, api.F32: 0xff << 23, api.F16: 0x1f << 10, api.BF16: 0xff << 7}
	return keying{vec.Signed(t), infinities[t], vec.SignBit(t)}
}

func (y keying) load(s vec.Step, src vec.Int) vec.Vec {
	x := s.Load(y.t, src)
	if y.infinity != 0 {
		magnitude := x.And(y.sign - 1)
		x = magnitude.Gt(y.infinity).Select(x.Like(y.infinity+1), x.Lt(0).Select(magnitude.Neg(), magnitude))
	}
	return x
}

func (y keying) keys(f *vec.Func) {
	dst, src, flip := f.Arg("dst"), f.Arg("src"), f.Arg("flip").Splat(y.t)
	f.Sweep(f.Arg("n"), y.t, func(s vec.Step) { s.Store(dst, y.load(s, src).Xor(flip)) })
}

// wordRegisters is how many registers of words are packed or unpacked at a time.
// Two hold the words of a register of 32-bit elements.
const wordRegisters = 2

func (y keying) pack(f *vec.Func) {
	dst, src, cols, lanes := f.Arg("dst"), f.Arg("src"), f.Arg("cols"), f.Lanes(api.U64)
	first := f.Arg("first").Splat(api.U64).Add(f.Iota(api.U64)).First(lanes)
	f.Times(f.Arg("rows"), func() {
		index := vec.Join(first, first.Add(lanes)).Var(wordRegisters * lanes)
		f.SweepBy(wordRegisters, cols, api.U64, func(s vec.Step) {
			key := y.load(s, src).Xor(y.sign).As(vec.Unsigned(y.t)).To(api.U64)
			s.Store(dst, key.ShiftLeft(api.IndexBits).Xor(index.First(s.Lanes)))
			s.Update(index, func(old vec.Vec) vec.Vec { return old.Add(s.Lanes) })
		})
		dst.Advance(f.Arg("dstStride").Mul(8))
		src.Advance(f.Arg("srcStride").Mul(y.t.Size()))
	})
}

func (y keying) unpack(f *vec.Func) {
	values, indices, words, cols := f.Arg("values"), f.Arg("indices"), f.Arg("words"), f.Arg("cols")
	flip, lost := f.Arg("flip").Splat(api.U64), f.Int(0)
	f.Times(f.Arg("rows"), func() {
		f.SweepBy(wordRegisters, cols, api.U64, func(s vec.Step) {
			word := s.Load(api.U64, words)
			s.Store(indices, word.And(1<<api.IndexBits-1))
			x := word.Xor(flip).ShiftRight(api.IndexBits).To(y.t).Xor(y.sign)
			if y.infinity != 0 {
				lost.Set(lost.Or(s.Within(x.Eq(0).Or(x.Gt(y.infinity))).Any()))
				x = x.Abs().Or(x.And(y.sign))
			}
			s.Store(values, x)
		})
		values.Advance(f.Arg("dstStride").Mul(y.t.Size()))
		indices.Advance(f.Arg("dstStride").Mul(8))
		words.Advance(f.Arg("srcStride").Mul(8))
	})
	ok := f.Int(1)
	f.If(lost.Is(vec.NotEqual, 0), func() { ok.Set(f.Int(0)) })
	f.Result(ok)
}
