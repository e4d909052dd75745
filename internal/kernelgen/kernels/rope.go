package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	ropeSignature := signature("dst x cos sin unsafe.Pointer", "rows pairs dstStride xStride cosStride sinStride dstGap xGap int")
	Families["rope"] = func(s *Family) {
		for t := range api.Floats.All() {
			s.add("ropeSplit", t, ropeSignature, ropeRows(t, ropeSplit), entry("RopeSplit[%s]", t))
			s.add("ropeInterleaved", t, ropeSignature, ropeRows(t, ropeInterleaved), entry("RopeInterleaved[%s]", t))
		}
	}
}

// ropeRow is where one row starts in each operand.
type ropeRow struct{ dst, x, cos, sin vec.Int }

func ropeRows(t api.DType, turn func(*vec.Func, api.DType, ropeRow)) func(*vec.Func) {
	return func(f *vec.Func) {
		row := ropeRow{f.Arg("dst"), f.Arg("x"), f.Arg("cos"), f.Arg("sin")}
		f.Times(f.Arg("rows"), func() {
			turn(f, t, row)
			row.dst.Advance(f.Arg("dstStride").Mul(t.Size()))
			row.x.Advance(f.Arg("xStride").Mul(t.Size()))
			row.cos.Advance(f.Arg("cosStride").Mul(t.Size()))
			row.sin.Advance(f.Arg("sinStride").Mul(t.Size()))
		})
	}
}

func ropeSplit(f *vec.Func, t api.DType, row ropeRow) {
	second := func(first vec.Int, gap string) vec.Int { return f.Arg(gap).Mul(t.Size()).Add(first) }
	f.SweepBy(1, f.Arg("pairs"), t.Compute(), func(s vec.Step) {
		load := func(start vec.Int) vec.Vec { return s.Load(t, start).To(t.Compute()) }
		a, b, cos, sin := load(row.x), load(second(row.x, "xGap")), load(row.cos), load(row.sin)
		s.Store(row.dst, b.NegMulAdd(sin, a.Mul(cos)).To(t))
		s.Store(second(row.dst, "dstGap"), a.MulAdd(sin, b.Mul(cos)).To(t))
	})
}

// ropeInterleaved leaves the pairs in their lanes, and doubles the angles to match.
func ropeInterleaved(f *vec.Func, t api.DType, row ropeRow) {
	wide, size := t.Compute(), t.Size()
	lanes := f.Lanes(wide)
	turn := func(x, cos, sin vec.Vec) vec.Vec {
		doubled := func(v vec.Vec) vec.Vec {
			return v.To(wide).First(lanes).Shuffle(func(lane int) int { return lane / 2 })
		}
		x = x.To(wide)
		partners := x.Shuffle(func(lane int) int { return lane ^ 1 })
		signs := f.Table(wide, func(lane int) any { return vec.SignBit(wide) * vec.Bits(1-lane%2) })
		return partners.Xor(signs).MulAdd(doubled(sin), x.Mul(doubled(cos))).To(t)
	}
	pair := f.Int(0)
	f.While(pair.Is(vec.LessOrEqual, f.Arg("pairs").Sub(lanes/2)), func() {
		element := pair.Mul(2)
		cos, sin := f.Load(t, lanes/2, row.cos.Index(pair, size)), f.Load(t, lanes/2, row.sin.Index(pair, size))
		turn(f.Load(t, lanes, row.x.Index(element, size)), cos, sin).Store(row.dst.Index(element, size))
		pair.Advance(lanes / 2)
	})
	left := f.Arg("pairs").Sub(pair)
	f.If(left.Is(vec.Greater, 0), func() {
		angles := f.Tail(wide, left)
		cos, sin := angles.Load(t, row.cos.Index(pair, size)), angles.Load(t, row.sin.Index(pair, size))
		element, elements := pair.Mul(2), f.Tail(wide, left.Mul(2))
		elements.Store(row.dst.Index(element, size), turn(elements.Load(t, row.x.Index(element, size)), cos, sin))
	})
}
