package engine_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/kiln/kiln/api"
)

// plainGrid spells out the weights of grid_sample along one axis.
type plainGrid struct {
	mode, padding string
	aligned       bool
}

func (g plainGrid) pad(position, size float64) float64 {
	if g.padding == api.OutsideZeros {
		return position
	}
	low, high := -0.5, size-0.5
	if g.aligned {
		low, high = 0, size-1
	}
	for g.padding == api.OutsideReflection && low < high && (position < low || position > high) {
		position = 2*min(max(position, low), high) - position
	}
	return min(max(position, 0), size-1)
}

func (g plainGrid) terms(coordinate float64, pixels int) (inputs []int, weights []float64) {
	size := float64(pixels)
	position := ((coordinate+1)*size - 1) / 2
	if g.aligned {
		position = (coordinate + 1) / 2 * (size - 1)
	}
	if g.mode != api.ModeBicubic {
		position = g.pad(position, size)
	}
	if g.mode == api.ModeNearest {
		position = math.RoundToEven(position)
	}
	for j := math.Floor(position) - 1; j < position+2; j++ {
		weight := max(1-math.Abs(j-position), 0)
		if g.mode == api.ModeBicubic {
			weight = cubicWeight(-0.75, j-position)
		}
		if pixel := g.pad(j, size); weight != 0 && pixel >= 0 && pixel < size {
			inputs, weights = append(inputs, int(pixel)), append(weights, weight)
		}
	}
	return inputs, weights
}

func TestGridSampleAgreesWithPlainLoops(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	forSamples(t, 300, func(t *testing.T, s sampler) {
		lengths, d := []int{1, 2, 3, 8, 17, 43, 129}, s.dtype(api.Floats)
		shape := s.sizes(oneOf(s, 500, 5000, 20_000), []int{1, 2}, []int{1, 2, 3, 9, 16, 65}, lengths, lengths)
		batch, channels, height, width := shape[0], shape[1], shape[2], shape[3]
		size := s.sizes(oneOf(s, 500, 5000, 20_000)/channels, lengths, lengths)
		grid, reach := s.reals(d, []int{batch, size[0], size[1], 2}, 1), oneOf(s, 64, 80, 250)
		for i := range len(grid.Data) / d.Size() {
			setNumber(&grid, i, float64(s.IntN(2*reach+1)-reach)/64) // so that positions are exact, and some tie
		}
		g := plainGrid{oneOf(s, api.GridModes[:]...), oneOf(s, api.GridPaddings[:]...), s.IntN(2) == 0}
		c := &api.Call{Op: api.GridSample, In: []api.View{s.pixels(d, shape), grid}, Threads: 4}
		c.Attrs.SetText(api.AttrMode, g.mode)
		c.Attrs.SetText(api.AttrPaddingMode, g.padding)
		c.Attrs.SetBool(api.AttrAlignCorners, g.aligned)

		want, points := make([]float64, planCall(t, c).Len()), size[0]*size[1]
		image, coordinates := numbersAs(&c.In[0], shape), numbersAs(&grid, grid.Shape)
		for p := range batch * points {
			cols, across := g.terms(coordinates[2*p], width)
			rows, down := g.terms(coordinates[2*p+1], height)
			for channel := range channels {
				plane := p/points*channels + channel
				for j, row := range rows {
					for i, col := range cols {
						want[plane*points+p%points] += down[j] * across[i] * image[(plane*height+row)*width+col]
					}
				}
			}
		}
		backend := oneOf(s, allBackends...)
		requireClose(t, backend, c, want, 8)
		requireSameBitsAlone(t, backend, c)
	})
}
