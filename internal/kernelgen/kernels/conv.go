package kernels

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["conv"] = func(s *Family) {
		for t := range wideFloats.All() {
			for _, kind := range []string{"Pixels", "Plane"} {
				s.add("depthwise"+kind, t, signature("s *api.Stencil"), func(f *vec.Func) {
					stencil{record[api.Stencil]{f, t}, kind == "Plane"}.emit()
				}, entry("Depthwise"+kind+"[%s]", t))
			}
		}
		checked := signature("s *api.Transform")
		checked.Checked = true
		for i, form := range api.WinogradForms {
			for stage, name := range [api.WinogradStages]string{"Filter", "Input", "Output", "OutputGradient", "FilterGradient"} {
				s.add(fmt.Sprint("winograd", name, len(form[api.WinogradOutput])), api.F32, checked, func(f *vec.Func) {
					transform{record[api.Transform]{f, api.F32}, form[stage]}.emit(api.IsLastWinogradStage(stage))
				}, fmt.Sprintf("Winograd[%d][api.Winograd%s]", i, name))
			}
		}
	}
}

// record is a kernel on elements of t whose argument points to an S of 8-byte fields.
type record[S any] struct {
	f *vec.Func
	t api.DType
}

func (k record[S]) field(name string) vec.Int {
	field, _ := reflect.TypeFor[S]().FieldByName(name)
	return k.f.LoadInt(k.f.Arg("s").At(8 * field.Index[0]))
}

func (k record[S]) stride(name string) vec.Int { return k.field(name).Mul(k.t.Size()) }

// ifGiven runs body unless the named pointer is nil.
func (k record[S]) ifGiven(name string, body func()) {
	k.f.If(k.field(name).Is(vec.NotEqual, 0), body)
}

// stepping calls visit with count addresses that are step apart.
func stepping(start, step vec.Int, count int, visit func(i int, at vec.Int)) {
	for i := range count {
		if i > 0 {
			start = start.Add(step)
		}
		visit(i, start)
	}
}

// transform emits the kernel that [api.Transform] describes: down the columns into
// scratch memory, and then along its rows.
type transform struct {
	record[api.Transform]
	matrix [][]float64
}

func (k transform) emit(isOutput bool) {
	f, side, lanes := k.f, len(k.matrix[0]), k.f.Lanes(k.t)
	width := lanes * k.t.Size()
	half := f.Scratch(len(k.matrix) * side * width)
	// A sum of zero times each result is NaN unless all are finite.
	poison := f.Const(k.t, 0).Var(lanes)
	f.SweepBy(1, k.field("N"), k.t, func(s vec.Step) {
		line, srcRow := make([]vec.Vec, side), k.stride("SrcRow")
		stepping(k.field("Src"), k.stride("SrcCol"), side, func(j int, top vec.Int) {
			stepping(top, srcRow, side, func(i int, at vec.Int) { line[i] = s.Load(k.t, at) })
			for i, factors := range k.matrix {
				combination(factors, line).Store(half.At((i*side + j) * width))
			}
		})
		stepping(k.field("Dst"), k.stride("DstRow"), len(k.matrix), func(i int, dst vec.Int) {
			var results []vec.Vec
			for j := range line {
				line[j] = f.Load(k.t, lanes, half.At((i*side+j)*width))
			}
			for _, factors := range k.matrix {
				results = append(results, combination(factors, line))
			}
			if isOutput {
				f.If(k.field("Rows").Is(vec.Greater, i), func() { k.finishRow(s, i, dst, results, poison) })
			} else {
				stepping(dst, k.stride("DstCol"), len(results), func(j int, at vec.Int) { s.Store(at, results[j]) })
			}
		})
	})
	if isOutput {
		finite := f.Int(1)
		f.If(poison.Ne(poison).Any().Is(vec.NotEqual, 0), func() { finite.Set(f.Int(0)) })
		f.Result(finite)
	}
}

// finishRow adds Bias and Add to one row of outputs, and stores those that are wanted.
func (k transform) finishRow(s vec.Step, row int, dst vec.Int, results []vec.Vec, poison vec.Vec) {
	total := results[0]
	for _, result := range results[1:] {
		total = total.Add(result)
	}
	poison.Set(total.MulAdd(0, poison))
	stepping(dst, k.stride("DstCol"), len(results), func(j int, at vec.Int) {
		k.f.If(k.field("Cols").Is(vec.Greater, j), func() {
			sum := results[j].Var(s.Lanes)
			k.ifGiven("Bias", func() { sum.Set(sum.Add(s.Load(k.t, k.field("Bias")))) })
			k.ifGiven("Add", func() {
				sum.Set(sum.Add(s.Load(k.t, k.field("Add").Add(k.stride("AddRow").Mul(row)).Add(k.stride("AddCol").Mul(j)))))
			})
			s.Store(at, sum)
		})
	})
}

// combination is the sum of each term times its factor, with no work for zeros.
func combination(factors []float64, terms []vec.Vec) vec.Vec {
	first := slices.Index(factors, 1)
	if first < 0 {
		first = slices.IndexFunc(factors, func(factor float64) bool { return factor != 0 })
	}
	sum := terms[first]
	if factors[first] != 1 {
		sum = sum.Mul(factors[first])
	}
	for i, factor := range factors {
		if i != first && factor != 0 {
			sum = terms[i].MulAdd(factor, sum)
		}
	}
	return sum
}
