package kernels

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// codedFloatRows leaves registers for a panel's scales, offsets, codes and values.
const codedFloatRows = 3

func init() {
	Families["coded"] = func(s *Family) {
		for index, bits := range []int{8, 4} {
			table, registers := fmt.Sprintf("k.Coded[%d]", index), panelRegisters(s.Target)
			define := func(name string, rows int, install string, emit func(*coded)) {
				body := func(f *vec.Func) {
					emit(&coded{productKernel: productKernel{productTypes{api.F32, api.F32, api.F32}, f, rows}, bits: bits, registers: registers})
				}
				s.Kernels = append(s.Kernels, Kernel{fmt.Sprintf("%sQ%d", name, bits), signature("s *api.CodedStrip"), body, install})
			}
			heights := func(name, field string, most int, emit func(*coded)) {
				for rows := 1; rows <= most; rows++ {
					define(fmt.Sprint(name, rows), rows, fmt.Sprintf("%s.%s = append(%[1]s.%[2]s[:%d], $)", table, field, rows-1), emit)
				}
			}
			define("unpack", 0, fmt.Sprintf("%s = api.CodedKernels{Panel: %d, Unpack: $}", table, registers*s.Target.Width/4), (*coded).unpack)
			heights("floats", "Float", codedFloatRows, (*coded).floats)
			quadType := api.U8
			if s.Target.Arch == "arm64" {
				quadType = api.I8
			}
			if quadType == api.U8 && bits == 4 {
				heights("codes", "Integer", floatStripRows, func(c *coded) { c.integers(api.I8, byPairs) })
			} else {
				s.Kernels = append(s.Kernels, Kernel{fmt.Sprint("widenQ", bits), signature("dst codes unsafe.Pointer", "n int"), widenRow, table + ".Widen = $"})
				heights("codes", "Integer", floatStripRows, func(c *coded) { c.integers(api.I16, byShorts) })
			}
			heights("quads", "Integer", floatStripRows, func(c *coded) { c.integers(api.I8, byQuads(quadType)) })
			s.Kernels[len(s.Kernels)-1].Install += "\n" + table + ".Widen = nil"
		}
	}
}

// coded emits the kernels of [api.CodedKernels]. The sums of one group are in
// registers, and the totals of those before it on the stack.
type coded struct {
	productKernel
	bits, registers int
	// b runs along the panel. a has a pointer for each three rows, and factors an address for each row.
	b, totals vec.Int
	a         []vec.Int
	factors   []ir.Addr
}

func (c *coded) lanes() int { return c.f.Lanes(api.F32) }

func (c *coded) columns() int { return c.registers * c.lanes() }

// rowBytes is the size of a row of words, or of f32.
func (c *coded) rowBytes() int { return 4 * c.columns() }

// stepBytes is the size of the codes of one step.
func (c *coded) stepBytes() int { return api.CodedStep * c.columns() * c.bits / 8 }

func (c *coded) excess() int { return 1 << (c.bits - 1) }

// total is where a register of a row's totals lies.
func (c *coded) total(row, register int) ir.Addr {
	return c.totals.At(row*c.rowBytes() + 4*register*c.lanes())
}

// partial is the same for sums that must leave their registers within a group.
func (c *coded) partial(row, register int) ir.Addr { return c.total(c.rows+row, register) }

// product surrounds block, which adds one block to the totals. The rows of A have the dtype t.
func (c *coded) product(t api.DType, block func()) {
	const perPointer = 3
	f := c.f
	c.b, c.totals = c.field("B"), f.Scratch(2*c.rows*c.rowBytes())
	f.Const(api.F32, 0).First(c.rows * c.columns()).Store(c.total(0, 0))
	aRow := c.stride("ARow", t)
	twoRows := aRow.Mul(2)
	if c.a = []vec.Int{c.field("A")}; c.rows > perPointer {
		c.a = append(c.a, c.a[0].Add(aRow).Add(twoRows))
	}
	for _, pointer := range c.a {
		c.factors = append(c.factors, pointer.At(0), pointer.Index(aRow, 1), pointer.Index(twoRows, 1))
	}
	f.Times(c.field("Blocks"), block)
	var sums []vec.Vec
	for r := range c.rows {
		sums = append(sums, f.Load(api.F32, c.columns(), c.total(r, 0)).Var(c.columns()))
	}
	c.finish(sums, f.Int(0), span{c.registers, c.lanes(), nil})
}

// steps runs step count times, moving on in the panel and in rows of t.
func (c *coded) steps(t api.DType, count vec.Int, step func()) {
	c.f.Times(count, func() {
		ahead := c.field("Ahead") // No register is free to hold it.
		// A low strip is alone with the panel. Higher ones share the fetching of the next.
		for offset := 0; offset == 0 || offset < c.stepBytes() && c.rows <= codedFloatRows; offset += cacheLine {
			c.f.Prefetch(c.b.Index(ahead, 1).Plus(offset))
		}
		step()
		c.b.Advance(c.stepBytes())
		for _, pointer := range c.a {
			pointer.Advance(api.CodedStep * t.Size())
		}
	})
}

func (c *coded) skipHeader() { c.b.Advance(c.field("Header").Mul(c.columns())) }

// scales reads those of the block that starts at header.
func (c *coded) scales(header vec.Int) vec.Vec {
	f := c.f
	scales := f.Const(api.F32, 0).Var(c.columns())
	read := func(t api.DType) func() {
		return func() {
			for i, part := range scales.Split() {
				part.Set(f.Load(t, c.lanes(), header.At(i*c.lanes()*t.Size())).To(api.F32))
			}
		}
	}
	f.IfElse(c.field("Header").Is(vec.Equal, 2), read(api.F16), read(api.F32))
	return scales
}

// withOffsets runs use if the block that starts at header has any.
func (c *coded) withOffsets(header vec.Int, use func(offsets vec.Vec)) {
	c.f.If(c.field("Header").Is(vec.Equal, 8), func() { use(c.f.Load(api.F32, c.columns(), header.At(c.rowBytes()))) })
}

// values reads a block's header, and returns what visits each row of values of a step.
func (c *coded) values() func(visit func(k int, row vec.Vec)) {
	f := c.f
	// Adding minus zero changes nothing.
	scales, offsets := c.scales(c.b), f.Const(api.F32, vec.SignBit(api.F32)).Var(c.columns())
	c.withOffsets(c.b, func(stored vec.Vec) { offsets.Set(stored) })
	c.skipHeader()
	return func(visit func(int, vec.Vec)) {
		var code func(shift int) vec.Vec
		for k := range api.CodedStep {
			if perWord := 32 / c.bits; k%perWord == 0 {
				code = c.fields(f.Load(api.I32, c.columns(), c.b.At(k/perWord*c.rowBytes())))
			}
			visit(k, code(k%4*8+k/4*c.bits%8).MulAdd(scales, offsets))
		}
	}
}

// fields returns what gives, as f32, the codes that start at a given bit of the words.
func (c *coded) fields(words vec.Vec) func(shift int) vec.Vec {
	if c.lanes() == 1<<c.bits {
		// A register holds every code's value, and the permutation ignores an index's higher bits.
		table := c.f.Table(api.F32, func(lane int) any { return lane - c.excess() })
		return func(shift int) vec.Vec {
			if shift == 0 {
				return table.Lookup(words)
			}
			return table.Lookup(words.ShiftRight(shift))
		}
	}
	signed := words.Xor(map[int]vec.Bits{8: 0x80808080, 4: 0x88888888}[c.bits])
	return func(shift int) vec.Vec {
		top := signed
		if above := 32 - c.bits - shift; above > 0 {
			top = top.ShiftLeft(above)
		}
		return top.ShiftRight(32 - c.bits).To(api.F32)
	}
}

func (c *coded) unpack() {
	dst := c.field("C")
	c.b = c.field("B")
	c.f.Times(c.field("Blocks"), func() {
		eachRow := c.values()
		c.steps(api.F32, c.field("Steps"), func() {
			eachRow(func(k int, row vec.Vec) { row.Store(dst.At(k * c.rowBytes())) })
			dst.Advance(api.CodedStep * c.rowBytes())
		})
	})
}

func (c *coded) floats() {
	c.product(api.F32, func() {
		eachRow := c.values()
		sums := c.variables(c.columns(), func(int) vec.Vec { return c.f.Const(api.F32, 0) })
		c.steps(api.F32, c.field("Steps"), func() {
			eachRow(func(k int, row vec.Vec) {
				for r, sum := range sums {
					sum.Set(row.MulAddFrom(c.factors[r].Plus(4*k), sum))
				}
			})
		})
		for r, sum := range sums {
			sum.Add(c.f.Load(api.F32, c.columns(), c.total(r, 0))).Store(c.total(r, 0))
		}
	})
}
