package kernels

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var blendSignature = signature(blockPointers, blockCounts, "starts index weights unsafe.Pointer", "origin int")

func init() {
	Families["blend"] = func(s *Family) {
		// The narrowest lanes that every permutation can be spelt in, at no cost.
		granule := api.U32
		if s.Target.Width == vec.PieceBytes {
			granule = api.U8
		}
		for t := range wideFloats.All() {
			s.add("blendRows", t, blendSignature, blendRows(t), entry("BlendRows[%s]", t))
			s.add("blendLanes", t, blendSignature, blendLanes(t, granule)).Install = fmt.Sprintf(
				"k.%s = api.LaneBlender{Lanes: %d, Granule: %d, Run: $}", entry("BlendLanes[%s]", t), s.Target.Width/t.Size(), granule.Size())
			s.add("pickLanes", t, blendSignature, pickLanes(t, granule), entry("BlendLanes[%s].Pick", t))
		}
	}
}

// rowsAtOnce is how many weighted rows one sweep adds up: as many as x86 has pointers for.
const rowsAtOnce = 4

// columnRun is some columns of any row.
type columnRun interface {
	Load(t api.DType, row vec.Int) vec.Vec
	Store(row vec.Int, v vec.Vec)
}

// A rowWalk runs body on each part of a row.
type rowWalk func(body func(columnRun))

// anyColumns walks as many columns as the argument cols says.
func anyColumns(f *vec.Func, t api.DType) rowWalk {
	return func(body func(columnRun)) { f.SweepBy(2, f.Arg("cols"), t, func(s vec.Step) { body(s) }) }
}

// A weightedRow gives its values for a part, and their weight.
type weightedRow func(s columnRun) (values, weight vec.Vec)

// sumRows writes the sum of the rows to dst, or adds it to what is there.
func sumRows(f *vec.Func, t api.DType, walk rowWalk, dst vec.Int, rows []weightedRow, adds bool) {
	walk(func(s columnRun) {
		total := f.Const(t, 0)
		if adds {
			total = s.Load(t, dst)
		}
		for i, row := range rows {
			if values, weight := row(s); i == 0 && !adds {
				total = values.Mul(weight)
			} else {
				total = values.MulAdd(weight, total)
			}
		}
		s.Store(dst, total)
	})
}

func blendRows(t api.DType) func(*vec.Func) {
	size := t.Size()
	return func(f *vec.Func) {
		dst, starts, index, weights := f.Arg("dst"), f.Arg("starts"), f.Arg("index"), f.Arg("weights")
		sweep := func(count int, adds bool) {
			var rows []weightedRow
			for k := range count {
				row := f.LoadInt(index.At(k * indexBytes)).Sub(f.Arg("origin")).Mul(f.Arg("srcStride")).Mul(size).Add(f.Arg("src"))
				weight := f.Broadcast(t, weights.At(k*size))
				rows = append(rows, func(s columnRun) (vec.Vec, vec.Vec) { return s.Load(t, row), weight })
			}
			index.Advance(count * indexBytes)
			weights.Advance(count * size)
			sumRows(f, t, anyColumns(f, t), dst, rows, adds)
		}
		f.Times(f.Arg("rows"), func() {
			left := f.LoadInt(starts.At(indexBytes)).Sub(f.LoadInt(starts.At(0)))
			// The first sweep takes the odd rows, and leaves whole groups.
			var begin func(count int)
			begin = func(count int) {
				take := func() {
					sweep(count, false)
					left.Advance(-count)
				}
				switch {
				case count > rowsAtOnce:
					sweep(0, false)
				case count == rowsAtOnce:
					f.IfElse(left.Is(vec.NotEqual, 0), take, func() { begin(count + 1) })
				default:
					f.IfElse(left.And(rowsAtOnce-1).Is(vec.Equal, count), take, func() { begin(count + 1) })
				}
			}
			begin(1)
			f.While(left.Is(vec.Greater, 0), func() {
				sweep(rowsAtOnce, true)
				left.Advance(-rowsAtOnce)
			})
			starts.Advance(indexBytes)
			dst.Advance(f.Arg("dstStride").Mul(size))
		})
	}
}

// blendLanes shares each step's picks and factors among several rows.
func blendLanes(t, granule api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		size := t.Size()
		dst, src, left := f.Arg("dst"), f.Arg("src").Sub(f.Arg("origin").Mul(size)), f.Arg("rows")
		for _, height := range []int{rowsAtOnce, 1} {
			f.While(left.Is(vec.GreaterOrEqual, height), func() {
				blendLanesOfRows(f, t, granule, dst, src, height)
				dst.Advance(f.Arg("dstStride").Mul(height * size))
				src.Advance(f.Arg("srcStride").Mul(height * size))
				left.Advance(-height)
			})
		}
	}
}

func blendLanesOfRows(f *vec.Func, t, granule api.DType, dst, src vec.Int, height int) {
	size, lanes := t.Size(), f.Lanes(t)
	starts, index, weights := f.Arg("starts"), f.Arg("index"), f.Arg("weights")
	f.SweepBy(1, f.Arg("cols"), t, func(s vec.Step) {
		sums := make([]vec.Vec, height)
		for r := range sums {
			sums[r] = f.Const(t, vec.SignBit(t)).Var(lanes)
		}
		steps, stride := f.LoadInt(starts.At(indexBytes)).Sub(f.LoadInt(starts.At(0))), f.Arg("srcStride").Mul(size)
		f.If(steps.Is(vec.Equal, 0), func() {
			for _, sum := range sums {
				sum.Set(0)
			}
		})
		f.While(steps.Is(vec.NotEqual, 0), func() {
			picks, factors := f.Load(granule, f.Lanes(granule), weights.At(0)), f.Load(t, lanes, weights.At(lanes*size))
			used, window := factors.Ne(0), f.LoadInt(index.At(0)).Mul(size).Add(src)
			for r, sum := range sums {
				if r > 0 {
					window = window.Add(stride)
				}
				picked := f.Load(granule, f.Lanes(granule), window.At(0)).Lookup(picks).As(t)
				sum.Set(used.Keep(picked).MulAdd(factors, sum))
			}
			index.Advance(indexBytes)
			weights.Advance(2 * lanes * size)
			steps.Advance(-1)
		})
		starts.Advance(indexBytes)
		row := dst
		for r, sum := range sums {
			if r > 0 {
				row = row.Add(f.Arg("dstStride").Mul(size))
			}
			s.Store(row, sum)
		}
	})
}

func pickLanes(t, granule api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		size, lanes := t.Size(), f.Lanes(granule)
		dst, src, rows := f.Arg("dst"), f.Arg("src").Sub(f.Arg("origin").Mul(size)), f.Arg("starts")
		f.Times(f.Arg("rows"), func() {
			row := f.LoadInt(rows.At(0)).Mul(f.Arg("srcStride")).Mul(size).Add(src)
			index, weights := f.Arg("index"), f.Arg("weights")
			f.SweepBy(1, f.Arg("cols"), t, func(s vec.Step) {
				window := f.Load(granule, lanes, row.Index(f.LoadInt(index.At(0)), size))
				s.Store(dst, window.Lookup(f.Load(granule, lanes, weights.At(0))).As(t))
				index.Advance(indexBytes)
				weights.Advance(2 * lanes * granule.Size())
			})
			rows.Advance(indexBytes)
			dst.Advance(f.Arg("dstStride").Mul(size))
		})
	}
}
