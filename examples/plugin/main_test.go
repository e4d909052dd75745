package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/plugin"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

// TestMain lets the test binary stand in for the plugin's.
func TestMain(m *testing.M) {
	if os.Getenv("KILN_PLUGIN") != "" {
		main()
	}
	m.Run()
}

func open(t *testing.T) api.Backend {
	self, err := os.Executable()
	require.NoError(t, err)
	backend, err := plugin.Open(plugin.Config{Path: self})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close()) })
	return backend
}

func TestConformance(t *testing.T) { conformance.Check(t, open(t)) }

// answers records the operations that a backend has computed.
type answers struct {
	api.Backend
	ops []api.Op
}

func (a *answers) Run(call *api.Call) error {
	err := a.Backend.Run(call)
	if err == nil {
		a.ops = append(a.ops, call.Op)
	}
	return err
}

func TestLinearReachesThePlugin(t *testing.T) {
	backend := &answers{Backend: open(t)}
	dispatcher, err := dispatch.New(backend)
	require.NoError(t, err)
	s := tensor.NewScope(t.Context(), tensor.WithDispatcher(dispatcher))
	defer s.Close()

	x := tensor.FromSliceIn(s, []float32{1, 2}, 1, 2)
	weight, bias := tensor.FromSlice([]float32{1, 0, 0, 1, 3, 4}, 3, 2), tensor.FromSlice([]float32{10, 20, 30})
	got, err := tensor.Values[float32](x.Linear(weight, bias).Neg())
	require.NoError(t, err)
	assert.Equal(t, []float32{-11, -22, -41}, got)
	assert.Equal(t, []api.Op{api.MatMul}, backend.ops)
}
