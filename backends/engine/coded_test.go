package engine_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx2"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/neon"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/quant/codec"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
)

// codedBackends adds the vector backends as they are on a CPU with no dot product of bytes.
var codedBackends = func() []api.Backend {
	x86, arm := cpu.X86, cpu.ARM64
	defer func() { cpu.X86, cpu.ARM64 = x86, arm }()
	cpu.X86.HasAVX512VNNI, cpu.X86.HasAVXVNNI, cpu.ARM64.HasASIMDDP = false, false, false
	return slices.Concat(allBackends, usable(avx512.New, avx2.New, neon.New))
}()

func schemeOf(t *testing.T, name string) quant.Scheme {
	t.Helper()
	scheme, err := quant.Parse(name)
	require.NoError(t, err)
	return scheme
}

func encode(scheme quant.Scheme, values []float32, shape ...int) (api.View, error) {
	v := api.View{DType: api.F32, Layout: api.RowMajor(shape...), Quant: &api.Quantized{Scheme: scheme, Shape: shape}}
	v.Data = make([]byte, v.Quant.ByteSize())
	storage, encoder := codec.NewStorage(v.Quant, v.Data), codec.Encoder{Parallel: new(api.Call).Parallel}
	return v, encoder.Encode(&storage, values)
}

// quantized draws values within about 1.
func (s sampler) quantized(scheme quant.Scheme, rows, cols int) api.View {
	values := make([]float32, rows*cols)
	for i := range values {
		values[i] = (2*s.Float32() - 1) / float32(1+i/24%3)
	}
	length, size := scheme.Encoding.GGUFBlock()
	if length == 0 {
		v, _ := encode(scheme, values, rows, cols)
		return v
	}
	// Most of GGUF's encodings have no encoder, so random blocks are tried.
	block := codec.NewStorage(&api.Quantized{Scheme: scheme, Shape: []int{length}}, make([]byte, size))
	var good [][]byte
	for len(good) < 7 {
		for i := range block.Data {
			block.Data[i] = byte(s.Uint32())
		}
		block.Decode(values[:length], 0)
		if peak := max(slices.Max(values[:length]), -slices.Min(values[:length])); 1.0/64 < peak && peak < 1 {
			good = append(good, slices.Clone(block.Data))
		}
	}
	v := api.View{DType: api.F32, Layout: api.RowMajor(rows, cols), Quant: &api.Quantized{Scheme: scheme, Shape: []int{rows, cols}}}
	for range v.Quant.Blocks() {
		v.Data = append(v.Data, oneOf(s, good...)...)
	}
	return v
}

// decoded is v over the values that package quant/codec gives its storage.
func decoded(v api.View) api.View {
	if v.Quant != nil {
		values, storage := make([]float32, v.Quant.Len()), codec.NewStorage(v.Quant, v.Data)
		storage.Decode(values, 0)
		v.Data, v.Quant = api.Bytes(values), nil
	}
	return v
}

// withoutFirstRow makes a view that starts inside its storage.
func withoutFirstRow(v api.View) api.View {
	v.Shape, v.Offset = []int{v.Shape[0] - 1, v.Shape[1]}, v.Shape[1]
	return v
}

func resultOf(t *testing.T, backend api.Backend, c *api.Call) *api.View {
	t.Helper()
	require.NoError(t, c.Plan())
	out := &c.Out[0]
	out.Data = bytes.Repeat([]byte{0xff}, out.Len()*out.DType.Size())
	require.NoError(t, backend.Run(c))
	return out
}

// preparedIfPossible returns the operand that package tensor would make of a weight.
func preparedIfPossible(t *testing.T, backend api.Backend, weight api.View) api.View {
	t.Helper()
	form, err := backend.(api.Preparer).Prepare(&api.Call{Op: api.Linear}, &weight)
	if err != nil {
		require.ErrorIs(t, err, api.ErrUnsupported)
		return weight
	}
	return api.View{DType: api.F32, Layout: api.RowMajor(weight.Shape...), Prepared: form}
}

var (
	weightSchemes = []string{
		"q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "q2_k", "q3_k", "q4_k", "q5_k", "q6_k", "q8f", "q8s-channel", "q8s-channel1", "q4s-row-bf16",
		"q4f-block32-f16", "q2f-block16-e4m3", "q4s-block8x128-e4m3-twolevel", "q8s-block3x24", "q8f-block40x8", "q4f-block1024", "q8s-block5",
	}
	activationSchemes = []string{"", "", "", "q8s-row", "q8s-block32", "q8_0", "q8f", "q4s-block2x16-f16", "q8s-block7", "q4_1"}
)

func TestQuantizedProducts(t *testing.T) {
	s := sampler{Rand: rand.New(rand.NewPCG(7, 1))}
	for round := range 6 * len(weightSchemes) {
		scheme, activations := schemeOf(t, weightSchemes[round%len(weightSchemes)]), oneOf(s, activationSchemes...)
		sizes := s.sizes(oneOf(s, 10_000, 30_000, 150_000), []int{1, 2, 3, 4, 5, 6, 7, 10, 13, 50}, around(2, 16, 64, 128, 400), around(8, 32, 96, 576, 1100, 4200))
		m, n, k := sizes[0], sizes[1], sizes[2]
		multiple, _ := scheme.Encoding.GGUFBlock()
		if multiple == 0 && (activations == "q8_0" || activations == "q4_1") {
			multiple = 32
		}
		k += -k & max(multiple-1, 0)
		x, weight := s.reals(api.F32, []int{m, k}, 1), withoutFirstRow(s.quantized(scheme, n+1, k))
		if activations != "" {
			x = withoutFirstRow(s.quantized(schemeOf(t, activations), m+1, k))
		}
		if !scheme.Encoding.IsGGUF() && s.IntN(3) == 0 {
			weight = *transposed(s.quantized(scheme, k, n))
		}
		bias, residual := s.maybe(s.reals(api.F32, []int{n}, 1)), s.maybe(s.reals(api.F32, oneOf(s, []int{m, n}, []int{n}), 1))
		plain := decoded(x)
		sums := plainProduct(numbersAs(&plain, x.Shape), numbersAs(transposed(decoded(weight)), []int{k, n}), 1, m, n, k)
		fused, biases, residuals := slices.Clone(sums), numbersOr(&bias, []int{m, n}, 0), numbersOr(&residual, []int{m, n}, 0)
		for i := range fused {
			fused[i] = max(fused[i]+biases[i]+residuals[i], 0)
		}
		for i, backend := range codedBackends {
			check := func(c *api.Call, want []float64) {
				// The terms are within 1, and may all round the same way.
				for j, got := range api.Elements[float32](resultOf(t, backend, c)) {
					if !(math.Abs(float64(got)-want[j]) <= 0x1p-21*float64(k)) {
						t.Fatalf("%v of %q by %v on backend %d: element %d is %v, want %v", c, activations, scheme, i, j, got, want[j])
					}
				}
			}
			check(&api.Call{Op: api.MatMul, In: []api.View{x, *transposed(weight)}}, sums)
			linear := &api.Call{Op: api.Linear, In: []api.View{x, preparedIfPossible(t, backend, weight), bias, residual}}
			linear.Attrs.SetText(api.AttrActivation, api.ActivationRelu)
			check(linear, fused)
		}
	}
}

// filledCodes is a matrix whose codes are all in the given byte, with a scale of 1.
func filledCodes(encoding api.Encoding, fill byte, rows, cols int) api.View {
	q := &api.Quantized{Scheme: quant.Scheme{Encoding: encoding}, Shape: []int{rows, cols}}
	data := slices.Concat(bytes.Repeat([]byte{fill}, rows*cols*encoding.Bits()/8), api.Bytes([]float32{1}))
	return api.View{DType: api.F32, Layout: api.RowMajor(rows, cols), Data: data, Quant: q}
}

// Two such products overflow the 16 bits in which AVX2 adds pairs of bytes.
func TestExtremeCodesSumExactly(t *testing.T) {
	filled := func(code int8, rows int) api.View { return filledCodes(api.Q8F, byte(code), rows, 64) }
	for _, backend := range codedBackends {
		for _, codes := range [][2]int8{{127, -128}, {-128, 127}, {-128, -128}, {127, 127}} {
			for rows := 1; rows <= 7; rows++ {
				want := slices.Repeat([]float32{64 * float32(codes[0]) * float32(codes[1])}, rows*70)
				got := resultOf(t, backend, &api.Call{Op: api.Linear, In: []api.View{filled(codes[0], rows), filled(codes[1], 70)}})
				require.Equal(t, want, api.Elements[float32](got))
			}
		}
	}
}

// AVX2 sums the products of 4-bit weights in 16 bits, which 40 of these overflow.
func TestExtremeSmallCodesSumExactly(t *testing.T) {
	for _, backend := range codedBackends {
		for _, depth := range []int{32, 64, 96, 256} {
			for _, code := range []int8{-128, 127} {
				weight := preparedIfPossible(t, backend, filledCodes(api.Q4F, 0x77, 70, depth))
				got := resultOf(t, backend, &api.Call{Op: api.Linear, In: []api.View{filledCodes(api.Q8F, byte(code), 7, depth), weight}})
				require.Equal(t, slices.Repeat([]float32{float32(depth) * float32(code) * 7}, 7*70), api.Elements[float32](got))
			}
		}
	}
}

func TestCodesDecodeAsInPackageQuant(t *testing.T) {
	s := sampler{Rand: rand.New(rand.NewPCG(7, 2))}
	for _, name := range weightSchemes {
		scheme, n, k := schemeOf(t, name), 3+s.IntN(140), 3+s.IntN(300)
		if scheme.Encoding.IsGGUF() {
			k = 256
		}
		weight := withoutFirstRow(s.quantized(scheme, n+1, k))
		plain := decoded(weight)
		for _, backend := range allBackends {
			require.True(t, slices.Equal(api.Elements[float32](&plain), api.Elements[float32](resultOf(t, backend, &api.Call{Op: api.Dequantize, In: []api.View{weight}}))), name)
			packed := preparedIfPossible(t, backend, weight)
			if form, ok := packed.Prepared.(api.Restorer); ok {
				restored := api.ViewOf(make([]float32, n*k), n, k)
				require.NoError(t, form.Restore(new(api.Call), &restored))
				require.True(t, slices.Equal(api.Elements[float32](&plain), api.Elements[float32](&restored)), name)
			}
			for dim, size := range weight.Shape {
				selected := func(from api.View) []float32 {
					c := &api.Call{Op: api.IndexSelect, In: []api.View{from, api.ViewOf([]int32{int32(size - 1), 0, 2}, 3)}}
					c.Attrs.SetInt(api.AttrDim, dim)
					return api.Elements[float32](resultOf(t, backend, c))
				}
				require.Equal(t, selected(plain), selected(packed), name)
			}
		}
	}
}

func TestKernelsEncodeAsPackageQuant(t *testing.T) {
	s := sampler{Rand: rand.New(rand.NewPCG(7, 3))}
	for round := range 200 {
		scheme := schemeOf(t, oneOf(s, "q8_0", "q8s-row", "q8f-row", "q8s-block32", "q8f", "q8s-block2x32", "q8s-channel1", "q8s-block48"))
		rows, cols := 1+s.IntN(5), oneOf(s, 32, 96, 1+s.IntN(200))
		if scheme.Encoding.IsGGUF() {
			cols = 64
		}
		values, size := make([]float32, rows*cols), oneOf[float32](s, 1, 1, 0.37, 0, 1e-41, 1e-38, 1e-7, 1e5, 2e36)
		for i := range values {
			// Ties, and the numbers beside them.
			tie := float32(s.IntN(254)) - 126.5
			values[i] = size * oneOf(s, tie, math.Nextafter32(tie, 0), 0.49999997, 127, -127)
		}
		if round%10 == 0 {
			values[s.IntN(len(values))] = float32(oneOf(s, math.NaN(), math.Inf(-1)))
		}
		want, refusal := encode(scheme, values, rows, cols)
		for _, backend := range vectorBackends {
			c := &api.Call{Op: api.Quantize, In: []api.View{api.ViewOf(values, rows, cols)}}
			c.Attrs.SetScheme(scheme)
			if refusal == nil {
				require.Equal(t, want.Data, resultOf(t, backend, c).Data, fmt.Sprint(scheme, rows, cols, size))
				continue
			}
			require.NoError(t, c.Plan())
			c.Out[0].Data = want.Data
			require.EqualError(t, backend.Run(c), refusal.Error())
		}
	}
}

func TestQuantizedProductsHaveTheSameBitsOnAnyThreads(t *testing.T) {
	s := sampler{Rand: rand.New(rand.NewPCG(7, 4))}
	weight := s.quantized(quant.GGUFQ40, 300, 576)
	for _, x := range []api.View{s.quantized(quant.Q8Block, 130, 576), s.quantized(quant.Q8Row, 1, 576), s.reals(api.F32, []int{40, 576}, 1)} {
		for _, backend := range vectorBackends {
			on := func(threads int) []byte {
				return resultOf(t, backend, &api.Call{Op: api.Linear, In: []api.View{x, weight}, Threads: threads}).Data
			}
			require.True(t, bytes.Equal(on(1), on(0)))
		}
	}
}
