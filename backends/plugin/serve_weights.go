package plugin

import (
	"errors"
	"sync"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// keptWeight is a weight in the plugin's own memory.
type keptWeight struct {
	view api.View
	// users is read-locked by each call, since one that the host has
	// cancelled may still run when the weight is forgotten.
	users sync.RWMutex
}

// keep takes the call's one input out of its frame.
func (s *server) keep(id uint64, c *api.Call) (err error) {
	if len(c.In) != 1 || !c.In[0].Present() {
		return errors.New("a weight is one input")
	}
	view := c.In[0]
	if view.Prepared, err = s.dispatcher.Prepare(c, &view); err != nil {
		return err
	}
	if _, restores := view.Prepared.(api.Restorer); restores {
		view.Data, view.Quant = nil, nil
	} else {
		view.Data = bufpool.Allocate(len(view.Data))
		copy(view.Data, c.In[0].Data)
	}
	// A weight comes twice if the host cancelled its first sending. Calls may be using the first by now.
	kept := &keptWeight{view: view}
	if _, duplicate := s.weights.LoadOrStore(id, kept); duplicate {
		kept.release()
	}
	return nil
}

// borrow returns a weight with its users locked, or nil.
func (s *server) borrow(id uint64) *keptWeight {
	kept, ok := s.weights.Load(id)
	if !ok {
		return nil
	}
	w := kept.(*keptWeight)
	if !w.users.TryRLock() {
		return nil
	}
	return w
}

// release leaves users locked, so that nothing borrows the weight again.
func (w *keptWeight) release() {
	w.users.Lock()
	if w.view.Prepared != nil {
		w.view.Prepared.Release()
	}
}
