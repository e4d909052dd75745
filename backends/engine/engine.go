// Package engine makes a backend of any kernel set. It holds the loops, written
// once: strides, broadcasting, blocking, packing and threads. Kernels see only
// pointers and counts.
package engine

import "github.com/kiln/kiln/api"

// drivers holds the loop of each operation. Each file registers its own.
var drivers [api.NumOps]func(*engine, *api.Call) error

// driverOf gives the common loop to an elementwise operation that has registered none.
func driverOf(op api.Op) func(*engine, *api.Call) error {
	if drivers[op] == nil && op.Elementwise() {
		return (*engine).elementwise
	}
	return drivers[op]
}

type engine struct {
	kernels api.Kernels
	info    api.Info
}

// New returns a backend that runs every operation on a copy of kernels, which
// must have every entry that generic.Kernels() has.
func New(name, description string, kernels *api.Kernels) api.Backend {
	return &engine{
		kernels: *kernels,
		info:    api.Info{Name: name, Description: description, Stores: api.AllDTypes, Computes: api.AllDTypes},
	}
}

func (e *engine) Info() api.Info { return e.info }

func (e *engine) Supports(op api.Op) api.Support {
	if int(op) >= api.NumOps || driverOf(op) == nil {
		return api.Support{}
	}
	return op.FullSupport()
}

func (e *engine) Run(c *api.Call) error {
	if err := c.Err(); err != nil {
		return err
	}
	for i := range c.Out {
		switch {
		case c.Out[i].Len() == 0:
		case c.Quantized():
			return e.runQuantized(c)
		default:
			return driverOf(c.Op)(e, c)
		}
	}
	return e.checkIndices(c)
}

func (e *engine) Close() error { return nil }
