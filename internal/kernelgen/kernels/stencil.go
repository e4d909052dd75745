package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// stencil emits the kernel that [api.Stencil] describes.
type stencil struct {
	record[api.Stencil]
	onePlane bool
}

func (k stencil) emit() {
	k.f.IfElse(k.unlikeASquare().Is(vec.Equal, 0), k.square, k.anyTaps)
}

// factor reads a weight or a bias.
func (k stencil) factor(s vec.Step, at vec.Int) vec.Vec {
	if k.onePlane {
		return k.f.Broadcast(k.t, at.At(0))
	}
	return s.Load(k.t, at)
}

func (k stencil) anyTaps() {
	row, fetched := k.f.Int(0), k.f.Int(0)
	for _, rows := range []int{8, 3, 1} {
		k.f.While(row.Is(vec.LessOrEqual, k.field("Rows").Sub(rows)), func() {
			k.f.SweepBy(k.f.Registers()/15, k.field("N"), k.t, func(s vec.Step) { k.tile(s, row, fetched, rows) })
			row.Advance(rows)
		})
	}
}

func (k stencil) tile(s vec.Step, row, fetched vec.Int, rows int) {
	f, sums := k.f, make([]vec.Vec, rows)
	for r := range sums {
		sums[r] = f.Const(k.t, 0).Var(s.Lanes)
	}
	down := func(name string, visit func(r int, at vec.Int)) {
		step := k.stride(name + "Row")
		stepping(k.field(name).Add(step.Mul(row)), step, rows, visit)
	}
	xRow, weights, offsets := k.stride("XRow"), k.field("W"), k.field("Offsets")
	x := k.field("X").Add(xRow.Mul(row))
	f.Times(k.field("Taps"), func() {
		if k.onePlane {
			k.fetchAhead(fetched)
		}
		weight := k.factor(s, weights)
		stepping(f.LoadInt(offsets.At(0)).Mul(k.t.Size()).Add(x), xRow, rows, func(r int, at vec.Int) {
			sums[r].Set(s.Load(k.t, at).MulAdd(weight, sums[r]))
		})
		weights.Advance(k.stride("WStep"))
		offsets.Advance(8)
	})
	k.ifGiven("Bias", func() {
		bias := k.factor(s, k.field("Bias"))
		for _, sum := range sums {
			sum.Set(sum.Add(bias))
		}
	})
	k.ifGiven("Add", func() { down("Add", func(r int, at vec.Int) { sums[r].Set(sums[r].Add(s.Load(k.t, at))) }) })
	down("Out", func(r int, at vec.Int) { s.Store(at, sums[r]) })
}

// fetchAhead asks for the next few cache lines, so that memory works while the sums are made.
func (k stencil) fetchAhead(fetched vec.Int) {
	const lines, line = 4, 64
	k.f.If(fetched.Is(vec.Less, k.field("AheadBytes")), func() {
		at := k.field("Ahead").Add(fetched)
		for i := range lines {
			k.f.Prefetch(at.At(i * line))
		}
		fetched.Advance(lines * line)
	})
}

// squareSide is the side of the square of taps whose weights stay in registers.
const squareSide = 3

func (k stencil) offset(tap int) vec.Int { return k.f.LoadInt(k.field("Offsets").At(8 * tap)) }

// unlikeASquare is 0 if there is nothing to add, and the taps are three runs that lie alike.
func (k stencil) unlikeASquare() vec.Int {
	differences := k.field("Taps").Xor(squareSide * squareSide).Or(k.field("Add")).Var()
	k.f.If(differences.Is(vec.Equal, 0), func() {
		for i := 1; i < squareSide; i++ {
			for j := 1; j < squareSide; j++ {
				differences.Set(differences.Or(k.offset(i*squareSide + j).Sub(k.offset(i * squareSide)).Sub(k.offset(j)).Add(k.offset(0))))
			}
		}
	})
	return differences
}

// square makes one register of sums at a time, a run apart from the others so that little waits.
func (k stencil) square() {
	f, size := k.f, k.t.Size()
	distance := func(tap int) vec.Int { return k.offset(tap).Sub(k.offset(0)).Mul(size) }
	across, down := []vec.Int{distance(1), distance(2)}, []vec.Int{distance(squareSide), distance(2 * squareSide)}
	// Each output of a plane has the same factors. Of pixels, each column has.
	withFactors := func(s vec.Step, use func(sum func(s vec.Step, x vec.Int) vec.Vec)) {
		var weights []vec.Vec
		stepping(k.field("W"), k.stride("WStep"), squareSide*squareSide, func(_ int, at vec.Int) { weights = append(weights, k.factor(s, at)) })
		bias := f.Const(k.t, 0).Var(f.Lanes(k.t))
		k.ifGiven("Bias", func() { bias.Set(k.factor(s, k.field("Bias"))) })
		use(func(s vec.Step, x vec.Int) vec.Vec {
			total := bias
			for i := range squareSide {
				run := x
				if i > 0 {
					run = x.Add(down[i-1])
				}
				sum := s.LoadAt(k.t, run.At(0)).Mul(weights[i*squareSide])
				for j, offset := range across {
					sum = s.LoadAt(k.t, run.Index(offset, 1)).MulAdd(weights[i*squareSide+j+1], sum)
				}
				total = total.Add(sum)
			}
			return total
		})
	}
	eachRow := func(visit func(x, out vec.Int)) {
		x, out := k.offset(0).Mul(size).Add(k.field("X")).Var(), k.field("Out")
		f.Times(k.field("Rows"), func() {
			visit(x, out)
			x.Advance(k.stride("XRow"))
			out.Advance(k.stride("OutRow"))
		})
	}
	eachColumn := func(visit func(s vec.Step)) { f.SweepBy(1, k.field("N"), k.t, visit) }
	if !k.onePlane {
		eachColumn(func(s vec.Step) {
			withFactors(s, func(sum func(vec.Step, vec.Int) vec.Vec) {
				eachRow(func(x, out vec.Int) { s.Store(out, sum(s, s.Index.Mul(size).Add(x))) })
			})
		})
		return
	}
	withFactors(vec.Step{}, func(sum func(vec.Step, vec.Int) vec.Vec) {
		fetched := f.Int(0)
		eachRow(func(x, out vec.Int) {
			eachColumn(func(s vec.Step) {
				k.fetchAhead(fetched)
				s.Store(out, sum(s, s.Index.Mul(size).Add(x)))
			})
		})
	})
}
