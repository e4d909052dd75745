package conformance

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// drawer draws the arguments of one call. Most operands share a dtype and a shape, so that many calls are valid.
type drawer struct {
	*rand.Rand
	scope *tensor.Scope
	dtype api.DType
	shape []int
	// drawn describes the arguments so far.
	drawn []string
}

func oneOf[T any](d *drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *drawer) rarely() bool { return d.IntN(8) == 0 }

func (d *drawer) reset(scope *tensor.Scope) {
	d.scope, d.drawn, d.shape = scope, nil, make([]int, d.IntN(5))
	d.dtype = oneOf(d, api.F32, api.F32, d.anyDType())
	for axis := range d.shape {
		if d.shape[axis] = oneOf(d, 1, 2, 3, 3, 4, 1+d.IntN(34)); d.IntN(20) == 0 {
			d.shape[axis] = 0
		}
	}
}

func (d *drawer) anyDType() api.DType { return oneOf(d, slices.Collect(api.AllDTypes.All())...) }

func (d *drawer) integer() int {
	if d.rarely() {
		return oneOf(d, math.MinInt, math.MinInt+1, math.MaxInt, math.MaxInt-1, math.MaxInt/2+1, math.MaxInt/3,
			api.MaxElements, math.MaxInt32, math.MinInt32, 1<<30, 1000, -1000)
	}
	return oneOf(d, -2, -1, 0, 0, 1, 1, 1, 2, 2, 3, 5)
}

func (d *drawer) float() float64 {
	return oneOf(d, 0, 1, 1, 2, 0.5, 1e-5, -1, oneOf(d, math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e300))
}

// operand returns a view with a random order, steps and flips.
func (d *drawer) operand(dtype api.DType, shape []int) *tensor.Tensor {
	strides, size, offset := make([]int, len(shape)), 1, 0
	for _, axis := range d.Perm(len(shape)) {
		strides[axis] = size * oneOf(d, 1, 1, 1, 1, 1, -1, 2, 0)
		reach := max(shape[axis]-1, 0) * strides[axis]
		size, offset = size+max(reach, -reach), offset+max(-reach, 0)
	}
	g := tensor.NewGenerator(d.Uint64())
	storage := g.Integers(api.I64, 0, oneOf[int64](d, 1, 2, 2, 4), size).Cast(dtype)
	if api.Floats.Has(dtype) {
		storage = g.Uniform(dtype, -2, 2, size)
	}
	x := storage.AsStrided(shape, strides, offset)
	if dtype == api.F32 && d.rarely() {
		x = oneOf(d, x.Quantize(quant.Q8Channel), x.Contiguous())
	}
	d.drawn = append(d.drawn, fmt.Sprintf("%v strides %v", x.Descriptor(), x.Strides()))
	return d.scope.Use(x)
}

func (d *drawer) anyOperand() *tensor.Tensor {
	dtype, shape := d.dtype, d.shape
	if len(d.drawn) > 0 {
		dtype = oneOf(d, dtype, dtype, dtype, dtype, api.I64, api.Bool, d.anyDType())
		shape = oneOf(d, shape, shape, shape[d.IntN(len(shape)+1):], shape[:d.IntN(len(shape)+1)])
		if d.rarely() {
			d.drawn = append(d.drawn, "nil")
			return nil
		}
	}
	return d.operand(dtype, shape)
}

// fill draws a value of any type that package tensor takes.
func (d *drawer) fill(v reflect.Value) {
	set := func(x any) { v.Set(reflect.ValueOf(x).Convert(v.Type())) }
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[*tensor.Tensor]():
		set(d.anyOperand())
	case v.Type() == reflect.TypeFor[io.Writer]():
		set(io.Discard)
	case v.Type() == reflect.TypeFor[quant.Scheme]():
		set(oneOf(d, quant.Q8Channel, quant.Q4Block, quant.Scheme{}))
	case kind == reflect.Func:
		set((*tensor.Tensor).Neg)
	case kind == reflect.Interface:
		set(oneOf[any](d, d.integer(), d.float()))
	case kind == reflect.Int:
		set(d.integer())
	case v.CanUint():
		set(oneOf(d, int(d.dtype), d.IntN(16)))
	case kind == reflect.Float64:
		set(d.float())
	case kind == reflect.Bool:
		set(d.IntN(2) == 0)
	case kind == reflect.String:
		set(oneOf(d, "", "", "", "add", "max", "reflect", "circular", "linear", "nearest", "relu"))
	case kind == reflect.Slice:
		n := oneOf(d, 0, 1, 2, len(d.shape), max(len(d.shape)-2, 0))
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			d.fill(v.Index(i))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if d.IntN(2) == 0 {
				d.fill(v.Field(i))
			}
		}
	}
}

func (d *drawer) call(function reflect.Value) []reflect.Value {
	var arguments []reflect.Value
	for in := range function.Type().Ins() {
		v := reflect.New(in).Elem()
		if d.fill(v); in.Kind() != reflect.Pointer {
			d.drawn = append(d.drawn, fmt.Sprintf("%.80s", fmt.Sprintf("%+v", v)))
		}
		arguments = append(arguments, v)
	}
	if function.Type().IsVariadic() {
		return function.CallSlice(arguments)
	}
	return function.Call(arguments)
}

// apply makes a case's call with some of its sizes and whole-number attributes drawn anew.
func (d *drawer) apply(template *Case) []reflect.Value {
	sizes := map[int]int{}
	inputs := make([]*tensor.Tensor, len(template.Inputs))
	for i, in := range template.Inputs {
		shape := slices.Clone(in.Shape)
		for axis, size := range shape {
			if _, drawn := sizes[size]; !drawn {
				sizes[size] = oneOf(d, size, size, size, d.IntN(min(size, 8)+3))
			}
			shape[axis] = sizes[size]
		}
		if in.Present() {
			inputs[i] = d.operand(in.DType, shape)
		}
	}
	var attrs api.Attrs
	attrs.CopyFrom(&template.Attrs)
	for a := range template.Op.FullSupport().Attrs.All() {
		if list := slices.Clone(attrs.Ints(a)); len(list) > 0 && d.IntN(2) == 0 {
			list[d.IntN(len(list))] = d.integer()
			attrs.SetInts(a, list)
		} else if text, _ := json.Marshal(&template.Attrs); d.IntN(4) == 0 {
			var fields map[string]any
			if json.Unmarshal(text, &fields) == nil && fields[a.String()] == float64(attrs.Int(a)) {
				attrs.SetInt(a, d.integer())
			}
		}
	}
	text, _ := json.Marshal(&attrs)
	d.drawn = append(d.drawn, string(text))
	return []reflect.Value{reflect.ValueOf(tensor.Apply(template.Op, &attrs, inputs...))}
}
