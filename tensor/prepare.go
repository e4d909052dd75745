package tensor

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/kiln/kiln/api"
)

// preparedWeight is a storage's row-major contents in a backend's own form.
type preparedWeight struct {
	form    api.Prepared
	shape   []int
	cleanup runtime.Cleanup
}

// PrepareLinear returns a read-only copy of a weight, rearranged so that
// [Tensor.Linear] is faster with it. See [Tensor.Prepare].
func (t *Tensor) PrepareLinear() *Tensor { return t.Prepare(api.Linear) }

// Prepare returns a read-only copy of t in the form that the backend of t's scope
// likes best as the weight of op, so t itself can be released. The copy is a valid
// operand of every operation and backend. On the built-in ones IndexSelect reads
// it in place too; other operations, and views, unpack it for each call.
func (t *Tensor) Prepare(op api.Op) *Tensor {
	var weight *Tensor
	err := t.readStored(func(plain *api.View) (err error) {
		weight, err = t.Scope().prepare(op, plain)
		return err
	})
	if err != nil {
		return t.refuse("prepare", err)
	}
	weight.readOnly = true
	return t.Scope().finish("prepare", weight, nil)
}

func (s *Scope) prepare(op api.Op, plain *api.View) (*Tensor, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	stored := plain.DType
	if plain.Quant != nil {
		stored = U8 // The packed form takes about a byte for each code, or less.
	}
	if _, err := checkShape(stored, plain.Shape); err != nil {
		return nil, err
	}
	dispatcher, err := s.chooseDispatcher()
	if err != nil {
		return nil, err
	}
	c := &api.Call{Op: op}
	c.Context, c.Threads = s.limits()
	form, err := dispatcher.Prepare(c, plain)
	if err != nil {
		return nil, err
	}
	var weight *Tensor
	if _, lossless := form.(api.Restorer); lossless {
		weight = rowMajor(new(storage), plain.DType, plain.Shape)
	} else if plain.Quant != nil {
		weight, err = s.copyOfQuantized(plain)
	} else {
		weight, err = s.copyOf(plain)
	}
	if err != nil {
		if form != nil {
			form.Release()
		}
		return nil, err
	}
	if form != nil {
		w := &preparedWeight{form: form, shape: slices.Clone(plain.Shape)}
		w.cleanup = runtime.AddCleanup(w, api.Prepared.Release, form)
		weight.store.weight = w
	}
	return weight, nil
}

func (w *preparedWeight) release() {
	w.cleanup.Stop()
	runtime.KeepAlive(w)
	w.form.Release()
}

// usePrepared completes the operands that are prepared weights. Only the whole weight can stand for its form.
func (c *call) usePrepared(operands []*Tensor) {
	for i, t := range operands {
		if c.err != nil || t == nil || t.store.weight == nil {
			continue
		}
		if in, w := &c.In[i], t.store.weight; in.Offset == 0 && slices.Equal(in.Shape, w.shape) && in.IsContiguous() {
			in.Prepared = w.form
		} else {
			c.restore(in, w)
		}
	}
}

// restore gives an operand plain values, if its storage has only the prepared form.
func (c *call) restore(in *api.View, w *preparedWeight) {
	if in.Prepared = nil; in.Data != nil {
		return
	}
	plain, err := allocate(in.DType, w.shape)
	if err != nil {
		c.note(err)
		return
	}
	c.temporaries, in.Data = append(c.temporaries, plain), plain.store.data
	defer func() {
		if cause := recover(); cause != nil {
			c.note(fmt.Errorf("restoring a prepared weight panicked: %v", cause))
		}
	}()
	c.Context, c.Threads = c.scope.limits()
	c.note(w.form.(api.Restorer).Restore(&c.Call, plain.fresh()))
}
