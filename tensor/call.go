package tensor

import (
	"sync"

	"github.com/kiln/kiln/api"
)

// call is an operation on its way to a backend. A method builds one in a chain,
//
//	begin(api.Softmax, t).withInt(api.AttrDim, dim).result()
//
// which notes the first error and goes on, so only its end has to look.
type call struct {
	api.Call
	scope  *Scope
	err    error
	pinned []*storage
	// hasPrepared says that an operand is a prepared weight, or a view of one.
	hasPrepared bool
	// temporaries are released when the call ends.
	temporaries []*Tensor
	// numbers holds the operands that were given as Go numbers, by their position.
	numbers [3]uint64
	// expanded and its strides are the source of a write, which here costs no allocation.
	expanded api.View
	strides  [MaxRank]int
}

var calls = sync.Pool{New: func() any { return new(call) }}

// begin starts a call. A nil operand is an optional one that is absent.
func begin(op api.Op, operands ...*Tensor) *call {
	c := calls.Get().(*call)
	c.Op = op
	for _, t := range operands {
		c.addOperand(t)
	}
	// Unpacking a weight heeds the scope, which is known only now.
	if c.hasPrepared {
		c.usePrepared(operands)
	}
	return c
}

func (c *call) addOperand(t *Tensor) {
	c.In = append(c.In, api.View{})
	if t == nil {
		return
	}
	in := &c.In[len(c.In)-1]
	in.DType, in.Shape, in.Strides, in.Offset = t.dtype, t.shape(), t.strides(), t.offset
	if err := t.pin(); err != nil {
		c.note(err)
		return
	}
	c.pinned = append(c.pinned, t.store)
	in.Data, in.Quant = t.store.data, t.store.quant
	c.hasPrepared = c.hasPrepared || t.store.weight != nil
	if t.scope != nil {
		c.enter(t.scope.nearestOpen())
	}
}

// enter moves the call to s if that is the deepest scope so far.
func (c *call) enter(s *Scope) {
	var related bool
	if c.scope, related = deeper(c.scope, s); !related {
		c.note(errUnrelatedScopes)
	}
}

func (c *call) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

// withNumber adds a rank-0 operand in the dtype that the first one computes in.
func (c *call) withNumber(value Number) *call { return c.withNumberLike(0, value) }

// withNumberLike adds a rank-0 operand in the dtype that the given one computes in.
func (c *call) withNumberLike(operand int, value Number) *call {
	dtype := c.In[operand].DType.Compute()
	data := api.Bytes(c.numbers[len(c.In):][:1])[:dtype.Size()]
	if dtype.Valid() {
		c.note(encodeNumber(data, dtype, value))
	}
	c.In = append(c.In, api.View{DType: dtype, Data: data})
	return c
}

func (c *call) withInt(a api.Attr, value int) *call {
	c.Attrs.SetInt(a, value)
	return c
}

func (c *call) withInts(a api.Attr, values []int) *call {
	if len(values) > 0 {
		c.Attrs.SetInts(a, values)
	}
	return c
}

func (c *call) withBool(a api.Attr, value bool) *call {
	c.Attrs.SetBool(a, value)
	return c
}

func (c *call) withFloat(a api.Attr, value float64) *call {
	c.Attrs.SetFloat(a, value)
	return c
}

// withFloatOption leaves the attribute at its default if value is zero.
func (c *call) withFloatOption(a api.Attr, value float64) *call {
	if value != 0 {
		c.Attrs.SetFloat(a, value)
	}
	return c
}

// withText leaves the attribute at its default if value is empty.
func (c *call) withText(a api.Attr, value string) *call {
	if value != "" {
		c.Attrs.SetText(a, value)
	}
	return c
}

func (c *call) withDType(a api.Attr, value DType) *call {
	c.Attrs.SetDType(a, value)
	return c
}

// withAttrs replaces all attributes, unless attrs is nil.
func (c *call) withAttrs(attrs *api.Attrs) *call {
	if attrs != nil {
		c.Attrs.CopyFrom(attrs)
	}
	return c
}

// result runs and ends a call that has one result.
func (c *call) result() *Tensor {
	var room [1]*Tensor
	return c.appendResults(room[:0])[0]
}

// twoResults runs and ends a call that has two results. If it fails, both are the failed tensor.
func (c *call) twoResults() (first, second *Tensor) {
	var room [2]*Tensor
	results := c.appendResults(room[:0])
	return results[0], results[len(results)-1]
}

// appendResults runs and ends the call. If it fails, one failed tensor is appended.
func (c *call) appendResults(dst []*Tensor) []*Tensor {
	results, err := c.run(dst)
	if err != nil {
		for _, t := range results[len(dst):] {
			t.Release()
		}
		results = append(dst, failed(c.String(), err))
	}
	c.end()
	return results
}

func (c *call) plan() error {
	if c.err != nil {
		return c.err
	}
	if err := c.scope.check(); err != nil {
		return err
	}
	return c.Plan()
}

func (c *call) run(results []*Tensor) ([]*Tensor, error) {
	if err := c.plan(); err != nil {
		return results, err
	}
	dispatcher, err := c.scope.chooseDispatcher()
	if err != nil {
		return results, err
	}
	first := len(results)
	for i := range c.Out {
		out := &c.Out[i]
		store, err := newStorage(out.Len() * out.DType.Size())
		if err != nil {
			return results, err
		}
		t := owning(store, out.DType, out.Shape)
		copy(t.strides(), out.Strides)
		out.Data, results = store.data, append(results, t)
	}
	if c.scope == nil {
		return results, dispatcher.Run(&c.Call)
	}
	c.Context, c.Threads = c.scope.limits()
	err = dispatcher.Run(&c.Call)
	for i := first; i < len(results) && err == nil; i++ {
		err = c.scope.hand(results[i])
	}
	return results, err
}

// end lets go of the operands. c may not be used afterwards.
func (c *call) end() {
	for i, store := range c.pinned {
		store.unpin()
		c.pinned[i] = nil
	}
	for i, t := range c.temporaries {
		t.Release()
		c.temporaries[i] = nil
	}
	c.pinned = c.pinned[:0]
	c.temporaries = c.temporaries[:0]
	c.scope, c.err, c.hasPrepared = nil, nil, false
	c.Reset(0)
	calls.Put(c)
}
