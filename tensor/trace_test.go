package tensor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

type onlyMatMul struct{ api.Backend }

func (onlyMatMul) Info() api.Info { return api.Info{Name: "multiplier"} }

func (b onlyMatMul) Supports(op api.Op) api.Support {
	if op != api.MatMul {
		return api.Support{}
	}
	return b.Backend.Supports(op)
}

func TestATraceShowsWhatRanWhere(t *testing.T) {
	var events []dispatch.Event
	outer := tensor.NewScope(t.Context(), tensor.WithTrace(func(e dispatch.Event) { events = append(events, e) }))
	s := outer.Child(through(t, onlyMatMul{generic.New()}))
	defer s.Close()
	x := s.Use(counting(2, 3))
	require.NoError(t, x.MatMul(x.Transpose(0, 1)).Neg().Linear(counting(5, 2), nil).Err())

	require.Len(t, events, 3)
	for i, want := range [][2]string{{"multiplier", ""}, {dispatch.Usable()[0], "multiplier has no neg"}, {"multiplier", "multiplier has no linear"}} {
		assert.Equal(t, want, [2]string{events[i].Backend, events[i].Fallback})
	}
	assert.Equal(t, api.Linear, events[2].Op)
	assert.Equal(t, []api.Descriptor{counting(2, 2).Descriptor(), counting(5, 2).Descriptor(), {}, {}}, events[2].Inputs)
	assert.Equal(t, []api.Descriptor{counting(2, 5).Descriptor()}, events[2].Outputs)
}

func TestATraceShowsQuantizedRowsBeingSelected(t *testing.T) {
	var last dispatch.Event
	s := tensor.NewScope(t.Context(), tensor.WithTrace(func(e dispatch.Event) { last = e }))
	defer s.Close()
	require.True(t, counting(5, 4).Quantize(quant.Q8Channel).IndexSelect(0, s.Zeros(tensor.I64, 2)).IsQuantized())
	assert.Equal(t, api.IndexSelect, last.Op)
	assert.Equal(t, "none", last.Backend)
	assert.Equal(t, []int{2, 4}, last.Outputs[0].Shape())
}

func TestAProfileAddsUpLikeCalls(t *testing.T) {
	var profile dispatch.Profile
	inputs := []api.Descriptor{vector(1, 2).Descriptor(), {}}
	profile.Record(dispatch.Event{Op: api.Neg, Inputs: inputs, Backend: "a", Fallback: "b has no neg", Duration: time.Millisecond})
	for range 3 {
		profile.Record(dispatch.Event{Op: api.Clamp, Inputs: inputs, Backend: "b", Duration: time.Millisecond})
	}
	profile.Record(dispatch.Event{Op: api.Clamp, Inputs: []api.Descriptor{vector(1).Descriptor()}, Backend: "b", Duration: 4 * time.Millisecond})
	assert.Equal(t, `share  time  calls  backend  operation
87.5%  7ms   4      b        clamp
12.5%  1ms   1      a        neg

share  time  calls  backend  call
50.0%  4ms   1      b        clamp(f32[1])
37.5%  3ms   3      b        clamp(f32[2])
12.5%  1ms   1      a        neg(f32[2]), since b has no neg
`, profile.String())
}
