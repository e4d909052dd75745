package peer

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
)

// Row is an operation with its attributes and operands.
type Row struct {
	Op     string                     `json:"op"`
	Attrs  map[string]json.RawMessage `json:"attrs"`
	Inputs []*Operand                 `json:"inputs"` // nil for an absent one
}

// Operand is a view of a storage. Strides and Offset count elements.
type Operand struct {
	DType    string `json:"dtype"`
	Shape    []int  `json:"shape"`
	Strides  []int  `json:"strides"`
	Offset   int    `json:"offset"`
	Constant bool   `json:"constant"`
	File     string `json:"file"`
	Storage  []byte `json:"-"`
}

func (r Row) readInputs() (err error) {
	for _, input := range r.Inputs {
		if input == nil {
			continue
		}
		if input.Storage, err = os.ReadFile(input.File); err != nil {
			return err
		}
	}
	return nil
}

// Input returns operand i, or nil if it is absent.
func (r Row) Input(i int) *Operand {
	if i >= len(r.Inputs) {
		return nil
	}
	return r.Inputs[i]
}

// Attr returns an attribute, or fallback if the row leaves it out. It panics
// on a value of another type, which the server answers as an error.
func Attr[T any](r Row, name string, fallback T) T {
	text, ok := r.Attrs[name]
	if !ok || string(text) == "null" {
		return fallback
	}
	var value T
	if err := json.Unmarshal(text, &value); err != nil {
		panic(fmt.Errorf("attribute %s: %w", name, err))
	}
	return value
}

// Axis returns the row's "dim", counted from the front of its first operand.
func (r Row) Axis() int { return r.fromFront(Attr(r, "dim", -1)) }

// ReducedAxes returns the axes that the row's "dim" or "dims" names, in order.
// A row that names none reduces them all.
func (r Row) ReducedAxes() []int {
	if Attr[*int](r, "dim", nil) != nil {
		return []int{r.Axis()}
	}
	var axes []int
	named := Attr[[]int](r, "dims", nil)
	for axis := range r.Inputs[0].Shape {
		if len(named) == 0 || slices.ContainsFunc(named, func(n int) bool { return r.fromFront(n) == axis }) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// ReducedShape returns the shape of a reduction's result.
func (r Row) ReducedShape() []int {
	var shape []int
	axes := r.ReducedAxes()
	for axis, size := range r.Inputs[0].Shape {
		if !slices.Contains(axes, axis) {
			shape = append(shape, size)
		} else if Attr(r, "keepdim", false) {
			shape = append(shape, 1)
		}
	}
	return shape
}

func (r Row) fromFront(axis int) int {
	if axis < 0 {
		return axis + len(r.Inputs[0].Shape)
	}
	return axis
}

// Count returns the number of elements in a shape.
func Count(shape []int) int {
	count := 1
	for _, size := range shape {
		count *= size
	}
	return count
}

// RowMajor reports whether the operand's elements lie in order with no gaps.
func (o *Operand) RowMajor() bool {
	for axis, size := range o.Shape {
		if size > 1 && o.Strides[axis] != Count(o.Shape[axis+1:]) {
			return false
		}
	}
	return true
}
