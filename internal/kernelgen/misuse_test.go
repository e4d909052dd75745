package main

import (
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
	"github.com/kiln/kiln/internal/kernelgen/x86"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compile(body func(f *vec.Func, p vec.Int)) (string, error) {
	compiled, err := vec.Compile(x86.AVX2, new(ir.Pool), "k", &vec.Signature{Params: []vec.Param{{Name: "p"}}}, func(f *vec.Func) { body(f, f.Arg("p")) })
	return compiled.Text, err
}

func TestMisuseStopsTheGenerator(t *testing.T) {
	for cause, body := range map[string]func(*vec.Func, vec.Int){
		"add of f16, which must be converted to f32 first": func(f *vec.Func, p vec.Int) { f.Load(api.F16, 16, p.At(0)).Add(vec.Bits(1)) },
		"Set of a Vec that Var did not make":               func(f *vec.Func, _ vec.Int) { f.Const(api.F32, 1).First(8).Set(2) },
		"the tail is for types smaller than f64":           func(f *vec.Func, p vec.Int) { f.Tail(api.F32, p).Load(api.F64, p.At(0)) },
	} {
		assert.PanicsWithValue(t, "k for avx2: "+cause, func() { _, _ = compile(body) })
	}
}

func TestSetSwapsRegisters(t *testing.T) {
	text, err := compile(func(f *vec.Func, p vec.Int) {
		v := f.Load(api.F32, 16, p.At(0)).Var(16)
		v.Set(vec.Join(v.Split()[1], v.Split()[0]))
		v.Store(p.At(0))
	})
	require.NoError(t, err)
	assert.Contains(t, text, "Y2", "a swap takes a third register")
}

func TestTooManyLiveValuesIsAnError(t *testing.T) {
	_, err := compile(func(f *vec.Func, p vec.Int) { f.Load(api.F32, 17*8, p.At(0)).Store(p.At(0)) })
	assert.ErrorContains(t, err, "more than 16 vector registers")
}
