package tensor

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

// Apply runs any operation, for programs that hold their calls as data. attrs
// may be nil, as may an optional input. It returns the operation's results, or
// one failed tensor.
func Apply(op api.Op, attrs *api.Attrs, inputs ...*Tensor) []*Tensor {
	// Being inlined, this keeps the slice on the caller's stack.
	return apply(make([]*Tensor, 0, 2), op, attrs, inputs)
}

func apply(results []*Tensor, op api.Op, attrs *api.Attrs, inputs []*Tensor) []*Tensor {
	return begin(op, inputs...).withAttrs(attrs).appendResults(results)
}

// Explain says which backend [Apply] would send a call to, and why.
func Explain(op api.Op, attrs *api.Attrs, inputs ...*Tensor) (dispatch.Route, error) {
	c := begin(op, inputs...).withAttrs(attrs)
	defer c.end()
	c.note(c.plan())
	dispatcher, err := c.scope.chooseDispatcher()
	if c.note(err); c.err != nil {
		return dispatch.Route{}, locate(c.String(), c.err)
	}
	return dispatcher.Explain(&c.Call), nil
}
