package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// directConv is a convolution as a product whose left operand, with a row for
// each output pixel, is never built. A pixel's row is a few runs of contiguous
// elements of the input, or of a patch, and strip kernels read them there.
type directConv struct {
	regions
	// panels cuts the output channels.
	panels partition
	// patch is unused if inPlace.
	patch   patch
	inPlace bool
	// outputStep is the distance between the windows of neighbouring outputs.
	outputStep point
	// runs holds the start of each run within a window.
	runs []int
	// A block of the depth is a part of the runs, and a piece of each.
	runBlocks, pieces partition
}

// regions cuts the planes of an output into tiles.
type regions struct {
	samples, depth int
	rows, cols     partition
}

func (g *regions) count() int { return g.samples * g.depth * g.rows.parts * g.cols.parts }

func (g *regions) largest() point { return point{1, g.rows.largest(), g.cols.largest()} }

func (g *regions) region(i int) (r region) {
	r.first[widthAxis], r.cols = g.cols.part(i % g.cols.parts)
	i /= g.cols.parts
	r.first[heightAxis], r.rows = g.rows.part(i % g.rows.parts)
	i /= g.rows.parts
	r.sample, r.first[depthAxis] = i/g.depth, i%g.depth
	return r
}

// cutRegions makes tiles of at most about the given pixels, and at least the wanted
// number of them where they can stay a few strips large.
func cutRegions(window *api.Window, samples, pixels, wanted int) regions {
	const fewestPixels = 24
	height, width := window[heightAxis].Out, window[widthAxis].Out
	g := regions{samples: samples, depth: window[depthAxis].Out}
	planes := g.samples * g.depth
	pixels = max(min(pixels, (height*width-1)/((wanted-1)/planes+1)+1), fewestPixels)
	// A tile of a few rows shares what their windows have in common.
	g.cols = partsOfAtMost(width, max(pixels/min(height, window[heightAxis].Kernel), min(pixels, 128)))
	g.rows = partsOfAtMost(height, (pixels-1)/g.cols.largest()+1)
	// An even number of tiles shares out better.
	if count := g.count(); count > 1 && count%2 == 1 {
		if g.rows.parts < height {
			g.rows.parts++
		} else if g.cols.parts < width {
			g.cols.parts++
		}
	}
	return g
}

// cutPanels cuts the output channels of each of some tiles into parts of at most
// the given panels, and further until threads can share them evenly.
func (v *convolution) cutPanels(tiles, limit int) partition {
	panels, threads := partsOfAtMost(v.filters.panelCount(), max(limit, 1)), v.threads()
	enough := int(min(v.work()/taskWork, float64(threads*tasksPerThread)))
	for panels.parts < panels.size && tiles*panels.parts < enough && tiles*panels.parts%threads != 0 {
		panels.parts++
	}
	return panels
}

// cutPanelsFinely is for tiles whose inputs a workspace keeps. More parts then cost
// little, and let a quick thread take over from a slow one.
func (v *convolution) cutPanelsFinely(tiles, limit int) partition {
	panels := partsOfAtMost(v.filters.panelCount(), max(limit, 1))
	if threads := v.threads(); threads > 1 {
		enough := int(min(v.work()/(8*taskWork), float64(threads*tasksPerThread)))
		panels.parts = min(max(panels.parts, enough/tiles), panels.size)
	}
	return v.cutPanels(tiles, panels.largest())
}

// channelsOf returns the output channels of one part of the panels.
func (v *convolution) channelsOf(panels partition, part int) (first, count int) {
	first, count = panels.part(part)
	first *= v.filters.width()
	return first, min(count*v.filters.width(), v.filters.outputs-first)
}

func (v *convolution) runDirect() error {
	// wantedTiles is enough to keep many threads busy.
	const wantedTiles, fewestPixels = 16, 96
	d, f, size := &v.direct, &v.filters, v.dtype.Size()
	channels, wanted := f.inputs*v.groups, int(min(v.work()/(8*taskWork), wantedTiles))
	if f.bytes() > blockBytes() {
		// Each tile fetches large filters again, so threads had better share out those.
		wanted = min(wanted, v.threads()*tasksPerThread/2) / f.panelCount()
	}
	pixelBytes := float64(channels*size) * float64(v.window[depthAxis].Kernel)
	for _, a := range v.window[heightAxis:] {
		pixelBytes *= float64(min(a.Stride, a.Kernel))
	}
	d.regions = cutRegions(&v.window, v.samples, min(max(int(float64(blockBytes())/pixelBytes), fewestPixels), maxTileRows), max(wanted, 1))
	v.planRuns(channels)
	depth := d.runBlocks.largest() * d.pieces.largest()
	cols := min(blockBytes()/2/(depth*size), maxTileCols)
	if !v.holds(&v.out, f.outputs) {
		cols = min(cols, narrowCols)
	}
	d.panels = v.cutPanelsFinely(d.count(), cols/f.width())
	return v.parallel(d.count()*d.panels.parts, v.work(), (*convolution).runDirectTiles)
}

// planRuns decides where windows are read, and cuts them into runs and blocks.
func (v *convolution) planRuns(channels int) {
	d, f := &v.direct, &v.filters
	tapStep := v.planWindows(channels)
	runs, length := joinTaps(f.kernel, tapStep, f.inputs)
	d.runs = appendOffsets(d.runs[:0], runs, tapStep)
	d.pieces = partsOfAtMost(length, maxDepth)
	d.runBlocks = partsOfAtMost(len(d.runs), max(maxDepth/length, 1))
}

// joinTaps returns a window as a box of contiguous runs, and their length.
func joinTaps(kernel, tapStep point, channels int) (runs point, length int) {
	runs, length = kernel, channels
	for i := widthAxis; i >= 0 && (runs[i] == 1 || tapStep[i] == length); i-- {
		length, runs[i] = length*runs[i], 1
	}
	return runs, length
}

// planWindows reads the input in place if it can, and returns the distances between taps.
func (v *convolution) planWindows(channels int) (tapStep point) {
	d := &v.direct
	d.inPlace = v.holds(&v.x, channels)
	for i := range v.window {
		a := &v.window[i]
		d.inPlace = d.inPlace && !a.ReadsPadding()
		d.outputStep[i], tapStep[i] = a.Stride*v.x.step[i], a.Dilation*v.x.step[i]
	}
	if !d.inPlace {
		d.patch = newPatch(&v.window, d.largest(), channels, v.dtype, false)
		d.outputStep, tapStep = d.patch.steps()
	}
	return tapStep
}

// appendOffsets lists the elements of a box with the given strides, in row-major order.
func appendOffsets(dst []int, size, step point) []int {
	for z := range size[depthAxis] {
		for y := range size[heightAxis] {
			for x := range size[widthAxis] {
				dst = append(dst, z*step[depthAxis]+y*step[heightAxis]+x*step[widthAxis])
			}
		}
	}
	return dst
}

// windows returns the first element of each window of a region, for some channels.
func (v *convolution) windows(w *workspace, r *region, channel, channels int) plane {
	d := &v.direct
	var data unsafe.Pointer
	if d.inPlace {
		var corner point
		for i := range corner {
			corner[i] = r.first[i]*v.window[i].Stride - v.window[i].Padding
		}
		data = v.x.plane(r.sample, corner, channel).data
	} else {
		data = v.engine.fillPatch(w, &d.patch, &v.x, r, channel, channels).data
	}
	return plane{data, v.dtype, d.outputStep[heightAxis], d.outputStep[widthAxis], 1}
}

// keptWindows is windows for all channels. It fills a patch only if w lacks it.
func (v *convolution) keptWindows(w *workspace, r *region, index int) plane {
	d, channels := &v.direct, v.filters.inputs*v.groups
	if d.inPlace {
		return v.windows(w, r, 0, channels)
	}
	filled := d.patch.in(&w.kept)
	if !w.keeps(keptInputs{v.serial, index, false}) {
		v.engine.copyToPatch(w, &filled, &d.patch, &v.x, r, 0, channels)
	}
	return plane{filled.data, v.dtype, d.outputStep[heightAxis], d.outputStep[widthAxis], 1}
}

func (v *convolution) runDirectTiles(w *workspace, first, count int) {
	d, f := &v.direct, &v.filters
	perGroup := f.outputs / v.groups
	for i := first; i < first+count; i++ {
		r := d.region(i / d.panels.parts)
		windows := v.keptWindows(w, &r, i/d.panels.parts)
		start, channels := v.channelsOf(d.panels, i%d.panels.parts)
		t := v.openTile(w, &r, start, channels)
		for done := 0; done < channels; {
			output := start + done
			cols := min(channels-done, perGroup-output%perGroup)
			if within := output % f.width(); within != 0 {
				cols = min(cols, f.width()-within)
			}
			v.multiplyWindows(w, t.narrowed(done, cols), windows.from(0, 0, output/perGroup*f.inputs), output)
			done += cols
		}
		v.closeTile(w, &t)
	}
}

// narrowed returns some of t's channels.
func (t outputTile) narrowed(first, channels int) outputTile {
	t.sums, t.add, t.bias, t.channels = t.sums.shifted(first), t.add.shifted(first), t.bias.shifted(first), channels
	return t
}
