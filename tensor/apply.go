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
	var operands [2]*Tensor
	if n := copy(operands[:], inputs); n == len(inputs) && (n < 2 || operands[1] != nil) && (attrs == nil || attrs.Present() == 0) {
		if result := shortcut(op, operands[0], operands[1], nil); result != nil {
			return append(results, result)
		}
	}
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
