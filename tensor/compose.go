package tensor

import (
	"cmp"
	"errors"
	"strings"

	"github.com/kiln/kiln/api"
)

// compose makes one operation of several. body gets the operands in a child scope,
// so its temporaries are recycled; the result owns its storage, and an error
// names op, not the step that failed.
func compose(op string, body func(s *Scope, in []*Tensor) *Tensor, operands ...*Tensor) *Tensor {
	c := begin(0, operands...)
	defer c.end()
	s := c.scope.Child()
	defer s.Close()
	in := make([]*Tensor, len(operands))
	for i, t := range operands {
		if t == nil {
			c.note(errNoTensor)
		}
		in[i] = s.Use(t)
	}
	if err := cmp.Or(c.err, s.Err()); err != nil {
		return failed(c.describe(op), err)
	}
	result := body(s, in)
	if err := result.Err(); err != nil {
		step, _ := errors.AsType[*Error](err)
		return failed(c.describe(op), step.Err)
	}
	made := result.store.keeper.Load() == s
	kept := s.Keep(result)
	kept.owner = made
	return kept
}

// composed is compose for a method with no other operand.
func (t *Tensor) composed(op string, body func(x *Tensor) *Tensor) *Tensor {
	return compose(op, func(_ *Scope, in []*Tensor) *Tensor { return body(in[0]) }, t)
}

// describe writes the call's operands under another name than its operation's.
func (c *call) describe(op string) string {
	_, operands, _ := strings.Cut(strings.TrimPrefix(c.String(), c.Op.String()), "(")
	return op + "(" + operands
}

// widened returns floats in the dtype that they compute in, so that a composed operation rounds once.
func (t *Tensor) widened() *Tensor {
	if !t.invalid() && t.dtype.Kind() != KindFloat {
		return Failed(api.Errorf(ErrDType, "%v is not a float dtype; cast to one of %v", t.dtype, api.Floats))
	}
	return t.Cast(t.DType().Compute())
}

// sameDType is the error of operands that would need a promotion.
func sameDType(a, b *Tensor) error {
	if a.dtype != b.dtype {
		return api.Errorf(ErrDType, "the operands are %v and %v; dtypes are never promoted, so convert one with Cast", a.dtype, b.dtype)
	}
	return nil
}
