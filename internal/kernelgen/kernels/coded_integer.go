package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// The layout of an [api.GroupTerm].
const termBytes, termStart = 8, 4

// A groupSum moves on by one group, and returns each row's exact sums over it.
// start gives the term that cancels the excess in the weight's codes.
type groupSum func(c *coded, start func(row int) vec.Vec) []vec.Vec

// integers multiplies rows whose codes have the dtype t.
func (c *coded) integers(t api.DType, sum groupSum) {
	f, terms := c.f, c.field("Terms")
	c.product(t, func() {
		header := c.b.Var()
		c.skipHeader()
		f.Times(c.field("Groups"), func() {
			sums := sum(c, func(row int) vec.Vec { return f.Broadcast(api.I32, terms.At(row*termBytes+termStart)) })
			c.addGroup(sums, header, terms)
			terms.Advance(c.rows * termBytes)
		})
	})
}

// variables returns one for each row, of the given lanes.
func (c *coded) variables(lanes int, first func(row int) vec.Vec) (all []vec.Vec) {
	for r := range c.rows {
		all = append(all, first(r).Var(lanes))
	}
	return all
}

// quad reads four codes of a step for each column, a byte each.
func (c *coded) quad(index int) vec.Vec {
	codes := c.f.Load(api.U8, c.rowBytes(), c.b.At(index*c.bits/8*c.rowBytes()))
	switch {
	case c.bits == 8:
		return codes
	case index == 0:
		return codes.And(15)
	}
	return codes.ShiftRight(4)
}

// addWords multiplies the weights by the word at offset in each row.
func (c *coded) addWords(sums []vec.Vec, weights vec.Vec, offset int, mulAdd func(weights, word, sum vec.Vec) vec.Vec) {
	for r, row := range sums {
		word := c.f.Broadcast(api.I32, c.factors[r].Plus(offset))
		for i, sum := range row.Split() {
			sum.Set(mulAdd(weights.Split()[i], word, sum))
		}
	}
}

// byQuads uses the CPU's product of four bytes, whose weights have the dtype t.
func byQuads(t api.DType) groupSum {
	return func(c *coded, start func(int) vec.Vec) []vec.Vec {
		// Signed 8-bit weights lose their excess as they are loaded.
		centred := t == api.I8 && c.bits == 8
		if centred {
			start = func(int) vec.Vec { return c.f.Const(api.I32, 0) }
		}
		sums := c.variables(c.columns(), start)
		c.steps(api.I8, c.field("Steps"), func() {
			for i := range api.CodedStep / 4 {
				weights := c.quad(i)
				if centred {
					weights = weights.Xor(c.excess())
				}
				c.addWords(sums, weights.As(t), 4*i, vec.Vec.MulAddQuads)
			}
		})
		return sums
	}
}

// byShorts multiplies in 16 bits, since the sum of two products of bytes can saturate. [widenRow] makes its rows.
func byShorts(c *coded, start func(int) vec.Vec) []vec.Vec {
	sums := c.variables(c.columns(), start)
	c.steps(api.I16, c.field("Steps"), func() {
		for i := range api.CodedStep / 4 {
			c.addWords(sums, c.quad(i).As(api.U16).And(0xff), 8*i, vec.Vec.MulAddShorts)
			c.addWords(sums, c.quad(i).As(api.U16).ShiftRight(8), 8*i+4, vec.Vec.MulAddShorts)
		}
	})
	return sums
}

// widenRow makes i16 of each four codes, the even ones first.
func widenRow(f *vec.Func) {
	dst, codes := f.Arg("dst"), f.Arg("codes")
	f.Sweep(f.Arg("n").ShiftRight(2), api.U64, func(s vec.Step) {
		quads := s.Load(api.U32, codes)
		both := quads.ShiftLeft(8).To(api.U64).Or(quads.To(api.U64).ShiftLeft(32))
		s.Store(dst, both.As(api.I16).ShiftRight(8).As(api.U64))
	})
}

// byPairs multiplies 4-bit weights as bytes, and sums in 16 bits for as long as those cannot overflow.
func byPairs(c *coded, start func(int) vec.Vec) []vec.Vec {
	// Each step adds four products of up to 15·128 to a sum.
	const mostSteps = math.MaxInt16 / (4 * 15 * 128)
	f, left := c.f, c.field("Steps")
	// run adds some steps to the partial sums, and returns the result.
	run := func(steps vec.Int) (rows []vec.Vec) {
		sums := c.variables(2*c.columns(), func(int) vec.Vec { return f.Const(api.I16, 0) })
		c.steps(api.I8, steps, func() {
			for i := range api.CodedStep / 4 {
				c.addWords(sums, c.quad(i), 4*i, vec.Vec.MulAddBytes)
			}
		})
		for r, sum := range sums {
			rows = append(rows, sum.MulAddShorts(f.Const(api.I16, 1), f.Load(api.I32, c.columns(), c.partial(r, 0))))
		}
		return rows
	}
	for r := range c.rows {
		start(r).First(c.columns()).Store(c.partial(r, 0))
	}
	f.While(left.Is(vec.Greater, mostSteps), func() {
		for r, sum := range run(f.Int(mostSteps)) {
			sum.Store(c.partial(r, 0))
		}
		left.Advance(-mostSteps)
	})
	return run(left)
}

// addGroup scales a group's sums and adds them to the totals.
func (c *coded) addGroup(sums []vec.Vec, header, terms vec.Int) {
	f := c.f
	add := func(v, factor vec.Vec, row, register int) {
		v.MulAdd(factor, f.Load(api.F32, c.lanes(), c.total(row, register))).Store(c.total(row, register))
	}
	scales := c.scales(header).Split()
	for r, row := range sums {
		scale := f.Broadcast(api.F32, terms.At(r*termBytes))
		for i, sum := range row.Split() {
			add(sum.To(api.F32).Mul(scales[i]), scale, r, i)
		}
	}
	c.withOffsets(header, func(offsets vec.Vec) {
		for r := range sums {
			codes := f.Broadcast(api.I32, terms.At(r*termBytes+termStart)).To(api.F32).Mul(-1 / float64(c.excess()))
			values := codes.Mul(f.Broadcast(api.F32, terms.At(r*termBytes)))
			for i, offset := range offsets.Split() {
				add(offset, values, r, i)
			}
		}
	})
}
