package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// Indices are checked a vector at a time. Elements then move one by one: NEON has
// no gather instruction, and AMD's is microcoded.
func init() {
	Families["index"] = func(s *Family) {
		for t := range api.Unsigned.All() {
			s.add("gather", t, indexedSignature(), indexedBody(t, func(f *vec.Func, table, line ir.Addr) {
				f.Load(t, 1, table).Store(line)
			}), entries("Gather[%s]", sameSize(t))...)
			s.add("scatter", t, indexedSignature(), indexedBody(t, func(f *vec.Func, table, line ir.Addr) {
				f.Load(t, 1, line).Store(table)
			}), entries("Scatter[%s]", sameSize(t))...)
			s.add("gatherRows", t, indexedSignature("cols int"), gatherRows(t), entries("GatherRows[%s]", sameSize(t))...)
		}
		for t := range wideFloats.All() {
			s.add("scatterAdd", t, indexedSignature(), indexedBody(t, func(f *vec.Func, table, line ir.Addr) {
				f.Load(t, 1, table).Add(f.Load(t, 1, line)).Store(table)
			}), entry("ScatterWith[api.Add][%s]", t))
		}
	}
}

const indexBytes = 8

func indexedSignature(more ...string) *vec.Signature {
	s := signature(append([]string{"table line index unsafe.Pointer", "n size stride step lineStep int"}, more...)...)
	s.Checked = true
	return s
}

// ifInRange runs body if all of the kernel's indices are in range, and otherwise fails the kernel.
func ifInRange(f *vec.Func, body func()) {
	// Either an index is negative, or the room above it is, or neither sign bit is set.
	index, last := f.Arg("index"), f.Arg("size").Sub(1).Splat(api.I64)
	signs := last.Var(f.Lanes(api.I64))
	f.SweepBy(1, f.Arg("n"), api.I64, func(s vec.Step) {
		at := s.Load(api.I64, index)
		signs.Set(signs.Or(at.Or(last.Sub(at))))
	})
	ok := f.Int(0)
	f.If(signs.Lt(0).Any().Is(vec.Equal, 0), func() {
		body()
		ok.Set(f.Int(1))
	})
	f.Result(ok)
}

// indexedBody is an [api.IndexedKernel] that calls move for each pair of elements.
func indexedBody(t api.DType, move func(f *vec.Func, table, line ir.Addr)) func(*vec.Func) {
	// A batch is a cache line of indices, and a group as many as x86 has registers for.
	const batch, group = 8, 4
	size := t.Size()
	return func(f *vec.Func) {
		ifInRange(f, func() {
			table, line, index, left := f.Arg("table"), f.Arg("line"), f.Arg("index"), f.Arg("n")
			strided := f.Arg("stride").Xor(1).Or(f.Arg("lineStep").Xor(1)).Or(f.Arg("step"))
			f.If(strided.Is(vec.Equal, 0), func() {
				// The next call's table and indices usually follow these, and no prefetcher foresees jumps into a table.
				nextTable := table.Add(f.Arg("size").Mul(size))
				f.While(left.Is(vec.GreaterOrEqual, batch), func() {
					f.Prefetch(nextTable.At(0))
					f.Prefetch(index.Add(f.Arg("n").Mul(indexBytes)).At(0))
					// A load may wait for the addresses of earlier stores, so a group's indices come first.
					for first := 0; first < batch; first += group {
						var positions [group]vec.Int
						for i := range positions {
							positions[i] = f.LoadInt(index.At((first + i) * indexBytes))
						}
						for i, position := range positions {
							move(f, table.Index(position, size), line.At((first+i)*size))
						}
					}
					nextTable.Advance(batch * size)
					line.Advance(batch * size)
					index.Advance(batch * indexBytes)
					left.Advance(-batch)
				})
			})
			stride, step, lineStep := f.Arg("stride").Mul(size), f.Arg("step").Mul(size), f.Arg("lineStep").Mul(size)
			f.While(left.Is(vec.Greater, 0), func() {
				move(f, f.LoadInt(index.At(0)).Mul(stride).Add(table).At(0), line.At(0))
				table.Advance(step)
				line.Advance(lineStep)
				index.Advance(indexBytes)
				left.Advance(-1)
			})
		})
	}
}

func gatherRows(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		ifInRange(f, func() {
			table, line, index := f.Arg("table"), f.Arg("line"), f.Arg("index")
			f.Times(f.Arg("n"), func() {
				row := f.LoadInt(index.At(0)).Mul(f.Arg("stride")).Mul(t.Size()).Add(table)
				f.Sweep(f.Arg("cols"), t, func(s vec.Step) { s.Store(line, s.Load(t, row)) })
				table.Advance(f.Arg("step").Mul(t.Size()))
				line.Advance(f.Arg("lineStep").Mul(t.Size()))
				index.Advance(indexBytes)
			})
		})
	}
}
