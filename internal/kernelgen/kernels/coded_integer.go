package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// byteProduct is a way to add up the products of four bytes.
type byteProduct struct {
	// split turns a register of u8 or i8 into the factors that mulAdd takes.
	split  func(bytes vec.Vec) []vec.Vec
	mulAdd func(weights, activations, sum vec.Vec) vec.Vec
	// signed says that the weights are i8.
	signed bool
}

var (
	byUnsignedQuads = byteProduct{wholeBytes, vec.Vec.MulAddQuads, false}
	bySignedQuads   = byteProduct{wholeBytes, vec.Vec.MulAddQuads, true}
	bySmallQuads    = byteProduct{wholeBytes, vec.Vec.MulAddSmallQuads, false}
	// byShorts widens first, since the sum of two products of bytes can saturate an i16.
	byShorts = byteProduct{evenAndOddBytes, vec.Vec.MulAddShorts, false}
)

func wholeBytes(v vec.Vec) []vec.Vec { return []vec.Vec{v} }

func evenAndOddBytes(v vec.Vec) []vec.Vec {
	if v.Type == api.U8 {
		return []vec.Vec{v.As(api.U16).And(0xff), v.As(api.U16).ShiftRight(8)}
	}
	return []vec.Vec{v.As(api.I16).ShiftLeft(8).ShiftRight(8), v.As(api.I16).ShiftRight(8)}
}

// The layout of an [api.GroupTerm].
const termBytes, termStart = 8, 4

func (c *coded) integers(by byteProduct) {
	f, terms := c.f, c.field("Terms")
	// Signed 8-bit weights lose their excess as they are loaded.
	centred := by.signed && c.bits == 8
	c.product(api.I8, func() {
		header := c.b.Var()
		c.skipHeader()
		f.Times(c.field("Groups"), func() {
			var sums []vec.Vec
			for r := range c.rows {
				start := f.Const(api.I32, 0)
				if !centred {
					start = f.Broadcast(api.I32, terms.At(r*termBytes+termStart))
				}
				sums = append(sums, start.Var(c.columns()))
			}
			c.steps(api.I8, func() {
				for quad := range api.CodedStep / 4 {
					c.addQuad(by, sums, quad, centred)
				}
			})
			c.addGroup(sums, header, terms)
			terms.Advance(c.rows * termBytes)
		})
	})
}

// addQuad adds the products of four codes of a step to each row's sums.
func (c *coded) addQuad(by byteProduct, sums []vec.Vec, quad int, centred bool) {
	var weights [][]vec.Vec
	for i := range c.registers {
		codes := c.f.Load(api.U8, 4*c.lanes(), c.b.At(quad*c.bits/8*c.rowBytes()+4*i*c.lanes()))
		switch {
		case centred:
			codes = codes.Xor(c.excess())
		case c.bits == 4 && quad == 0:
			codes = codes.And(15)
		case c.bits == 4:
			codes = codes.ShiftRight(4)
		}
		if by.signed {
			codes = codes.As(api.I8)
		}
		weights = append(weights, by.split(codes))
	}
	for r, row := range sums {
		for half, activations := range by.split(c.f.Broadcast(api.I32, c.factors[r].Plus(4*quad)).As(api.I8)) {
			for i, sum := range row.Split() {
				sum.Set(by.mulAdd(weights[i][half], activations, sum))
			}
		}
	}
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
