package kernels

import (
	"fmt"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	across := []string{blockPointers, blockCounts, "spans unsafe.Pointer", "origin dilation int"}
	search := signature(append(across, "dstIndex srcIndex unsafe.Pointer", "indexStep int")...)
	along := signature(blockPointers, blockCounts, "scales unsafe.Pointer", "taps dilation int")
	Families["pool"] = func(s *Family) {
		for t := range wideFloats.All() {
			for _, w := range []windowFold{{maximum(t), false}, {sum(t), true}} {
				name := map[bool]string{false: "Max", true: "Mean"}[w.mean]
				table := entry("Pool[%s].", t) + name
				s.add("across"+name, t, signature(across...), w.across, table+".Across")
				for stride := 1; stride <= api.MaxWays; stride++ {
					s.add(fmt.Sprint("along", name, stride), t, along, w.along(stride), fmt.Sprintf("%s.Along[%d]", table, stride))
				}
			}
			s.add("searchAcross", t, search, searchAcross(t), entry("Pool[%s].Search", t))
		}
		s.add("routeSquares", api.F32, signature("dst src grad unsafe.Pointer", "rows cols int"), routeSquares, "Pool[api.F32].RouteSquares")
	}
}

// windowFold is the rule of an [api.WindowKernels].
type windowFold struct {
	fold
	mean bool
}

// tapFolder folds the lanes that load reads at each tap, starting with that at first.
type tapFolder func(first vec.Int, lanes int, load func(at ir.Addr) vec.Vec) vec.Vec

// byTaps emits loop once for each of the usual windows, whose taps are unrolled,
// and once for the rest. Taps lie step bytes apart.
func (w windowFold) byTaps(f *vec.Func, taps func() vec.Int, step vec.Int, loop func(tapFolder)) {
	unrolled := func(count int) func() {
		return func() {
			loop(func(first vec.Int, _ int, load func(ir.Addr) vec.Vec) vec.Vec {
				total := load(first.At(0))
				for k := 1; k < count; k++ {
					total = w.combine(total, load(first.Index(step, k)))
				}
				return total
			})
		}
	}
	f.IfElse(taps().Is(vec.Equal, 3), unrolled(3), func() {
		f.IfElse(taps().Is(vec.Equal, 2), unrolled(2), func() {
			f.IfElse(taps().Is(vec.Equal, 1), unrolled(1), func() { loop(w.anyTaps(f, taps, step)) })
		})
	})
}

func (w windowFold) anyTaps(f *vec.Func, taps func() vec.Int, step vec.Int) tapFolder {
	return func(first vec.Int, lanes int, load func(ir.Addr) vec.Vec) vec.Vec {
		neutral, next, left := f.Const(w.t, w.neutral), first.Var(), taps().Var()
		total := neutral.Var(lanes)
		take := func(into vec.Vec) {
			into.Set(w.combine(into, load(next.At(0))))
			next.Advance(step)
			left.Advance(-1)
		}
		f.While(left.Is(vec.NotEqual, 0), func() {
			if !w.mean {
				take(total)
				return
			}
			run, end := neutral.Var(lanes), left.Sub(1).And(-api.SumRun)
			f.DoWhile(left.Is(vec.NotEqual, end), func() { take(run) })
			total.Set(total.Add(run))
		})
		return total
	}
}

func spanCount(f *vec.Func, span vec.Int) vec.Int {
	return f.LoadInt(span.At(int(unsafe.Offsetof(api.Span{}.Count))))
}

// eachSpan runs body with each row of the result, its span, and the first row that the span takes.
func eachSpan(f *vec.Func, t api.DType, body func(dst, span, src vec.Int)) {
	dst, span := f.Arg("dst"), f.Arg("spans")
	f.Times(f.Arg("rows"), func() {
		row := f.LoadInt(span.At(0)).Sub(f.Arg("origin"))
		body(dst, span, f.Arg("src").Add(row.Mul(f.Arg("srcStride")).Mul(t.Size())))
		dst.Advance(f.Arg("dstStride").Mul(t.Size()))
		span.Advance(int(unsafe.Sizeof(api.Span{})))
	})
}

func (w windowFold) across(f *vec.Func) {
	size, scaleAt := w.t.Size(), unsafe.Offsetof(api.Span{}.Scale32)
	if w.t == api.F64 {
		scaleAt = unsafe.Offsetof(api.Span{}.Scale64)
	}
	step := f.Arg("dilation").Mul(f.Arg("srcStride")).Mul(size)
	eachSpan(f, w.t, func(dst, span, src vec.Int) {
		w.byTaps(f, func() vec.Int { return spanCount(f, span) }, step, func(foldTaps tapFolder) {
			f.Sweep(f.Arg("cols"), w.t, func(s vec.Step) {
				y := foldTaps(src.Add(s.Index.Mul(size)), s.Lanes, func(at ir.Addr) vec.Vec { return s.LoadAt(w.t, at) })
				if w.mean {
					y = y.Mul(f.Broadcast(w.t, span.At(int(scaleAt))))
				}
				s.Store(dst, y)
			})
		})
	})
}

// along folds the window at every element and then keeps those that it wants,
// which takes one shuffle however many taps there are.
func (w windowFold) along(stride int) func(*vec.Func) {
	return func(f *vec.Func) {
		size, lanes := w.t.Size(), f.Lanes(w.t)
		w.byTaps(f, func() vec.Int { return f.Arg("taps") }, f.Arg("dilation").Mul(size), func(foldTaps tapFolder) {
			eachRow(f, w.t, func(dst, src vec.Int) {
				f.SweepBy(1, f.Arg("cols"), w.t, func(s vec.Step) {
					first := src.Add(s.Index.Mul(stride * size))
					y := everyNth(stride, func(i int) vec.Vec {
						if i > 0 {
							first.Advance(lanes * size)
						}
						return foldTaps(first, lanes, func(at ir.Addr) vec.Vec { return f.Load(w.t, lanes, at) })
					})
					if w.mean {
						y = y.Mul(s.Load(w.t, f.Arg("scales")))
					}
					s.Store(dst, y)
				})
			})
		})
	}
}

// everyNth returns a register of every nth lane of n registers, which it asks for in order.
func everyNth(n int, register func(i int) vec.Vec) vec.Vec {
	kept := register(0)
	if n == 1 {
		return kept
	}
	lanes := kept.Lanes()
	gather := func(v vec.Vec) vec.Vec { return v.Shuffle(func(lane int) int { return lane * n % lanes }) }
	kept = gather(kept)
	for i := 1; i < n; i++ {
		v := gather(register(i))
		kept = v.Func().Iota(vec.Signed(v.Type)).First(lanes).Lt((i*lanes+n-1)/n).Select(kept, v)
	}
	return kept
}

func searchAcross(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		f.IfElse(f.Arg("srcIndex").Is(vec.Equal, 0), func() { searchSpans(f, t, false) }, func() { searchSpans(f, t, true) })
	}
}

func searchSpans(f *vec.Func, t api.DType, indexed bool) {
	whole := vec.Signed(t)
	step := f.Arg("dilation").Mul(f.Arg("srcStride")).Mul(t.Size())
	indexStep := f.Arg("dilation").Mul(f.Arg("indexStep")).Splat(whole)
	eachSpan(f, t, func(dst, span, src vec.Int) {
		f.SweepBy(min(f.Unroll, 2), f.Arg("cols"), t, func(s vec.Step) {
			next, left := src.Var(), spanCount(f, span).Sub(1)
			rowIndex := f.LoadInt(span.At(0)).Mul(f.Arg("indexStep")).Splat(whole).Var(s.Lanes)
			index := func() vec.Vec {
				if !indexed {
					return rowIndex
				}
				return rowIndex.Add(s.Load(whole, next.Sub(f.Arg("src")).Add(f.Arg("srcIndex"))))
			}
			best, where := s.Load(t, next).Var(s.Lanes), index().Var(s.Lanes)
			f.While(left.Is(vec.NotEqual, 0), func() {
				next.Advance(step)
				left.Advance(-1)
				rowIndex.Set(rowIndex.Add(indexStep))
				x, i := s.Load(t, next), index()
				wins := x.IsNaN()
				if indexed {
					earlier := i.Lt(where)
					wins = wins.AndNot(best.IsNaN().And(earlier)).Or(x.Eq(best).And(earlier))
				}
				wins = wins.Or(x.Gt(best))
				best.Set(wins.Select(x, best))
				where.Set(wins.Select(i, where))
			})
			s.Store(dst, best)
			s.Store(dst.Sub(f.Arg("dst")).Add(f.Arg("dstIndex")), where)
		})
	})
}

// routeSquares reads a window's row as one 64-bit lane, and decides in that lane's high half.
func routeSquares(f *vec.Func) {
	dst, src, grad, cols := f.Arg("dst"), f.Arg("src"), f.Arg("grad"), f.Arg("cols")
	rowBytes := cols.Mul(api.U64.Size())
	f.Times(f.Arg("rows"), func() {
		dstBelow, srcBelow := dst.Add(rowBytes), src.Add(rowBytes)
		f.SweepBy(1, cols, api.U64, func(s vec.Step) {
			top, bottom := s.Load(api.U64, src), s.Load(api.U64, srcBelow)
			best := top.ShiftLeft(32).As(api.F32)
			var wins []vec.Mask
			for _, pair := range []vec.Vec{top, bottom.ShiftLeft(32), bottom} {
				x := pair.As(api.F32)
				better := x.Gt(best).Or(x.IsNaN())
				best, wins = better.Select(x, best), append(wins, better)
			}
			// Adding zero gives what a sum of one term would.
			rest := s.Load(api.U32, grad).To(api.U64).ShiftLeft(32).As(api.F32).Add(0)
			var shares [4]vec.Vec
			for k := len(wins); k > 0; k-- {
				share := wins[k-1].Keep(rest)
				shares[k], rest = share.As(api.U64), rest.Xor(share)
			}
			s.Store(dst, shares[1].Or(rest.As(api.U64).ShiftRight(32)))
			s.Store(dstBelow, shares[3].Or(shares[2].ShiftRight(32)))
		})
		dst.Set(dstBelow.Add(rowBytes))
		src.Set(srcBelow.Add(rowBytes))
		grad.Advance(cols.Mul(api.F32.Size()))
	})
}
