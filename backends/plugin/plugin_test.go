package plugin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

var transports = map[string]transport{
	"default":          platformTransport,
	"gRPC alone":       {mutualTLS: platformTransport.mutualTLS, sharedMemory: true},
	"direct chunks":    {mutualTLS: platformTransport.mutualTLS, direct: true},
	"chunks under TLS": {mutualTLS: true},
}

// CI runs every case through kiln-plugin; this takes the first of each operation.
func TestConformance(t *testing.T) {
	for name, via := range transports {
		runner := conformance.Runner{Backend: opened(t, playing("builtin"), via), Require: regexp.MustCompile("")}
		seen := map[api.Op]bool{}
		for i, c := range must(conformance.BuiltinCases()) {
			if !seen[c.Op] && (via == platformTransport && !testing.Short() || i%10 == 0) {
				result := runner.Run(c)
				assert.Equal(t, conformance.Passed, result.Status, "%s, %s, %s: %s", name, c.Name, result.Variant, result.Message)
			}
			seen[c.Op] = true
		}
	}
}

func TestLargeOperands(t *testing.T) {
	const n = 3<<19 + 7 // above gRPC's limit on a message
	want := make([]int32, n)
	for i := range want {
		want[i] = int32(2 * i)
	}
	for name, via := range transports {
		s := scopeOn(t.Context(), opened(t, playing("builtin"), via))
		x := s.Use(tensor.Arange(tensor.I32, 0, n, 1))
		got, err := tensor.Values[int32](x.Add(x))
		require.NoError(t, err, name)
		assert.True(t, slices.Equal(want, got), name)
		s.Close()
	}
}

func TestAFrameHoldsOnlyTheViewsElements(t *testing.T) {
	view := api.ViewOf([]int32{1, 9, 9, 2, 9, 9}, 6)
	view.Layout = api.Layout{Shape: []int{1000, 2}, Strides: []int{0, -3}, Offset: 3}
	s := must(stage(&api.Call{Op: api.Neg, In: []api.View{view}}, &api.Support{Strided: true}))
	frame := api.Bytes(make([]int32, s.call.GetFrameSize()/4))
	require.NoError(t, s.copyIn(t.Context(), frame))
	sent := must(viewOf(s.call.GetInputs()[0], frame))
	assert.Equal(t, []int32{2, 1}, api.Storage[int32](&sent))
	assert.Equal(t, api.Layout{Shape: []int{1000, 2}, Strides: []int{0, 1}}, sent.Layout)
}

func TestErrorsKeepTheirCause(t *testing.T) {
	s := scopeOn(t.Context(), opened(t, playing("builtin"), platformTransport))
	defer s.Close()
	x := tensor.FromSliceIn(s, []int64{0, 5})
	assert.ErrorIs(t, x.IndexSelect(0, x).Err(), api.ErrIndex)
	assert.ErrorIs(t, x.Div(x).Err(), api.ErrDivideByZero)
}

func TestWeightsAreSentOnceToEachProcess(t *testing.T) {
	b := opened(t, playing("builtin"), platformTransport)
	s := scopeOn(t.Context(), b)
	defer s.Close()
	x, weight := tensor.FromSliceIn(s, []float32{1, 2}, 1, 2), tensor.FromSliceIn(s, []float32{3, 4, 5, 6}, 2, 2).PrepareLinear()
	for range 2 {
		for range 3 {
			assert.Equal(t, []float32{11, 17}, must(tensor.Values[float32](x.Linear(weight, nil))))
		}
		assert.Equal(t, []float32{-3, -4, -5, -6}, must(tensor.Values[float32](weight.Neg())))
		p := must(b.running(t.Context()))
		assert.EqualValues(t, 1+3+1, p.lastCall.Load())
		require.NoError(t, p.child.command.Process.Kill())
		<-p.gone
	}
}

func TestAKeptQuantizedWeightServesEveryUse(t *testing.T) {
	s := scopeOn(t.Context(), opened(t, playing("builtin"), platformTransport))
	defer s.Close()
	values := []float32{127, 1, -127, 2}
	weight := tensor.FromSliceIn(s, values, 2, 2).Quantize(quant.Q8Channel).PrepareLinear()
	assert.Equal(t, values[2:], must(tensor.Values[float32](weight.IndexSelect(0, tensor.FromSlice([]int64{1})))))
	assert.Equal(t, values, must(tensor.Values[float32](weight.Neg().Neg())))
	assert.Equal(t, []float32{128, -125}, must(tensor.Values[float32](s.Ones(tensor.F16, 1, 2).Linear(weight, nil).Cast(tensor.F32))))
}

func TestAReleasedWeightIsForgotten(t *testing.T) {
	b, values := opened(t, playing("builtin"), platformTransport), api.ViewOf([]float32{1})
	values.Prepared = must(b.Prepare(&api.Call{Op: api.Neg}, &values))
	c := &api.Call{Op: api.Neg, In: []api.View{values}}
	require.NoError(t, c.Plan())
	c.Out[0].Data = api.Bytes([]float32{0})
	require.NoError(t, b.Run(c))
	values.Prepared.Release()
	require.Eventually(t, func() bool { return b.Run(c) != nil }, time.Minute, time.Millisecond)
	assert.ErrorContains(t, b.Run(c), "there is no weight")
}

func TestThePluginSeesLittleOfTheEnvironment(t *testing.T) {
	t.Setenv("SECRET", "key")
	config := playing("moody")
	config.Env = append(config.Env, "GIVEN=gift")
	assert.ErrorContains(t, negate(t.Context(), opened(t, config, platformTransport), readSecret), `secret="" given="gift"`)
}

func TestAPinnedHash(t *testing.T) {
	config := playing("moody")
	config.SHA256 = fmt.Sprintf("%X", sha256.Sum256(must(os.ReadFile(config.Path))))
	b := opened(t, config, platformTransport)
	require.ErrorIs(t, negate(t.Context(), b, crash), ErrFault)
	require.NoError(t, negate(t.Context(), b, 1), "the hash holds at a restart too")

	config.SHA256 = "00" + config.SHA256[2:62] + "00"
	_, err := Open(config)
	assert.ErrorContains(t, err, "was not run, since its SHA-256 is")
}

func TestTheWorkingDirectoryIsNotSearched(t *testing.T) {
	config := playing("builtin")
	t.Chdir(filepath.Dir(config.Path))
	t.Setenv("PATH", ".")
	config.Path = filepath.Base(config.Path)
	_, err := Open(config)
	require.ErrorContains(t, err, "write ./ before its name")
	config.Path = "./" + config.Path
	opened(t, config, platformTransport)
}

func TestFromTheConfigurationFile(t *testing.T) {
	name, directory := fmt.Sprint("p", rand.Uint64()), t.TempDir()
	text := fmt.Sprintf("backend = %q\n[plugins.%[1]s]\npath = %q\nenv = ['%s=moody']\n",
		name, must(filepath.Rel(directory, must(os.Executable()))), roleVariable)
	require.NoError(t, os.WriteFile(filepath.Join(directory, "kiln.toml"), []byte(text), 0o600))
	t.Cleanup(func() { assert.NoError(t, dispatch.Configure(dispatch.Config{})) })
	t.Setenv("KILN_CONFIG", filepath.Join(directory, "kiln.toml"))
	for range 2 {
		require.NoError(t, dispatch.Configure(dispatch.Config{}))
	}
	assert.ErrorContains(t, tensor.Scalar[float32](panics).Neg().Err(), "a bug")
	assert.NoError(t, must(dispatch.Open(name)).Close())
}

// negate checks the result of a call that succeeds, and that its input is unchanged.
func negate(ctx context.Context, b api.Backend, value float32) error {
	s := scopeOn(ctx, b)
	defer s.Close()
	input := slices.Repeat([]float32{value}, 3000)
	got, err := tensor.Values[float32](s.Use(tensor.Wrap(input)).Neg())
	if input[0] != value || err == nil && !slices.Equal(got, slices.Repeat([]float32{-value}, len(input))) {
		panic(fmt.Sprintf("the input %v became %v and gave %v", value, input[0], got))
	}
	return err
}

func FuzzOperandsStayInTheirFrame(f *testing.F) {
	f.Add("f32", int64(2), int64(3), int64(1), uint64(64), uint64(24), "", int64(0))
	f.Add("f32", int64(2), int64(3), int64(1), uint64(0), uint64(64), "q8s", int64(1))
	f.Fuzz(func(t *testing.T, dtype string, rows, columns, stride int64, start, size uint64, scheme string, offset int64) {
		operand := &pb.Operand{Dtype: dtype, Shape: []int64{rows, columns}, Strides: []int64{columns, stride}, Start: start, Size: size}
		if scheme != "" {
			operand.Quantized = &pb.Quantized{Scheme: scheme, Shape: []int64{4, 4}, Offset: offset}
		}
		v, err := viewOf(operand, make([]byte, 256))
		if err != nil || !v.Present() || v.Len() == 0 {
			return
		}
		elements := len(v.Data) / v.DType.Size()
		if v.Quant != nil {
			elements = 16
		}
		low, high := v.Span()
		assert.True(t, 0 <= low && high <= elements)
	})
}
