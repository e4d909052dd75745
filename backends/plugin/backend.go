package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

// ErrFault is the cause when a plugin does not start, crashes, hangs or breaks the protocol.
var ErrFault = errors.New("plugin fault")

// Config says how to run a plugin.
type Config = dispatch.Plugin

const defaultTimeout = time.Minute

func init() { dispatch.OpenPluginsWith(Open) }

// Register makes a plugin available to package dispatch by name. It starts when it is first needed.
func Register(name string, config Config) error {
	return dispatch.Register(name, func() (api.Backend, error) { return Open(config) })
}

// Open starts a plugin. It ends when the backend is closed, or with this process.
func Open(config Config) (api.Backend, error) { return open(config, platformTransport) }

func open(config Config, transport transport) (api.Backend, error) {
	if config.Timeout < 0 {
		return nil, api.Errorf(api.ErrArgument, "the timeout of plugin %q is %v but must not be negative", config.Path, config.Timeout)
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	var err error
	if config.Path, err = locate(config.Path); err != nil {
		return nil, err
	}
	first, err := start(context.Background(), &config, transport)
	if err != nil {
		return nil, err
	}
	b := &backend{supervisor: supervise(&config, transport, first), info: infoOf(first.description)}
	for op := range api.Ops() {
		b.support[op] = supportOf(first.description.GetOperations()[op.String()])
	}
	return b, nil
}

// backend is the host's side of a plugin.
type backend struct {
	*supervisor
	info api.Info
	// support is what the plugin itself takes.
	support [api.NumOps]api.Support
}

func (b *backend) Info() api.Info { return b.info }

// Supports adds what staging gives for nothing: operands are copied anyway, so any
// strides will do, and an output may be an input.
func (b *backend) Supports(op api.Op) api.Support {
	if int(op) >= api.NumOps || b.support[op].DTypes == 0 {
		return api.Support{}
	}
	support := b.support[op]
	support.Strided, support.InPlace = true, op.Elementwise()
	return support
}

func (b *backend) Run(c *api.Call) error {
	if err := b.run(c); err != nil {
		return unwritten{err}
	}
	return nil
}

// unwritten is the error of any call, since outputs are copied only from one that succeeds.
type unwritten struct{ error }

func (e unwritten) Unwrap() []error { return []error{e.error, api.ErrUnwritten} }

func (b *backend) run(c *api.Call) error {
	ctx := c.Context
	if ctx == nil {
		ctx = context.Background()
	}
	p, err := b.running(ctx)
	if err != nil {
		return err
	}
	s, err := stage(c, &b.support[c.Op])
	if err != nil {
		return fmt.Errorf("sending %v to plugin %s: %w", c, b.info.Name, err)
	}
	for i := range c.In {
		if w, ok := c.In[i].Prepared.(*weight); ok {
			if err := w.sendOnce(ctx, p, &c.In[i]); err != nil {
				return err
			}
		}
	}
	return p.run(ctx, s)
}
