// Package dispatch chooses a backend and brings calls to it.
//
// The choice comes from [Configure], the environment, a TOML file or the CPU's
// features, in that order; [Inspect] says which. A call that the chosen backend
// declines goes to the fastest built-in one; [Dispatcher.Explain] says why.
package dispatch

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/kiln/kiln/api"
)

// Dispatcher runs calls on one backend, and what that declines on another. It is
// safe for concurrent use.
type Dispatcher struct {
	chosen *target
	// fallback is nil if a declined call is to fail.
	fallback *target
	trace    func(Event)
}

// Named returns a dispatcher for a built-in or registered backend.
func Named(name string) (*Dispatcher, error) {
	chosen, err := openConfigured(name)
	if err != nil {
		return nil, err
	}
	return withFallback(chosen)
}

// New returns a dispatcher for a backend that need not be registered. The
// caller closes the backend when the dispatcher is no longer in use.
func New(backend api.Backend) (*Dispatcher, error) {
	chosen, err := newTarget(backend)
	if err != nil {
		return nil, err
	}
	return withFallback(chosen)
}

func withFallback(chosen *target) (*Dispatcher, error) {
	// The thread limit still comes from the settings.
	if err := currentSettings().err; err != nil {
		return nil, err
	}
	return &Dispatcher{chosen: chosen, fallback: bestBuiltin()}, nil
}

// WithoutFallback returns a dispatcher for the same backend that neither falls
// back nor lowers: a declined call fails with [api.ErrUnsupported].
func (d *Dispatcher) WithoutFallback() *Dispatcher {
	return &Dispatcher{chosen: d.chosen, trace: d.trace}
}

// Backend returns the backend that gets each call first.
func (d *Dispatcher) Backend() api.Backend { return d.chosen.backend }

// Run computes a planned call whose outputs have their memory. A prepared input
// must have its weight's whole, row-major layout. A call with no thread limit
// gets that of the settings.
func (d *Dispatcher) Run(c *api.Call) error {
	if c.Threads == 0 {
		c.Threads = Threads()
	}
	if d.trace != nil {
		return d.runTraced(c)
	}
	_, _, err := d.route(c)
	return err
}

// route runs a call, and says on which backend, and whether in parts.
func (d *Dispatcher) route(c *api.Call) (ran *target, lowered bool, err error) {
	if err = d.chosen.run(c); err == nil || !errors.Is(err, api.ErrUnsupported) {
		return d.chosen, false, err
	}
	if d.fallback == nil || d.fallback == d.chosen {
		if !d.chosen.accepts(c) {
			err = api.Errorf(api.ErrUnsupported, "%s", d.chosen.whyDeclined(c))
		}
		return d.chosen, false, err
	}
	if d.lowers(c) {
		if err := d.runLinearAsMatMul(c); !errors.Is(err, api.ErrUnsupported) {
			return d.chosen, true, err
		}
	}
	return d.fallback, false, d.fallback.run(c)
}

// RunsInPlace reports whether a planned call's output may be exactly one of its inputs.
func (d *Dispatcher) RunsInPlace(c *api.Call) bool {
	support := &d.chosen.support[c.Op]
	return support.InPlace && support.Strided && support.Accepts(c)
}

// Prepare returns weight in the form that suits c.Op best on the backend which
// would run it, or nil if there is no such form. See [api.Preparer].
func (d *Dispatcher) Prepare(c *api.Call, weight *api.View) (api.Prepared, error) {
	c.Threads = cmp.Or(c.Threads, Threads())
	prepared, err := d.chosen.prepare(c, weight)
	runsIt := d.chosen.supports(c.Op, weight.DType) || d.chosen.supports(c.Op, weight.DType.Compute()) ||
		c.Op == api.Linear && d.chosen.supports(api.MatMul, weight.DType.Compute())
	if prepared != nil || err != nil || runsIt || d.fallback == nil {
		return prepared, err
	}
	return d.fallback.prepare(c, weight)
}

// Route says where a call goes, and why.
type Route struct {
	// Backend is empty if no backend takes the call.
	Backend string `json:"backend"`
	Reason  string `json:"reason"`
}

func (r Route) String() string {
	if r.Backend == "" {
		return r.Reason
	}
	return fmt.Sprintf("runs on %s: %s", r.Backend, r.Reason)
}

// Explain says where Run sends a planned call. A backend that accepts it may
// still decline it while running, which cannot be foreseen.
func (d *Dispatcher) Explain(c *api.Call) Route {
	if d.chosen.accepts(c) {
		return Route{d.chosen.name, "it is the chosen backend"}
	}
	reason := d.chosen.whyDeclined(c)
	switch {
	case d.fallback == nil || !d.fallback.accepts(c):
		return Route{Reason: reason}
	case d.lowers(c):
		return Route{d.chosen.name, reason + ", so the product is lowered to matmul"}
	}
	return Route{d.fallback.name, reason}
}
