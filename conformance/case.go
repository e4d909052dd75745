package conformance

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/kiln/kiln/api"
)

// Case is one line of a case file: a conformance case or a benchmark row.
type Case struct {
	Name string
	// File is the path that the case was read from. It is empty for a built-in one.
	File string
	// OpName is the operation as the file spells it.
	OpName string
	// Op is 0 for a benchmark row whose operation Kiln lacks. Attrs is then empty.
	Op    api.Op
	Attrs api.Attrs
	// Inputs has the zero Operand for an optional input that is absent.
	Inputs []Operand
	Want   []Operand
	// Tolerance is nil if the operation's documented bound applies.
	Tolerance *Tolerance
	// Error is set if the call must fail.
	Error bool
	// JSON is the line itself, to hand to another program.
	JSON []byte
}

// Tolerance passes a float if abs(got - want) <= Absolute + Relative*abs(want).
type Tolerance struct{ Relative, Absolute float64 }

// Lacking reports whether Kiln does not have the row's operation.
func (c *Case) Lacking() bool { return c.Op == 0 }

// plan returns the case's call on the given inputs, with outputs that have no memory yet.
func (c *Case) plan(inputs []api.View) (*api.Call, error) {
	call := &api.Call{Op: c.Op, In: slices.Clone(inputs)}
	call.Attrs.CopyFrom(&c.Attrs)
	return call, call.Plan()
}

// planShapes is plan without the inputs' values.
func (c *Case) planShapes() (*api.Call, error) {
	inputs := make([]api.View, len(c.Inputs))
	for i, in := range c.Inputs {
		inputs[i] = api.View{DType: in.DType, Layout: in.Layout, Quant: in.Quant}
	}
	return c.plan(inputs)
}

// Operand describes a tensor of a case. It takes no more memory than its text
// until View is called.
type Operand struct {
	DType api.DType
	api.Layout
	// Constant marks a weight that may be prepared before timing starts.
	Constant bool
	// Quant is not nil if the operand is quantized.
	Quant *api.Quantized

	storage int    // the number of elements in storage
	data    []byte // repeated to fill the storage; a quantized operand's encoding
	random  []float64
	seed    [2]uint64
}

// Present reports whether the operand was given.
func (o *Operand) Present() bool { return o.DType != 0 }

// View returns the operand in new memory. Random values depend only on the
// case's name and the operand's place, so they are the same on every machine.
func (o *Operand) View() api.View {
	if !o.Present() {
		return api.View{}
	}
	if o.Quant != nil {
		return o.quantizedView()
	}
	view := api.View{DType: o.DType, Layout: cloneLayout(o.Layout), Data: allocate(o.storage * o.DType.Size())}
	if o.random == nil {
		tile(view.Data, o.data)
	} else {
		fillUniform(&view, o.random[0], o.random[1], rand.New(rand.NewPCG(o.seed[0], o.seed[1])))
	}
	return view
}

func viewsOf(operands []Operand) []api.View {
	views := make([]api.View, len(operands))
	for i := range operands {
		views[i] = operands[i].View()
	}
	return views
}

func cloneLayout(l api.Layout) api.Layout {
	return api.Layout{Shape: slices.Clone(l.Shape), Strides: slices.Clone(l.Strides), Offset: l.Offset}
}

// allocate returns zeroed memory that is aligned for every dtype.
func allocate(size int) []byte { return api.Bytes(make([]uint64, (size+7)/8))[:size:size] }

// tile fills dst with pattern, over and over.
func tile(dst, pattern []byte) {
	for done := copy(dst, pattern); 0 < done && done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// holdsOnly reports whether every byte of data is b.
func holdsOnly(data []byte, b byte) bool { return bytes.Count(data, []byte{b}) == len(data) }
