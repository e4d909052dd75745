package engine

import (
	"math"

	"github.com/kiln/kiln/api"
)

// axisFilter says how one axis is resampled.
type axisFilter struct {
	mode                    string
	from, to                int
	alignCorners, antialias bool
}

// sourceTap is one term of an output.
type sourceTap struct {
	index  int
	weight float64
}

// scale is the distance between outputs, in inputs.
func (f *axisFilter) scale() float64 {
	switch {
	case !f.alignCorners:
		return float64(f.from) / float64(f.to)
	case f.to > 1:
		return float64(f.from-1) / float64(f.to-1)
	}
	return 0
}

// centre is where output i lies among the inputs. Dividing last keeps whole positions exact.
func (f *axisFilter) centre(i int) float64 {
	switch {
	case !f.alignCorners:
		return (float64(i)+0.5)*float64(f.from)/float64(f.to) - 0.5
	case f.antialias && f.mode != api.ModeLanczos3:
		return float64((float64(i)+0.5)*f.scale()) - 0.5 // PyTorch aligns only the scale
	}
	return float64(i) * float64(f.from-1) / float64(max(f.to-1, 1))
}

func (f *axisFilter) isNearest() bool {
	return f.mode == api.ModeNearest || f.mode == api.ModeNearestExact
}

// taps returns the terms of output i, in order of their inputs, in the memory of room.
func (f *axisFilter) taps(room []sourceTap, i int) []sourceTap {
	taps := room[:0]
	if f.isNearest() {
		return append(taps, sourceTap{f.nearest(i), 1})
	}
	radius, curve := f.curve()
	centre, stretch, total := f.centre(i), 1.0, 0.0
	if f.antialias {
		stretch = max(f.scale(), 1)
	}
	dropsOutside := f.antialias || f.mode == api.ModeLanczos3
	for j := int(math.Floor(centre-radius*stretch)) + 1; float64(j) < centre+radius*stretch; j++ {
		index := min(max(j, 0), f.from-1)
		if index != j && dropsOutside {
			continue
		}
		weight := curve(min(math.Abs(float64(j)-centre)/stretch, radius))
		total += weight
		if last := len(taps) - 1; last >= 0 && taps[last].index == index {
			taps[last].weight += weight
		} else {
			taps = append(taps, sourceTap{index, weight})
		}
	}
	for k := range taps {
		taps[k].weight /= total
	}
	return taps
}

// nearest works in f32, as PyTorch does, where exact arithmetic would choose a neighbour.
func (f *axisFilter) nearest(i int) int {
	if f.to == 2*f.from {
		return i / 2
	}
	position := float64(float32(i))
	if f.mode == api.ModeNearestExact {
		position = float64(i) + 0.5
	}
	return min(int(float32(position*float64(float32(f.from)/float32(f.to)))), f.from-1)
}

// curve gives the weight at each distance up to radius.
func (f *axisFilter) curve() (radius float64, weight func(distance float64) float64) {
	switch {
	case f.mode == api.ModeLanczos3:
		return 3, lanczos3
	case f.mode == api.ModeBicubic && f.antialias:
		return 2, func(d float64) float64 { return keysCubic(-0.5, d) }
	case f.mode == api.ModeBicubic:
		return 2, func(d float64) float64 { return keysCubic(-0.75, d) }
	}
	return 1, func(d float64) float64 { return 1 - d }
}

// keysCubic is the cubic convolution kernel whose slope at 1 is a.
func keysCubic(a, d float64) float64 {
	if d < 1 {
		return (1 - d) * (1 + d - (a+2)*d*d)
	}
	return a * (d - 1) * (d - 2) * (d - 2)
}

func lanczos3(d float64) float64 {
	switch d {
	case 0:
		return 1
	case 1, 2, 3:
		return 0
	}
	angle := math.Pi * d
	return 3 * math.Sin(angle) * math.Sin(angle/3) / (angle * angle)
}
