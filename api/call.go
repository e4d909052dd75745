package api

import (
	"context"
	"strings"

	"github.com/kiln/kiln/internal/workers"
)

// Call is one use of an operation. Whoever makes it sets Op, Attrs and In, calls
// Plan, gives each output its Data, and passes it to a backend. A Call that is
// reused through Reset allocates nothing.
type Call struct {
	Op    Op
	Attrs Attrs
	// In holds the inputs in the operation's order. After Plan it has an entry
	// for each optional input too, which may be absent.
	In  []View
	Out []View

	// Context cancels the call. It may be nil.
	Context context.Context
	// Threads limits the goroutines that work on the call; 0 means no limit.
	Threads int

	// What Plan found, for Support.Accepts.
	dtype            DType
	optional         int
	given            AttrSet
	mixed, quantized bool
}

// Reset starts a new call of op. It keeps c's own memory and lets go of the
// operands'.
func (c *Call) Reset(op Op) {
	clear(c.In)
	for i := range c.Out {
		c.Out[i].Data = nil
	}
	c.Op = op
	c.In = c.In[:0]
	c.Out = c.Out[:0]
	c.Attrs.present = 0
	c.Context, c.Threads = nil, 0
}

// DType is the dtype that a planned call works on: that of its data, not of its
// indices, masks or 32-bit scalars.
func (c *Call) DType() DType { return c.dtype }

// Quantized reports whether a planned call has a quantized input.
func (c *Call) Quantized() bool { return c.quantized }

// Err returns the context's error, if it has one.
func (c *Call) Err() error {
	if c.Context == nil {
		return nil
	}
	return c.Context.Err()
}

// Parallel runs task(0) to task(n-1) on the process's shared workers and the
// caller, and returns when they have ended. Once the context is cancelled or a
// task has panicked it starts no more of them, and returns that as an error.
//
// Split work by shape alone, so that results do not depend on the thread count,
// into tasks of about 10 µs to 1 ms.
func (c *Call) Parallel(n int, task func(i int)) error {
	return workers.Run(c.Context, c.Threads, n, task)
}

// String writes the operation and its inputs, as in "add(f32[2, 3], f32[3])".
func (c *Call) String() string {
	var inputs []string
	for i := range c.In {
		inputs = append(inputs, c.In[i].String())
	}
	for len(inputs) > 0 && !c.In[len(inputs)-1].Present() {
		inputs = inputs[:len(inputs)-1]
	}
	return c.Op.String() + "(" + strings.Join(inputs, ", ") + ")"
}

// result adds an output with a copy of shape, for a shape rule to finish.
func (c *Call) result(dtype DType, shape []int) *View {
	resize(&c.Out, len(c.Out)+1)
	out := &c.Out[len(c.Out)-1]
	out.DType = dtype
	resize(&out.Shape, len(shape))
	for axis, size := range shape { //nolint:staticcheck // For a few sizes a call of copy costs more.
		out.Shape[axis] = size
	}
	return out
}
