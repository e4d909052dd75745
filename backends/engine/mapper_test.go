package engine_test

import (
	"bytes"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// Each layout here has a kernel of its own, and each length is at or past some register's.
func TestCopiesOfNarrowAndSteppedLayouts(t *testing.T) {
	forSamples(t, 600, func(t *testing.T, s sampler) {
		long, short := oneOf(s, 3, 8, 16, 33, 64, 150), oneOf(s, 2, 3, 4, 5, 17)
		l := oneOf(s,
			api.Layout{Shape: []int{long, short}, Strides: []int{1, long + 1}},
			api.Layout{Shape: []int{short, long}, Strides: []int{1, short}},
			api.Layout{Shape: []int{short, long}, Strides: []int{-1, short}, Offset: short - 1},
			api.Layout{Shape: []int{long, short}, Strides: []int{s.IntN(2) + 1, 0}},
			api.Layout{Shape: []int{2, long}, Strides: []int{long*short + 1, short}},
			api.Layout{Shape: []int{short, long}, Strides: []int{long, -1}, Offset: long - 1},
		)
		_, end := l.Span()
		in := api.View{DType: s.dtype(api.Unsigned), Layout: l}
		in.Data = make([]byte, end*in.DType.Size())
		for i := range end {
			setNumber(&in, i, float64(s.IntN(128)))
		}
		c := &api.Call{Op: api.Contiguous, In: []api.View{in}}
		planCall(t, c)
		for _, backend := range vectorBackends {
			requireResultOn(t, backend, c, numbersAs(&in, l.Shape))
		}
	})
}

func TestResultsBeyondTheLastCache(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 64 MB")
	}
	// Rows of an odd length start anywhere in a cache line.
	const rows, cols = 8193, 8195
	ramp := make([]byte, rows+3*cols)
	for i := range ramp {
		ramp[i] = byte(i % 251)
	}
	result := make([]byte, rows*cols)
	for _, step := range []int{1, 3} {
		lines := make([][]byte, step)
		for i, x := range ramp {
			lines[i%step] = append(lines[i%step], x)
		}
		in := api.View{DType: api.U8, Layout: api.Layout{Shape: []int{rows, cols}, Strides: []int{1, step}}, Data: ramp}
		for _, backend := range vectorBackends {
			c := &api.Call{Op: api.Contiguous, In: []api.View{in}}
			require.NoError(t, c.Plan())
			clear(result)
			c.Out[0].Data = result
			require.NoError(t, backend.Run(c))
			for r := range rows {
				if !bytes.Equal(result[r*cols:][:cols], lines[r%step][r/step:][:cols]) {
					t.Fatalf("%s, step %d: row %d differs", backend.Info().Name, step, r)
				}
			}
		}
	}
}
