package kernels

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["grid"] = func(s *Family) {
		locating := signature("index weights grid axes unsafe.Pointer", "n int")
		sampling := signature(blockPointers, "points cols xStride yStride int", "index weights unsafe.Pointer")
		for t := range wideFloats.All() {
			for mode := range api.GridModes {
				taps, kernels := 1<<mode, entry(fmt.Sprintf("Grid[%d][%%s]", mode), t)
				s.add(fmt.Sprint("gridSample", taps), t, sampling, gridSample(t, taps), kernels+".Sample")
				for i, padding := range api.GridPaddings {
					s.add(fmt.Sprint("gridLocate", taps, padding), t, locating, gridLocate(t, taps, padding), fmt.Sprintf("%s.Locate[%d]", kernels, i))
				}
			}
		}
	}
}

// gridSample runs along the channels of each point, which needs no gathers. The
// few channels of a picture get loops of their own, which need no masks either.
func gridSample(t api.DType, taps int) func(*vec.Func) {
	const fewChannels = 4
	return func(f *vec.Func) {
		for cols := 1; cols <= fewChannels; cols++ {
			f.If(f.Arg("cols").Is(vec.Equal, cols), func() { samplePoints(f, t, taps, fixedColumns(f, cols)) })
		}
		f.If(f.Arg("cols").Is(vec.Greater, fewChannels), func() { samplePoints(f, t, taps, anyColumns(f, t)) })
	}
}

// fixedPart is a power of two of columns.
type fixedPart struct {
	f            *vec.Func
	first, lanes int
}

func (p fixedPart) Load(t api.DType, row vec.Int) vec.Vec {
	return p.f.Load(t, p.lanes, row.At(p.first*t.Size()))
}

func (p fixedPart) Store(row vec.Int, v vec.Vec) { v.Store(row.At(p.first * v.Type.Size())) }

// fixedColumns walks a known number of columns, in a part for each of its bits.
func fixedColumns(f *vec.Func, cols int) rowWalk {
	return func(body func(columnRun)) {
		for left := cols; left > 0; left &= left - 1 {
			body(fixedPart{f, left & (left - 1), left & -left})
		}
	}
}

func samplePoints(f *vec.Func, t api.DType, taps int, walk rowWalk) {
	const x, y = 0, 1
	size, dst, index, weights := t.Size(), f.Arg("dst"), f.Arg("index"), f.Arg("weights")
	offset := func(tap, axis int, stride string) vec.Int {
		return f.LoadInt(index.At((tap*api.GridStride + axis) * indexBytes)).Mul(f.Arg(stride)).Mul(size)
	}
	share := func(tap, axis int) vec.Vec { return f.Broadcast(t, weights.At((tap*api.GridStride+axis)*size)) }
	f.Times(f.Arg("points"), func() {
		var rows []weightedRow
		for j := range taps {
			line, down := offset(j, y, "yStride").Add(f.Arg("src")), share(j, y)
			for i := range taps {
				pixel, weight := offset(i, x, "xStride").Add(line), share(i, x).Mul(down)
				used := weight.Ne(0)
				rows = append(rows, func(s columnRun) (vec.Vec, vec.Vec) { return used.Keep(s.Load(t, pixel)), weight })
			}
			if len(rows) == min(taps*taps, rowsAtOnce) {
				sumRows(f, t, walk, dst, rows, (j+1)*taps > rowsAtOnce)
				rows = nil
			}
		}
		dst.Advance(f.Arg("cols").Mul(size))
		index.Advance(2 * indexBytes)
		weights.Advance(2 * size)
	})
}

// gridAxes holds x's values in the even lanes and y's in the odd ones, as a grid does.
type gridAxes struct {
	scale, low, last vec.Vec
	reflects         bool
}

func (a gridAxes) inside(position vec.Vec) vec.Vec {
	if a.reflects {
		period, distance := a.scale.Mul(4).Max(1), position.Sub(a.low).Abs()
		rest := distance.Sub(distance.Div(period).Trunc().Mul(period))
		position = rest.Min(period.Sub(rest)).Add(a.low)
	}
	return position.Max(0).Min(a.last)
}

func gridLocate(t api.DType, taps int, padding string) func(*vec.Func) {
	zeros, size := padding == api.OutsideZeros, t.Size()
	return func(f *vec.Func) {
		index, weights, grid, pairs := f.Arg("index"), f.Arg("weights"), f.Arg("grid"), f.Arg("axes")
		isX := f.Table(t, func(lane int) any { return lane % 2 }).Eq(0)
		pair := func(i int) vec.Vec {
			return isX.Select(f.Broadcast(t, pairs.At(2*i*size)), f.Broadcast(t, pairs.At((2*i+1)*size)))
		}
		axes := gridAxes{pair(0), pair(1), pair(2), padding == api.OutsideReflection}
		f.SweepBy(1, f.Arg("n"), api.I64, func(s vec.Step) {
			position := s.Load(t, grid).Add(1).MulAdd(axes.scale, axes.low)
			if taps < 4 && !zeros {
				position = axes.inside(position)
			} else if !axes.reflects {
				position = position.Max(-4).Min(axes.last.MulAdd(2, 4)) // so that infinities have a fraction
			}
			first, shares := tapShares(taps, position)
			for k, share := range shares {
				pixel := first.Add(k)
				if zeros {
					share = pixel.Lt(0).Or(pixel.Gt(axes.last)).Not().Keep(share)
				}
				if taps == 4 {
					pixel = axes.inside(pixel)
				}
				s.Store(index.Add(k*api.GridStride*indexBytes), pixel.Gt(0).Keep(pixel).Min(axes.last).To(api.I64))
				s.Store(weights.Add(k*api.GridStride*size), share)
			}
		})
	}
}

// tapShares returns the first of the pixels around a position, and the weight of each.
func tapShares(taps int, position vec.Vec) (first vec.Vec, shares []vec.Vec) {
	floor := position.Floor()
	t := position.Sub(floor)
	if taps == 1 {
		return position.Round(), []vec.Vec{t.MulAdd(0, 1)} // which keeps NaN
	}
	u := t.Like(1).Sub(t)
	if taps == 2 {
		return floor, []vec.Vec{u, t}
	}
	// Keys' cubic with a = -3/4, in factors that are exactly zero at whole pixels.
	const a = -0.75
	outer := t.Mul(u).Mul(a)
	return floor.Sub(1), []vec.Vec{outer.Mul(u), t.Polynomial(1, 1, -a-2).Mul(u), u.Polynomial(1, 1, -a-2).Mul(t), outer.Mul(t)}
}
