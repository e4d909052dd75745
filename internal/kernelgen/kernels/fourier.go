package kernels

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var (
	butterflySignature = signature("dst src table unsafe.Pointer", "groups span int")
	multiplySignature  = signature("dst src tile table unsafe.Pointer", "rows int")
	mirrorSignature    = signature("dst src table scale unsafe.Pointer", "last int")
)

func init() {
	Families["fourier"] = func(s *Family) {
		for t := range wideFloats.All() {
			add := func(name, field string, signature *vec.Signature, body func(tiles)) {
				s.add(name, t, signature, func(f *vec.Func) { body(tiles{f, t}) }, entry("Fourier[%s].", t)+field)
			}
			for _, radix := range api.Radices() {
				add(fmt.Sprint("butterflies", radix), fmt.Sprintf("Butterflies[%d]", radix), butterflySignature, func(k tiles) { k.pass(radix) })
				add(fmt.Sprint("lastButterflies", radix), fmt.Sprintf("LastButterflies[%d]", radix), butterflySignature, func(k tiles) { k.lastPass(radix) })
			}
			add("multiplyTile", "Multiply", multiplySignature, tiles.multiply)
			add("untangle", "Untangle", mirrorSignature, func(k tiles) { k.mirror(false) })
			add("tangle", "Tangle", mirrorSignature, func(k tiles) { k.mirror(true) })
		}
	}
}

const tileRowBytes = 2 * api.FourierLaneBytes

// tiles emits the kernels of [api.FourierKernels].
type tiles struct {
	f *vec.Func
	t api.DType
}

// rowPart is the address of a register's worth of a row.
type rowPart func(offset int) ir.Addr

func (k tiles) load(at rowPart) phasor {
	lanes := k.f.Lanes(k.t)
	return phasor{k.f.Load(k.t, lanes, at(0)), k.f.Load(k.t, lanes, at(api.FourierLaneBytes))}
}

func (z phasor) store(at rowPart) {
	z.re.Store(at(0))
	z.im.Store(at(api.FourierLaneBytes))
}

// factor reads entry i of a table.
func (k tiles) factor(table vec.Int, i int) phasor {
	size := k.t.Size()
	return phasor{k.f.Broadcast(k.t, table.At(2*i*size)), k.f.Broadcast(k.t, table.At((2*i+1)*size))}
}

// acrossRow runs body for each register's worth of a row, and leaves the pointers at the next row.
func (k tiles) acrossRow(body func(), pointers ...vec.Int) {
	width := k.f.Lanes(k.t) * k.t.Size()
	advance := func(bytes int) {
		for _, p := range pointers {
			p.Advance(bytes)
		}
	}
	if width == api.FourierLaneBytes {
		body()
		advance(tileRowBytes)
		return
	}
	k.f.Times(k.f.Int(api.FourierLaneBytes/width), func() {
		body()
		advance(width)
	})
	advance(api.FourierLaneBytes)
}

// legs addresses rows that lie step bytes apart. It uses scaled indices where
// they reach, so that most rows need no arithmetic.
func legs(first, step vec.Int) func(k int) rowPart {
	bases := map[int]vec.Int{0: first}
	return func(k int) rowPart {
		for base := 3; base <= k; base += 3 {
			if _, made := bases[base]; !made {
				bases[base] = bases[base-3].Add(step).Add(step).Add(step)
			}
		}
		return func(offset int) ir.Addr {
			if k%3 == 0 {
				return bases[k].At(offset)
			}
			return bases[k-k%3].Index(step, k%3).Plus(offset)
		}
	}
}

func (k tiles) pass(radix int) {
	f := k.f
	dst, src, step := f.Arg("dst"), f.Arg("src"), f.Arg("span").Mul(tileRowBytes)
	f.Times(f.Arg("groups"), func() {
		table := f.Arg("table")
		f.Times(f.Arg("span"), func() {
			k.acrossRow(func() {
				in, out := legs(src, step), legs(dst, step)
				butterfly{f, k.t, radix, func(i int) phasor { return k.load(in(i)) }, func(i int, y phasor) {
					if i > 0 {
						y = y.times(k.factor(table, i-1))
					}
					y.store(out(i))
				}}.emit()
			}, dst, src)
			table.Advance(2 * (radix - 1) * k.t.Size())
		})
		rest := step.Mul(radix - 1)
		dst.Advance(rest)
		src.Advance(rest)
	})
}

func (k tiles) lastPass(radix int) {
	const intBytes = 8
	f := k.f
	src, table, step := f.Arg("src"), f.Arg("table"), f.Arg("span").Mul(tileRowBytes)
	f.Times(f.Arg("groups"), func() {
		dst := f.LoadInt(table.At(0)).Mul(tileRowBytes).Add(f.Arg("dst"))
		k.acrossRow(func() {
			out := legs(dst, step)
			butterfly{f, k.t, radix, func(i int) phasor {
				return k.load(func(offset int) ir.Addr { return src.At(i*tileRowBytes + offset) })
			}, func(i int, y phasor) { y.store(out(i)) }}.emit()
		}, dst, src)
		src.Advance((radix - 1) * tileRowBytes)
		table.Advance(intBytes)
	})
}

func (k tiles) multiply() {
	f := k.f
	dst, src, tile, table := f.Arg("dst"), f.Arg("src"), f.Arg("tile"), f.Arg("table")
	by := func(hasTile, hasTable bool) func() {
		return func() {
			f.Times(f.Arg("rows"), func() {
				k.acrossRow(func() {
					z := k.load(src.At)
					if hasTile {
						z = z.times(k.load(tile.At))
					}
					if hasTable {
						z = z.times(k.factor(table, 0))
					}
					z.store(dst.At)
				}, dst, src, tile)
				table.Advance(2 * k.t.Size())
			})
		}
	}
	f.IfElse(tile.Is(vec.Equal, 0), by(false, true), func() { f.IfElse(table.Is(vec.Equal, 0), by(true, false), by(true, true)) })
}

func (k tiles) mirror(exchanged bool) {
	f := k.f
	dst, src, table, last := f.Arg("dst"), f.Arg("src"), f.Arg("table"), f.Arg("last")
	dstEnd, srcEnd := dst.Add(last.Mul(tileRowBytes)), src.Add(last.Mul(tileRowBytes))
	low, high := dst, dstEnd
	if exchanged {
		low, high = high, low
	}
	scale := f.Broadcast(k.t, f.Arg("scale").At(0))
	f.Times(last.ShiftRight(1).Add(1), func() {
		twiddle := k.factor(table, 0)
		k.acrossRow(func() {
			sum, difference := k.load(src.At).cross(k.load(srcEnd.At))
			even, odd := phasor{sum.re.Mul(scale), difference.im.Mul(scale)}, phasor{difference.re, sum.im}.times(twiddle)
			even.plus(odd).store(low.At)
			phasor{even.re.Sub(odd.re), odd.im.Sub(even.im)}.store(high.At)
		}, dst, src, dstEnd, srcEnd)
		dstEnd.Advance(-2 * tileRowBytes)
		srcEnd.Advance(-2 * tileRowBytes)
		table.Advance(2 * k.t.Size())
	})
}
