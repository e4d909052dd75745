package plugin

import (
	"context"
	"sync/atomic"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
)

// weight is a tensor that the plugin keeps. It is no api.Restorer, so the host
// keeps the values too, and a restarted plugin is sent them again.
type weight struct {
	backend *backend
	op      api.Op
	id      uint64
	// recipient is the last process that was sent the values, and holder the last
	// that confirmed them. sending is full while they travel.
	recipient, holder atomic.Pointer[process]
	sending           chan struct{}
}

var lastWeightID atomic.Uint64

// Prepare sends nothing yet: the first call that uses the weight does.
func (b *backend) Prepare(c *api.Call, values *api.View) (api.Prepared, error) {
	support := b.Supports(c.Op)
	if !b.description.GetKeepsWeights() || support.DTypes == 0 || values.Quant != nil && !support.Quantized {
		return nil, api.ErrUnsupported
	}
	return &weight{backend: b, op: c.Op, id: lastWeightID.Add(1), sending: make(chan struct{}, 1)}, nil
}

func (w *weight) Serves(other api.Backend, _ api.Op, _ int) bool {
	return other == api.Backend(w.backend)
}

// Release does not wait for the plugin, since a finalizer may call it.
func (w *weight) Release() {
	if p := w.recipient.Swap(nil); p != nil {
		go func() {
			// It fails only with the process, which has then forgotten everything.
			_, _ = p.client.Forget(p.life, &pb.ForgetRequest{Weight: w.id})
		}()
	}
}

func (w *weight) sendOnce(ctx context.Context, p *process, values *api.View) error {
	if w.holder.Load() == p {
		return nil
	}
	select {
	case w.sending <- struct{}{}:
		defer func() { <-w.sending }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if w.holder.Load() == p {
		return nil
	}
	plain := *values
	plain.Prepared = nil
	s, err := stage(&api.Call{Op: w.op, In: []api.View{plain}}, &api.Support{})
	if err != nil {
		return err
	}
	s.call.Keep = w.id
	w.recipient.Store(p)
	if err := p.run(ctx, s); err != nil {
		return err
	}
	w.holder.Store(p)
	return nil
}
