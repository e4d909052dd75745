package kernels

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["product"] = func(s *Family) {
		for t := range wideFloats.All() {
			s.addProducts(productTypes{t, t, t}, api.DTypesOf(t))
		}
	}
	Families["product_half"] = func(s *Family) {
		for t := range api.Halves.All() {
			s.addProducts(productTypes{api.F32, t, api.F32}, api.DTypesOf(t))
		}
		s.addPairs()
	}
	Families["product_integer"] = func(s *Family) {
		for t := range api.Unsigned.All() {
			// Few targets multiply bytes. The low byte of a wider sum is the same.
			sum := t
			if t == api.U8 {
				sum = api.U16
			}
			s.addProducts(productTypes{t, t, sum}, api.DTypesOf(t, vec.Signed(t)))
		}
	}
}

// productTypes is the dtype of B, that of the other operands, and that of the sums.
type productTypes struct{ t, b, sum api.DType }

// addProducts fills the given entries of the table of products.
func (s *Family) addProducts(types productTypes, dtypes api.DTypeSet) {
	first, registers := len(s.Kernels), panelRegisters(s.Target)
	rows := floatStripRows
	if api.Integers.Has(types.sum) {
		rows = integerStripRows
	}
	s.addHeights("strip", "Strips", types, dtypes, rows, func(k productKernel) {
		(&strip{productKernel: k, registers: registers, mulAdd: vec.Vec.MulAddFrom}).emit()
	})
	panel := registers * s.Target.Width / types.sum.Size()
	for _, product := range entries("k.Product[%s]", dtypes) {
		s.Kernels[first].Install = fmt.Sprintf("%s = api.ProductKernels{Panel: %d}\n%s", product, panel, s.Kernels[first].Install)
	}
	if types.sum.Size() < 4 {
		types.sum = api.U32
	}
	s.addHeights("dots", "Dots", types, dtypes, registers, func(k productKernel) { dots{k}.emit() })
}

// addHeights defines a kernel for each number of rows, and lists them in a field of [api.ProductKernels].
func (s *Family) addHeights(name, field string, types productTypes, dtypes api.DTypeSet, most int, emit func(productKernel)) {
	for rows := 1; rows <= most; rows++ {
		kernel := s.add(fmt.Sprint(name, rows), types.b, signature("s *api.Strip"), func(f *vec.Func) {
			emit(productKernel{types, f, rows})
		})
		var installs []string
		for _, list := range entries("k.Product[%s]."+field, dtypes) {
			installs = append(installs, fmt.Sprintf("%s = append(%[1]s, $)", list))
		}
		kernel.Install = strings.Join(installs, "\n")
	}
}

// addPairs defines the products that multiply two bf16 at once, where the target can.
func (s *Family) addPairs() {
	if s.Target.Name != "avx512" {
		return
	}
	s.addHeights("pairs", "Pairs", productTypes{api.F32, api.F32, api.F32}, api.DTypesOf(api.BF16), floatStripRows, func(k productKernel) {
		mulAdd := func(row vec.Vec, factor ir.Addr, sum vec.Vec) vec.Vec {
			return row.MulAddPairs(k.f.Broadcast(k.t, factor), sum)
		}
		(&strip{productKernel: k, registers: panelRegisters(s.Target), mulAdd: mulAdd}).emit()
	})
	s.add("pairRows", api.BF16, blockSignature, func(f *vec.Func) {
		dst, even, step := f.Arg("dst"), f.Arg("src"), f.Arg("srcStride").Mul(2)
		f.Times(f.Arg("rows"), func() {
			odd := even.Add(step)
			f.Sweep(f.Arg("cols"), api.U32, func(s vec.Step) {
				s.Store(dst, s.Load(api.U16, odd).To(api.U32).ShiftLeft(16).Or(s.Load(api.U16, even).To(api.U32)))
			})
			dst.Advance(f.Arg("dstStride").Mul(4))
			even.Set(odd.Add(step))
		})
	}, "Product[api.BF16].PairRows")
}

// productKernel is what the kernels that take an [api.Strip] share.
type productKernel struct {
	productTypes
	f    *vec.Func
	rows int
}

// field loads a field of the argument, an [api.Strip] or the [api.CodedStrip] that
// starts with one. All of them take 8 bytes.
func (k productKernel) field(name string) vec.Int {
	field, _ := reflect.TypeFor[api.CodedStrip]().FieldByName(name)
	index := field.Index[len(field.Index)-1]
	if len(field.Index) == 1 {
		index += reflect.TypeFor[api.Strip]().NumField() - 1
	}
	return k.f.LoadInt(k.f.Arg("s").At(8 * index))
}

// stride loads a stride of elements of t, in bytes.
func (k productKernel) stride(name string, t api.DType) vec.Int { return k.field(name).Mul(t.Size()) }

// span is consecutive columns, by registers. If tail is not nil, it is the last of them.
type span struct {
	registers, lanes int
	tail             *vec.Tail
}

// prefetch asks for the span's lines in a row of t.
func (s span) prefetch(f *vec.Func, t api.DType, row vec.Int) {
	prefetchLines(f, row.At(0), s.registers*s.lanes*t.Size())
}

// load reads register i of a span of t, as sums.
func (k productKernel) load(t api.DType, start vec.Int, columns span, i int) vec.Vec {
	at := start.At(i * columns.lanes * t.Size())
	if columns.tail != nil && i == columns.registers-1 {
		return columns.tail.Load(t, at).To(k.sum)
	}
	return k.f.Load(t, columns.lanes, at).To(k.sum)
}

// finish adds Bias and Add to each row's sums, which are variables, and stores them from the given column on.
func (k productKernel) finish(sums []vec.Vec, column vec.Int, columns span) {
	f, offset := k.f, column.Mul(k.t.Size())
	down := func(row, step vec.Int, visit func(sum vec.Vec, row vec.Int)) {
		for r, sum := range sums {
			if r > 0 {
				row = row.Add(step)
			}
			visit(sum, row)
		}
	}
	add := func(pointer string, step func() vec.Int) {
		start := k.field(pointer)
		f.If(start.Is(vec.NotEqual, 0), func() {
			down(start.Add(offset), step(), func(sum vec.Vec, row vec.Int) {
				for i, part := range sum.Split() {
					part.Set(part.Add(k.load(k.t, row, columns, i)))
				}
			})
		})
	}
	add("Bias", func() vec.Int { return f.Int(0) })
	add("Add", func() vec.Int { return k.stride("AddRow", k.t) })
	down(k.field("C").Add(offset), k.stride("CRow", k.t), func(sum vec.Vec, row vec.Int) {
		for i, part := range sum.Split() {
			if at := row.At(i * columns.lanes * k.t.Size()); columns.tail != nil && i == columns.registers-1 {
				columns.tail.Store(at, part.To(k.t))
			} else {
				part.To(k.t).Store(at)
			}
		}
	})
}
