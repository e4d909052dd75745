package engine_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// plainResampler spells out the weights of interpolate, one output at a time.
type plainResampler struct {
	mode               string
	aligned, antialias bool
}

func cubicWeight(a, distance float64) float64 {
	switch d := math.Abs(distance); {
	case d <= 1:
		return ((a+2)*d-(a+3))*d*d + 1
	case d < 2:
		return a * (((d-5)*d+8)*d - 4)
	}
	return 0
}

func (r plainResampler) weight(d float64) float64 {
	sinc := func(x float64) float64 { return math.Sin(math.Pi*x) / (math.Pi * x) }
	switch {
	case d == 0:
		return 1
	case r.mode == api.ModeLanczos3 && math.Abs(d) < 3:
		return sinc(d) * sinc(d/3)
	case r.mode == api.ModeBicubic && r.antialias:
		return cubicWeight(-0.5, d)
	case r.mode == api.ModeBicubic:
		return cubicWeight(-0.75, d)
	}
	return max(1-math.Abs(d), 0)
}

// terms lists the inputs of output i, and their weights.
func (r plainResampler) terms(from, to, i int) (inputs []int, weights []float64) {
	if strings.HasPrefix(r.mode, api.ModeNearest) {
		position := float32(i)
		if r.mode == api.ModeNearestExact {
			position += 0.5
		}
		return []int{min(int(position*(float32(from)/float32(to))), from-1)}, []float64{1}
	}
	scale, stretch, total := float64(from)/float64(to), 1.0, 0.0
	if r.aligned {
		scale = float64((from-1)*min(to-1, 1)) / float64(max(to-1, 1))
	}
	centre := (float64(i)+0.5)*scale - 0.5
	if r.aligned && (!r.antialias || r.mode == api.ModeLanczos3) {
		centre = float64(i) * scale
	}
	if r.antialias {
		stretch = max(scale, 1)
	}
	for j := int(centre - 3*stretch - 1); j <= int(centre+3*stretch+1); j++ {
		if j >= 0 && j < from || !r.antialias && r.mode != api.ModeLanczos3 {
			weight := r.weight((float64(j) - centre) / stretch)
			inputs, weights, total = append(inputs, min(max(j, 0), from-1)), append(weights, weight), total+weight
		}
	}
	for k := range weights {
		weights[k] /= total
	}
	return inputs, weights
}

// apply takes row-major values from the shape of x to that of y, or their gradient back.
func (r plainResampler) apply(values []float64, x, y []int, backward bool) []float64 {
	shape, target := slices.Clone(x), y
	if backward {
		shape, target = slices.Clone(y), x
	}
	for axis := 2; axis < len(shape); axis++ {
		inner, before, after := (&api.Layout{Shape: shape[axis+1:]}).Len(), shape[axis], target[axis]
		next := make([]float64, len(values)/before*after)
		for i := range y[axis] {
			inputs, weights := r.terms(x[axis], y[axis], i)
			for k, src := range inputs {
				dst := i
				if backward {
					src, dst = dst, src
				}
				for line := range len(values) / before {
					outer, c := line/inner, line%inner
					next[(outer*after+dst)*inner+c] += weights[k] * values[(outer*before+src)*inner+c]
				}
			}
		}
		values, shape[axis] = next, after
	}
	return values
}

// pixels is reals that is often dense, with its channels first or last.
func (s sampler) pixels(d api.DType, shape []int) api.View {
	if s.IntN(3) == 0 {
		return s.reals(d, shape, 1)
	}
	v := api.View{DType: d, Layout: api.RowMajor(shape...)}
	if s.IntN(2) == 0 {
		v.SetDense(append(slices.Delete([]int{0, 1, 2, 3, 4}[:len(shape)], 1, 2), 1))
	}
	v.Data = guardedBytes(v.Len() * d.Size())
	for i := range v.Len() {
		setNumber(&v, i, 2*s.Float64()-1)
	}
	return v
}

// requireSameBitsAlone runs c, which has run on many threads, again on one.
func requireSameBitsAlone(t *testing.T, backend api.Backend, c *api.Call) {
	t.Helper()
	shared := c.Out[0].Data
	c.Threads = 1
	alone := planCall(t, c).Data
	require.NoError(t, backend.Run(c))
	require.True(t, bytes.Equal(shared, alone), "%v", c)
}

func TestInterpolateAgreesWithPlainLoops(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	forSamples(t, 400, func(t *testing.T, s sampler) {
		axes, lengths := oneOf(s, 1, 2, 2, 2, 3), []int{1, 2, 3, 7, 16, 17, 33, 70, 300, 2100}
		choices := append([][]int{{1, 2}, {1, 2, 3, 5, 16, 35}}, slices.Repeat([][]int{lengths}, axes)...)
		room := oneOf(s, 300, 3000, 3000, 3000, 50_000)
		x := s.sizes(room, choices...)
		y := append(x[:2:2], s.sizes(room/x[0]/x[1], choices[2:]...)...)
		terms := 1.0
		for axis := 2; axis < len(x); axis++ {
			y[axis] = min(y[axis], oneOf(s, y[axis], y[axis], y[axis], x[axis], 2*x[axis], 3*x[axis]))
			terms *= max(float64(y[axis])/float64(x[axis]), 1)
		}
		linear := []string{api.ModeLinear, api.ModeBilinear, api.ModeTrilinear}[axes-1]
		r := plainResampler{mode: oneOf(s, api.ModeNearest, api.ModeNearestExact, linear, linear, api.ModeBicubic, api.ModeLanczos3)}
		d, backward, slack := s.dtype(api.Floats), s.IntN(3) == 0, 0.0
		if !strings.HasPrefix(r.mode, api.ModeNearest) {
			r.aligned, r.antialias, slack = s.IntN(2) == 0, s.IntN(2) == 0, 16
			if d == api.F64 {
				slack += 4 * float64(slices.Max(x)) // the plain loops round positions too
			}
		}
		c := &api.Call{Op: api.Interpolate, In: []api.View{s.pixels(d, x)}, Threads: 4}
		if backward {
			c.Op, c.In, slack = api.InterpolateBackward, []api.View{s.pixels(d, y), c.In[0]}, max(slack, 4)*terms
		}
		c.Attrs.SetInts(api.AttrSize, y[2:])
		c.Attrs.SetText(api.AttrMode, r.mode)
		c.Attrs.SetBool(api.AttrAlignCorners, r.aligned)
		c.Attrs.SetBool(api.AttrAntialias, r.antialias)
		planCall(t, c)
		backend := oneOf(s, allBackends...)
		requireClose(t, backend, c, r.apply(numbersAs(&c.In[0], c.In[0].Shape), x, y, backward), slack)
		requireSameBitsAlone(t, backend, c)
	})
}

func TestInterpolateSpreadsNaNToItsNeighboursOnly(t *testing.T) {
	const from, to, spoilt = 40, 80, 21
	for _, backend := range allBackends {
		x, want := make([]float32, from), make([]float64, to)
		x[spoilt] = float32(math.NaN())
		for i := range 4 {
			want[2*spoilt-1+i] = math.NaN()
		}
		c := &api.Call{Op: api.Interpolate, In: []api.View{{DType: api.F32, Layout: api.RowMajor(1, 1, from), Data: api.Bytes(x)}}}
		c.Attrs.SetInts(api.AttrSize, []int{to})
		c.Attrs.SetText(api.AttrMode, api.ModeLinear)
		planCall(t, c)
		requireClose(t, backend, c, want, 0)
	}
}

func TestInterpolateFillsAResultLargerThanTheCaches(t *testing.T) {
	const height, width = 2049, 2051
	x := make([]float32, height*width)
	for i := range x {
		x[i] = float32(i)
	}
	c := &api.Call{Op: api.Interpolate, In: []api.View{{DType: api.F32, Layout: api.RowMajor(1, 1, height, width), Data: api.Bytes(x)}}}
	c.Attrs.SetInts(api.AttrSize, []int{2 * height, 2 * width})
	require.NoError(t, c.Plan())
	got := make([]float32, 4*len(x))
	c.Out[0].Data = api.Bytes(got)
	require.NoError(t, allBackends[len(allBackends)-1].Run(c))
	for i, value := range got {
		if want := x[i/(4*width)*width+i%(2*width)/2]; value != want {
			t.Fatalf("element %d is %v, want %v", i, value, want)
		}
	}
}
