package dispatch

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// Shortcut is the plan of every small call of one elementwise operation on one
// dtype, made in advance. It serves row-major operands of one shape, the second
// of which may also be a single number. Backends made by engine.New have them.
type Shortcut struct {
	// Result is the result's dtype, and Most the most elements that it may have.
	Result api.DType
	Most   int

	inputs int
	kernel api.MapKernel
}

// Shortcut returns nil if such calls must go through [Dispatcher.Run].
func (d *Dispatcher) Shortcut(op api.Op, dtype api.DType, inputs int) *Shortcut {
	if d.trace != nil || int(op) >= api.NumOps || !dtype.Valid() {
		return nil
	}
	if s := d.chosen.shortcuts[op][dtype]; s != nil && s.inputs == inputs {
		return s
	}
	return nil
}

// Run computes n elements. If it fails, [Dispatcher.Run] can say why.
func (s *Shortcut) Run(dst, a, b unsafe.Pointer, n int, repeat api.Repeat) (ok bool) {
	defer func() {
		if !ok {
			_ = recover()
		}
	}()
	return s.kernel(dst, a, b, nil, n, repeat)
}

// kernelLender is what engine.New returns.
type kernelLender interface {
	MapKernel(op api.Op, dtype api.DType) (kernel api.MapKernel, most int)
}

// planShortcuts asks Plan about a sample of each call that the backend has a kernel for.
func (t *target) planShortcuts(lender kernelLender) {
	var c api.Call
	for op := range api.Ops() {
		inputs := 1
		for dtype := range t.support[op].DTypes.All() {
			kernel, most := lender.MapKernel(op, dtype)
			if kernel == nil {
				continue
			}
			// The first sample that is refused shows that the operation takes two inputs.
			planned := planSample(&c, op, dtype, inputs)
			if !planned {
				inputs = 2
				planned = planSample(&c, op, dtype, inputs)
			}
			if planned {
				t.shortcuts[op][dtype] = &Shortcut{c.Out[0].DType, most, inputs, kernel}
			}
		}
	}
}

func planSample(c *api.Call, op api.Op, dtype api.DType, inputs int) bool {
	c.Reset(op)
	for range inputs {
		c.In = append(c.In, api.View{DType: dtype})
	}
	return c.Plan() == nil
}
