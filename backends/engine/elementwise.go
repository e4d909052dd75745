package engine

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// A grain is the fewest elements that are worth a task: a microsecond or two of
// work, which is what handing it to another thread costs.
const (
	// lightGrain is for kernels that run as fast as memory.
	lightGrain = 1 << 14
	// heavyGrain is for all others.
	heavyGrain = 1 << 12
)

// lightOps marks the operations that take an instruction or two per vector.
var lightOps = [api.NumOps]bool{
	api.Neg: true, api.Abs: true, api.Sign: true, api.Add: true, api.Sub: true, api.Mul: true,
	api.Maximum: true, api.Minimum: true, api.Clamp: true, api.Where: true,
	api.Eq: true, api.Ne: true, api.Lt: true, api.Le: true, api.Gt: true, api.Ge: true, api.IsNaN: true, api.IsInf: true,
	api.BitwiseAnd: true, api.BitwiseOr: true, api.BitwiseXor: true, api.BitwiseNot: true, api.ShiftLeft: true, api.ShiftRight: true,
	api.Round: true, api.Floor: true, api.Ceil: true, api.Trunc: true,
	api.Relu: true, api.ReluBackward: true, api.LeakyRelu: true, api.Prelu: true, api.HardSigmoid: true, api.HardSwish: true,
}

var errDivideByZero = api.Errorf(api.ErrDivideByZero, "integer division by zero")

func init() {
	drivers[api.Gelu] = (*engine).gelu
	drivers[api.Where] = (*engine).where
	drivers[api.Clamp] = (*engine).clamp
	drivers[api.LeakyRelu] = withAttributes(api.AttrNegativeSlope)
	drivers[api.Elu] = withAttributes(api.AttrAlpha)
	drivers[api.HardSigmoid] = withAttributes(api.AttrAlpha, api.AttrBeta)
}

// mapping is a map kernel with what the loop must know of it.
type mapping struct {
	kernel api.MapKernel
	// takes holds the dtypes of the kernel's result and inputs. Operands of
	// other dtypes are converted on the way.
	takes [maxOperands]api.DType
	grain int
	// copies says that the kernel is a cast, which a block copy can stand in for.
	copies bool
}

// uniformMapping is for a kernel whose result and inputs share a dtype.
func uniformMapping(kernel api.MapKernel, d api.DType, grain int) mapping {
	return mapping{kernel: kernel, takes: [maxOperands]api.DType{d, d, d, d}, grain: grain}
}

// MapKernel lends dispatch the kernel of an operation that has no loop of its own, if there
// is one. On up to most contiguous elements, Run does nothing but call it.
func (e *engine) MapKernel(op api.Op, d api.DType) (kernel api.MapKernel, most int) {
	if !op.Elementwise() || drivers[op] != nil {
		return nil, 0
	}
	return e.kernels.Map[op][d], 2*grainOf(op, d) - 1
}

func grainOf(op api.Op, d api.DType) int {
	if lightOps[op] {
		// These go by bytes, so a task takes more of the narrow elements.
		return lightGrain * max(api.F32.Size()>>bits.TrailingZeros(uint(d.Size())), 1)
	}
	return heavyGrain
}

func (e *engine) elementwise(c *api.Call) error {
	d := c.DType()
	if kernel := e.kernels.Map[c.Op][d]; kernel != nil && api.Halves.Has(d) && allOfDType(c.In, d) {
		return e.mapCallIn(c, kernel, d)
	}
	return e.mapCall(c, e.kernels.Map[c.Op][d.Compute()])
}

func allOfDType(views []api.View, d api.DType) bool {
	for i := range views {
		if views[i].DType != d {
			return false
		}
	}
	return true
}

func (e *engine) gelu(c *api.Call) error {
	if c.Attrs.Text(api.AttrApproximate) == api.ApproximateTanh {
		return e.mapCall(c, e.kernels.GeluTanh[c.DType().Compute()])
	}
	return e.elementwise(c)
}

// where moves 16-bit floats as bits, unless it has an f32 to round.
func (e *engine) where(c *api.Call) error {
	if d := c.DType(); api.Halves.Has(d) && allOfDType(c.In[1:], d) {
		return e.mapCallIn(c, e.kernels.Map[api.Where][api.U16], d)
	}
	return e.elementwise(c)
}

// Swapped returns kernel with its first two inputs exchanged, which makes "greater" of "less".
func Swapped(kernel api.MapKernel) api.MapKernel {
	return func(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
		return kernel(dst, b, a, c, n, repeat&api.RepeatA<<1|repeat&api.RepeatB>>1|repeat&api.RepeatC)
	}
}

// clamp puts the ends of the dtype's range in place of absent bounds.
func (e *engine) clamp(c *api.Call) error {
	if c.In[1].Present() && c.In[2].Present() {
		return e.elementwise(c)
	}
	return e.mapWithNumbers(c, math.Inf(-1), math.Inf(1))
}

// withAttributes is the loop of an operation whose kernel takes these attributes after its one input.
func withAttributes(attrs ...api.Attr) func(*engine, *api.Call) error {
	return func(e *engine, c *api.Call) error {
		var numbers [maxOperands - 2]float64
		for i, attr := range attrs {
			numbers[i] = c.Attrs.Float(attr)
		}
		return e.mapWithNumbers(c, numbers[:len(attrs)]...)
	}
}

// mapWithNumbers runs a kernel whose inputs after the first are, where the call
// has none, these numbers cast to the dtype that it computes in.
func (e *engine) mapWithNumbers(c *api.Call, numbers ...float64) error {
	const slot = 16 // a number as an f64, and then cast
	// What a kernel is given escapes, so a variable would be an allocation.
	buffer := bufpool.Get(slot * len(numbers))
	defer buffer.Release()

	d := c.DType().Compute()
	var scalars [maxOperands - 2]api.View
	in := [maxOperands - 1]*api.View{&c.In[0]}
	for i, number := range numbers {
		if i+1 < len(c.In) && c.In[i+1].Present() {
			in[i+1] = &c.In[i+1]
			continue
		}
		wide := unsafe.Pointer(&buffer.Bytes[i*slot])
		*(*float64)(wide) = number
		scalars[i].DType, scalars[i].Data = d, buffer.Bytes[i*slot+slot/2:][:d.Size()]
		e.kernels.Cast[api.F64][d](scalars[i].Pointer(), wide, nil, nil, 1, 0)
		in[i+1] = &scalars[i]
	}
	return e.mapInputs(c, e.kernels.Map[c.Op][d], d, in[:1+len(numbers)])
}

// mapCall runs kernel on the call's own inputs, in the dtype that the call computes in.
func (e *engine) mapCall(c *api.Call, kernel api.MapKernel) error {
	return e.mapCallIn(c, kernel, c.DType().Compute())
}

func (e *engine) mapCallIn(c *api.Call, kernel api.MapKernel, d api.DType) error {
	var in [maxOperands - 1]*api.View
	for i := range c.In {
		in[i] = &c.In[i]
	}
	return e.mapInputs(c, kernel, d, in[:len(c.In)])
}

// mapInputs computes the call's result with a kernel whose operands are d, or bool where the call's are.
func (e *engine) mapInputs(c *api.Call, kernel api.MapKernel, d api.DType, in []*api.View) error {
	m := uniformMapping(kernel, d, grainOf(c.Op, d))
	if c.Out[0].DType == api.Bool {
		m.takes[0] = api.Bool
	}
	if in[0].DType == api.Bool {
		m.takes[1] = api.Bool
	}
	return e.mapViews(c, &m, &c.Out[0], in...)
}

// apply sets dst to kernel of the inputs, which broadcast to its shape. It
// computes in dst.DType.Compute(). dst may be exactly one of the inputs.
func (e *engine) apply(c *api.Call, kernel api.MapKernel, dst *api.View, in ...*api.View) error {
	m := uniformMapping(kernel, dst.DType.Compute(), heavyGrain)
	return e.mapViews(c, &m, dst, in...)
}

// mapViews is the elementwise loop. Small plain operands take one kernel call.
func (e *engine) mapViews(c *api.Call, m *mapping, dst *api.View, in ...*api.View) error {
	n := runLength(dst)
	if n <= 0 || n >= 2*m.grain || dst.DType != m.takes[0] {
		return e.mapTiles(c, m, dst, in)
	}
	var data [maxOperands - 1]unsafe.Pointer
	var repeat api.Repeat
	for i, v := range in {
		length := runLength(v)
		if length != n && length != 1 || v.DType != m.takes[i+1] {
			return e.mapTiles(c, m, dst, in)
		}
		if length != n {
			repeat |= api.RepeatA << i
		}
		data[i] = v.Pointer()
	}
	if !m.kernel(dst.Pointer(), data[0], data[1], data[2], n, repeat) {
		return errDivideByZero
	}
	return nil
}

// runLength is the number of elements of a row-major view, and 0 for any other.
func runLength(v *api.View) int {
	n, strides := 1, v.Strides[:len(v.Shape)]
	for axis := len(strides) - 1; axis >= 0; axis-- {
		if strides[axis] != n && v.Shape[axis] != 1 {
			return 0
		}
		n *= v.Shape[axis]
	}
	return n
}
