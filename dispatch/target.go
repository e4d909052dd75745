package dispatch

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/kiln/kiln/api"
)

// target is a backend with its answers to Supports, which never change.
type target struct {
	backend   api.Backend
	name      string
	support   [api.NumOps]api.Support
	shortcuts [api.NumOps][api.NumDTypes]*Shortcut
}

func newTarget(backend api.Backend) (_ *target, err error) {
	if backend == nil {
		return nil, api.Errorf(ErrBackend, "the backend is nil")
	}
	defer catchPanic(fmt.Sprintf("%T", backend), &err)
	t := &target{backend: backend, name: backend.Info().Name}
	for op := range api.Ops() {
		t.support[op] = backend.Supports(op)
	}
	if lender, ok := backend.(kernelLender); ok {
		t.planShortcuts(lender)
	}
	return t, nil
}

func (t *target) accepts(c *api.Call) bool { return t.support[c.Op].Accepts(c) }

func (t *target) supports(op api.Op, dtype api.DType) bool {
	return int(op) < api.NumOps && t.support[op].DTypes.Has(dtype)
}

func (t *target) run(c *api.Call) (err error) {
	if err := c.Err(); err != nil {
		return err
	}
	if !t.accepts(c) {
		return api.ErrUnsupported
	}
	defer catchPanic(t.name, &err)
	if t.takesAsIs(c) {
		return t.backend.Run(c)
	}
	return t.runAdapted(c)
}

func (t *target) takesAsIs(c *api.Call) bool {
	for i := range c.In {
		if in := &c.In[i]; in.Prepared != nil && !in.Prepared.Serves(t.backend, c.Op, i) {
			return false
		}
	}
	return t.support[c.Op].Strided || allContiguous(c.In) && allContiguous(c.Out)
}

func allContiguous(views []api.View) bool {
	for i := range views {
		if !views[i].IsContiguous() {
			return false
		}
	}
	return true
}

// runAdapted runs c on stand-ins for the operands that the backend cannot take.
func (t *target) runAdapted(c *api.Call) error {
	s := scratch{parent: c}
	defer s.release()
	strided := t.support[c.Op].Strided
	adapted := *c
	adapted.In, adapted.Out = slices.Clone(c.In), slices.Clone(c.Out)
	for i := range adapted.In {
		in := &adapted.In[i]
		if in.Prepared != nil && !in.Prepared.Serves(t.backend, c.Op, i) {
			*in = s.plain(*in)
		}
		if !strided && !in.IsContiguous() {
			*in = s.copyAs(in.DType, *in)
		}
	}
	for i := range adapted.Out {
		if out := &adapted.Out[i]; !strided && !out.IsContiguous() {
			*out = s.empty(out.DType, out.Shape)
		}
	}
	if s.err == nil {
		s.err = t.backend.Run(&adapted)
	}
	for i := range c.Out {
		if !strided && !c.Out[i].IsContiguous() {
			s.copy(&c.Out[i], &adapted.Out[i])
		}
	}
	return s.err
}

// prepare returns nil if the backend has no form of its own for the weight.
func (t *target) prepare(c *api.Call, weight *api.View) (prepared api.Prepared, err error) {
	preparer, ok := t.backend.(api.Preparer)
	if !ok || int(c.Op) >= api.NumOps || weight.Quant != nil && !t.support[c.Op].Quantized {
		return nil, nil
	}
	defer catchPanic(t.name, &err)
	s := scratch{parent: c}
	defer s.release()
	source := *weight
	if !t.support[c.Op].Strided && !source.IsContiguous() {
		if source = s.copyAs(source.DType, source); s.err != nil {
			return nil, s.err
		}
	}
	if prepared, err = preparer.Prepare(c, &source); errors.Is(err, api.ErrUnsupported) {
		return nil, nil
	}
	return prepared, err
}

// whyDeclined names the first part of a call that the backend's Support lacks.
func (t *target) whyDeclined(c *api.Call) string {
	support := t.support[c.Op]
	if support.DTypes == 0 {
		return fmt.Sprintf("%s has no %v", t.name, c.Op)
	}
	return fmt.Sprintf("the %v of %s %s", c.Op, t.name, support.Lacks(c))
}

// catchPanic, when deferred, turns a backend's panic into an error.
func catchPanic(backend string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("backend %s panicked: %v\n%s", backend, cause, debug.Stack())
	}
}
