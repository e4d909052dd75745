package main

import (
	"math/rand/v2"

	"github.com/kiln/kiln/tensor"
)

const (
	// side is the height and width of a picture.
	side = 16
	// radius is the distance from a figure's centre to its edge.
	radius = 3
	// noise is the standard deviation of what is added to each pixel. A figure's own are 1.
	noise = 0.3
)

// figures say whether a pixel, at the given distances from the centre, is drawn. A figure's index is its label.
var figures = [...]func(y, x int) bool{
	func(y, x int) bool { return y == 0 || x == 0 },    // a plus
	func(y, x int) bool { return y == x },              // a cross
	func(y, x int) bool { return max(y, x) == radius }, // a square
	func(y, x int) bool { return y+x == radius },       // a diamond
}

// drawPictures returns noisy pictures of one figure each, anywhere in the frame, and their labels.
func drawPictures(s *tensor.Scope, random *rand.Rand, count int) (pictures, labels *tensor.Tensor) {
	pixels, kinds := make([]float32, 0, count*side*side), make([]int64, count)
	for i := range kinds {
		kinds[i] = random.Int64N(int64(len(figures)))
		row, col := radius+random.IntN(side-2*radius), radius+random.IntN(side-2*radius)
		for at := range side * side {
			y, x := max(at/side-row, row-at/side), max(at%side-col, col-at%side)
			pixel := noise * random.NormFloat64()
			if max(y, x) <= radius && figures[kinds[i]](y, x) {
				pixel++
			}
			pixels = append(pixels, float32(pixel))
		}
	}
	return tensor.FromSliceIn(s, pixels, count, 1, side, side), tensor.FromSliceIn(s, kinds, count)
}
