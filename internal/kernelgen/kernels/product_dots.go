package kernels

import "github.com/kiln/kiln/internal/kernelgen/vec"

// dotColumns is the columns of a tile, and so the streams from memory.
const dotColumns = 4

// dots emits a kernel of [api.ProductKernels.Dots]. The lanes of a sum run along the depth.
type dots struct{ productKernel }

func (d dots) emit() {
	f, column := d.f, d.f.Int(0)
	for _, columns := range []int{dotColumns, 1} {
		// The count is worked out afresh, since no general register is free to keep it.
		f.Loop(func() vec.Cond { return d.field("N").Sub(column).Is(vec.GreaterOrEqual, columns) }, func() {
			d.tile(column, columns)
			column.Advance(columns)
		})
	}
}

func (d dots) tile(column vec.Int, columns int) {
	f := d.f
	sums := make([][]vec.Vec, d.rows)
	for r := range sums {
		for range columns {
			sums[r] = append(sums[r], f.Const(d.sum, 0).Var(f.Lanes(d.sum)))
		}
	}
	bColumn := d.stride("BPanel", d.b)
	b := spaced(d.field("B").Add(column.Mul(bColumn)), bColumn, columns)
	a := spaced(d.field("A"), d.stride("ARow", d.t), d.rows)
	f.SweepBy(1, d.field("K"), d.sum, func(s vec.Step) {
		var factors []vec.Vec
		for _, row := range a {
			factors = append(factors, s.Load(d.t, row).To(d.sum))
		}
		next := d.field("BPanel").Mul(columns).Add(s.Index)
		for c := range b {
			f.Prefetch(b[c].Index(next, d.b.Size()))
			factor := s.Load(d.b, b[c]).To(d.sum)
			for r := range sums {
				sums[r][c].Set(factor.MulAdd(factors[r], sums[r][c]))
			}
		}
	})
	side := vec.PieceBytes / d.sum.Size()
	result := span{registers: max(columns/side, 1), lanes: min(columns, side)}
	totals := make([]vec.Vec, d.rows)
	for r, row := range sums {
		// A lone column goes the way of the others, so that it rounds as they do.
		for len(row) < side {
			row = append(row, row[0])
		}
		var pieces []vec.Vec
		for i := range result.registers {
			pieces = append(pieces, sumEach(row[i*side:][:side]).Var(result.lanes))
		}
		totals[r] = vec.Join(pieces...)
	}
	d.finish(totals, column, result)
}

// spaced returns count pointers that are step apart.
func spaced(first, step vec.Int, count int) []vec.Int {
	pointers := []vec.Int{first}
	for len(pointers) < count {
		pointers = append(pointers, pointers[len(pointers)-1].Add(step))
	}
	return pointers
}

// sumEach takes as many registers as a piece has lanes, and returns the sum of register i in lane i.
func sumEach(registers []vec.Vec) vec.Vec {
	side := len(registers)
	for len(registers) > 1 {
		var next []vec.Vec
		for i, register := range registers[:len(registers)/2] {
			low, high := register.Zip(registers[i+len(registers)/2])
			next = append(next, low.Add(high))
		}
		registers = next
	}
	sum := registers[0]
	for half := sum.Lanes() / 2; half >= side; half /= 2 {
		sum = sum.Add(sum.Align(sum, half))
	}
	return sum
}
