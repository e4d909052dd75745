package conformance

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/kiln/kiln/api"
)

// A trial is one case on one backend.
type trial struct {
	*Case
	runner   *Runner
	backend  api.Backend
	required bool

	support api.Support
	dtype   api.DType
	inputs  []api.View
	// want and previous, the last variant's results, are row-major.
	want, previous []api.View
	allowances     []allowance
	// variant names the replay that is running, and calls counts them.
	variant string
	calls   int
}

func (t *trial) run() (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	t.inputs = viewsOf(t.Inputs)
	call, err := t.plan(t.inputs)
	if err != nil {
		if t.Error {
			return nil
		}
		return fmt.Errorf("%v is not a valid call: %w", call, err)
	}
	if t.support, t.dtype = t.backend.Supports(t.Op), call.DType(); !t.support.Accepts(call) {
		return api.Errorf(api.ErrUnsupported, "the backend declines %v", call)
	}
	if !t.Error {
		if err := t.expect(call); err != nil {
			return err
		}
	}
	for v := range t.variants {
		t.variant = v.name
		t.calls++
		// A backend may decline a layout or a size, as dispatch then falls back.
		err := t.try(&v)
		if errors.Is(err, api.ErrUnsupported) && t.calls > 1 && !t.required {
			t.previous = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// expect checks the planned results' dtypes and shapes, and works out how far their values may be off.
func (t *trial) expect(call *api.Call) error {
	t.want = arranged(viewsOf(t.Want), rowMajor)
	if len(call.Out) != len(t.want) {
		return fmt.Errorf("got %d results, want %d", len(call.Out), len(t.want))
	}
	for i := range t.want {
		got, want := &call.Out[i], &t.want[i]
		if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) {
			return fmt.Errorf("result %d: got %v, want %v", i, got, want)
		}
		allowed, err := allowanceFor(t.Tolerance, withPlainInputs(call), want)
		if err != nil {
			return err
		}
		t.allowances = append(t.allowances, allowed)
	}
	return nil
}

// try makes one variant's call on guarded memory, and checks all that it did.
func (t *trial) try(v *variant) error {
	call, err := t.plan(v.inputs)
	if err != nil {
		return err
	}
	call.Threads = v.threads
	inputs := make([]guarded, len(v.inputs))
	for i := range inputs {
		in := &call.In[i]
		in.Layout = cloneLayout(in.Layout)
		inputs[i] = guard(in, len(in.Data), inputPoison(in.DType))
		copy(in.Data, v.inputs[i].Data)
	}
	outputs, results := t.dirtyOutputs(call, v.output)
	if v.weight != nil {
		prepared, err := t.prepare(call, v.weight)
		if prepared != nil {
			defer prepared.Release()
		}
		if prepared == nil || err != nil {
			return err
		}
	}

	failure := t.backend.Run(call)

	for i := range inputs {
		if err := inputs[i].checkInput(&v.inputs[i]); err != nil {
			return fmt.Errorf("input %d: %w", i, err)
		}
	}
	for i := range outputs {
		if err := outputs[i].checkOutput(&results[i]); err != nil {
			return fmt.Errorf("result %d: %w", i, err)
		}
	}
	switch {
	case failure == nil && t.Error:
		return errors.New("got no error, want one")
	case failure == nil:
		return t.checkResults(v, results, outputs[0].poison)
	case t.Error && !errors.Is(failure, api.ErrUnsupported):
		return checkCause(failure)
	}
	return failure
}

// checkCause tells a refusal of bad input from a crash, which is an error too.
func checkCause(failure error) error {
	for _, cause := range []error{
		api.ErrIndex, api.ErrDivideByZero, api.ErrArgument, api.ErrShape, api.ErrDType, api.ErrAxis, api.ErrTooLarge,
	} {
		if errors.Is(failure, cause) {
			return nil
		}
	}
	return fmt.Errorf("want an error with a cause from package api, such as ErrIndex; got: %w", failure)
}

// dirtyOutputs gives the call's outputs memory, and returns views of it that
// the backend cannot change. The poison alternates, so that no wanted value
// equals it in every variant.
func (t *trial) dirtyOutputs(call *api.Call, a *arrangement) ([]guarded, []api.View) {
	poison := [2]byte{poisonLarge, poisonNaN}[t.calls%2]
	outputs, results := make([]guarded, len(call.Out)), make([]api.View, len(call.Out))
	for i := range call.Out {
		out := &call.Out[i]
		if a != nil {
			out.Layout = a.layout(out.Shape)
		} else if !t.support.Strided {
			out.SetRowMajor()
		}
		_, end := out.Span()
		outputs[i] = guard(out, end*out.DType.Size(), poison)
		results[i] = api.View{DType: out.DType, Layout: cloneLayout(out.Layout), Data: out.Data}
	}
	return outputs, results
}

// prepare puts a weight of the call into the backend's own form. It returns
// nil if the backend has no such form for it.
func (t *trial) prepare(call *api.Call, use *weightUse) (api.Prepared, error) {
	weight := &call.In[use.input]
	source := api.View{DType: weight.DType, Layout: cloneLayout(weight.Layout), Quant: weight.Quant}
	guard(&source, len(weight.Data), inputPoison(weight.DType))
	copy(source.Data, weight.Data)
	prepared, err := t.backend.(api.Preparer).Prepare(&api.Call{Op: use.preparedFor, Threads: call.Threads}, &source)
	if errors.Is(err, api.ErrUnsupported) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("preparing the weight: %w", err)
	}
	tile(source.Data, []byte{poisonNaN}) // the prepared form must not depend on it
	if !prepared.Serves(t.backend, call.Op, use.input) {
		prepared.Release()
		return nil, nil
	}
	weight.Prepared = prepared
	restorer, ok := prepared.(api.Restorer)
	if !ok {
		return prepared, nil
	}
	want := rowMajor.arrange(plainOf(weight))
	got := want
	guard(&got, len(want.Data), poisonLarge)
	if err = restorer.Restore(call, &got); err == nil {
		err = compare(&got, &want, nil, poisonLarge)
	}
	if err != nil {
		return prepared, fmt.Errorf("restoring the weight: %w", err)
	}
	weight.Layout, weight.Data, weight.Quant = want.Layout, nil, nil
	return prepared, nil
}

func (t *trial) checkResults(v *variant, results []api.View, poison byte) error {
	for i := range results {
		got := &results[i]
		if !got.IsContiguous() {
			*got = rowMajor.arrange(got)
		}
		check := compare
		if v.cycled {
			check = compareCycled
		}
		if err := check(got, &t.want[i], t.allowances[i], poison); err != nil {
			return fmt.Errorf("result %d %w", i, err)
		}
		if v.identical && t.previous != nil {
			if err := compare(got, &t.previous[i], nil, poison); err != nil {
				return fmt.Errorf("result %d depends on the thread count: %w", i, err)
			}
		}
	}
	t.previous = results
	return nil
}
