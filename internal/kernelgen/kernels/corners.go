package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["corners"] = func(s *Family) {
		for t := range wideFloats.All() {
			s.add("cornerDots", t, signature("s *api.Corners"), func(f *vec.Func) {
				corners{record[api.Corners]{f, t}}.emitDots()
			}, entry("CornerDots[%s]", t))
			s.add("spreadCorners", t, signature("s *api.Corners"), func(f *vec.Func) {
				corners{record[api.Corners]{f, t}}.emitSpread()
			}, entry("SpreadCorners[%s]", t))
		}
	}
}

// corners emits the kernels that take [api.Corners].
type corners struct{ record[api.Corners] }

// eachPair visits the corners two at a time, since the addresses of four leave too few registers.
func (k corners) eachPair(visit func(pixels [2]vec.Int, row, values vec.Int)) {
	row, index, values := k.field("Rows"), k.field("Index"), k.field("Values")
	k.f.Times(k.field("Points"), func() {
		for range 2 {
			var pixels [2]vec.Int
			for i := range pixels {
				pixels[i] = k.f.LoadInt(index.At(i * indexBytes)).Mul(k.stride("Pixel")).Add(k.field("Image"))
			}
			visit(pixels, row, values)
			index.Advance(2 * indexBytes)
			values.Advance(2 * k.t.Size())
		}
		row.Advance(k.stride("N"))
	})
}

func (k corners) emitDots() {
	f, lanes := k.f, k.f.Lanes(k.t)
	k.eachPair(func(pixels [2]vec.Int, row, values vec.Int) {
		sums := [2]vec.Vec{f.Const(k.t, 0).Var(lanes), f.Const(k.t, 0).Var(lanes)}
		f.SweepBy(1, k.field("N"), k.t, func(s vec.Step) {
			x := s.Fill(s.Load(k.t, row), 0)
			for i, sum := range sums {
				sum.Set(s.Fill(s.Load(k.t, pixels[i]), 0).MulAdd(x, sum))
			}
		})
		for i, sum := range sums {
			sum.Reduce(func(a, b vec.Vec) vec.Vec { return a.Add(b) }).First(1).Store(values.At(i * k.t.Size()))
		}
	})
}

func (k corners) emitSpread() {
	f := k.f
	k.eachPair(func(pixels [2]vec.Int, row, values vec.Int) {
		shares := [2]vec.Vec{f.Broadcast(k.t, values.At(0)), f.Broadcast(k.t, values.At(k.t.Size()))}
		f.SweepBy(1, k.field("N"), k.t, func(s vec.Step) {
			x := s.Load(k.t, row)
			for i, pixel := range pixels {
				s.Store(pixel, x.MulAdd(shares[i], s.Load(k.t, pixel)))
			}
		})
	})
}
