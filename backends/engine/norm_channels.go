package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// The rows of a block that holds the vectors of an [api.AffineKernel].
const (
	centreRow = iota
	scaleRow
	shiftRow
	affineVectors
)

// channelMap is an affine map for each channel of a dense tensor, whose memory
// goes round the channels with a run of elements for each.
type channelMap struct {
	// vectors has affineVectors rows for each sample, and a column for each channel.
	vectors block
	run     int
	// sample is the elements that share vectors.
	sample int
}

// setAffine makes column i compute (x - mean)*scale + shift, even for a mean that its dtype cannot hold.
func setAffine(vectors block, i int, mean, scale, shift float64) {
	vectors.setFloat(centreRow*vectors.row+i, mean)
	vectors.setFloat(scaleRow*vectors.row+i, scale)
	vectors.setFloat(shiftRow*vectors.row+i, shift-(mean-vectors.float(i))*scale)
}

// apply maps n elements, which are those of the tensor from start on.
func (m *channelMap) apply(k *api.Kernels, dst, src unsafe.Pointer, start, n int) {
	dtype, channels := m.vectors.dtype, m.vectors.row
	for done := 0; done < n; {
		sample, at := (start+done)/m.sample, (start+done)%m.sample
		left, channel := min(n-done, m.sample-at), at/m.run%channels
		kernel, length, within, mostRows := k.AffineRows[dtype], m.run, at%m.run, channels-channel
		if m.run == 1 {
			kernel, length, within, mostRows = k.AffineColumns[dtype], channels, channel, left
		}
		rows, cols := 1, min(left, length-within)
		if cols == length {
			rows = min(left/length, mostRows)
		}
		v, skip := m.vectors.from(sample*affineVectors, channel), done*dtype.Size()
		kernel(unsafe.Add(dst, skip), unsafe.Add(src, skip), rows, cols, cols, cols,
			v.data, v.element(scaleRow*channels), v.element(shiftRow*channels))
		done += rows * cols
	}
}

// lengthened returns an equal map whose kernel gets long rows. Short runs become
// channels of their own, and few channels are written out several times over.
func (e *engine) lengthened(m channelMap, buffer *area, samples int) channelMap {
	// Writing vectors out pays if each is then used several times.
	const longRow, leastUses = 256, 8
	channels := m.vectors.row
	round := channels * m.run
	copies := min((longRow-1)/round+1, m.sample/round/leastUses)
	if m.run >= shortRow || copies == 0 || copies*m.run == 1 || round > maxRowLength {
		return m
	}
	long := buffer.matrix(m.vectors.dtype, samples*affineVectors, copies*round)
	for row := range samples * affineVectors {
		to, from := long.from(row, 0).data, m.vectors.from(row, 0).data
		e.copyBlock(block{to, long.dtype, m.run, 1}, block{from, long.dtype, 1, 0}, channels, m.run)
		if copies > 1 {
			rounds := block{to, long.dtype, round, 1}
			e.copyBlock(rounds.from(1, 0), block{to, long.dtype, 0, 1}, copies-1, round)
		}
	}
	return channelMap{long, 1, m.sample}
}

// channelVectors returns the vectors of (x - centre)*weight + bias, where any of the three may be absent.
func (e *engine) channelVectors(c *api.Call, buffer *area, centre, weight, bias *api.View) block {
	channels := c.Out[0].Shape[1]
	vectors := buffer.matrix(c.DType().Compute(), affineVectors, channels)
	neutral := [affineVectors]float64{scaleRow: 1}
	for row, v := range [affineVectors]*api.View{centre, weight, bias} {
		if v != nil && v.Present() {
			e.copyBlock(vectors.from(row, 0), matrixOf(v), 1, channels)
		} else {
			e.fillFloats(vectors.from(row, 0), channels, neutral[row])
		}
	}
	return vectors
}

// channelRun is the number of elements in a row in memory that belong to one channel.
func channelRun(dense *api.View) int {
	if dense.Shape[1] == 1 {
		return dense.Len() / dense.Shape[0]
	}
	return dense.Strides[1]
}

func init() {
	drivers[api.BatchNorm], drivers[api.GroupNorm] = (*engine).batchNorm, (*engine).groupNorm
}

func (e *engine) batchNorm(c *api.Call) error {
	x, mean, variance, weight, bias, out := &c.In[0], &c.In[1], &c.In[2], &c.In[3], &c.In[4], &c.Out[0]
	src, err := e.laidOutAsResult(c, x)
	if err != nil {
		return err
	}
	w := newWorkspace()
	defer w.release()
	k, dtype, channels := &e.kernels, out.DType.Compute(), out.Shape[1]
	vectors, spread := e.channelVectors(c, &w.left, mean, weight, bias), w.sums.matrix(dtype, 1, channels)
	scale := vectors.from(scaleRow, 0).data
	e.copyBlock(spread, matrixOf(variance), 1, channels)
	k.Map[api.Add][dtype](spread.data, spread.data, w.vector.float(dtype, c.Attrs.Float(api.AttrEps)), nil, channels, api.RepeatB)
	k.Map[api.Sqrt][dtype](spread.data, spread.data, nil, nil, channels, 0)
	k.Map[api.Div][dtype](scale, scale, spread.data, nil, channels, 0)
	j := normJob{engine: e, length: 1, channels: e.lengthened(channelMap{vectors, channelRun(out), out.Len()}, &w.right, 1)}
	return j.launch(c, src)
}

func (e *engine) groupNorm(c *api.Call) error {
	x, weight, bias, out := &c.In[0], &c.In[1], &c.In[2], &c.Out[0]
	src, err := e.laidOutAsResult(c, x)
	if err != nil {
		return err
	}
	w := newWorkspace()
	defer w.release()
	dtype, groups, eps := out.DType.Compute(), c.Attrs.Int(api.AttrGroups), c.Attrs.Float(api.AttrEps)
	samples, channels, run := out.Shape[0], out.Shape[1], channelRun(out)
	sample := out.Len() / samples
	length, learned := sample/groups, e.channelVectors(c, &w.left, nil, weight, bias)

	// The row kernel makes more passes than measuring does, so it gets only groups that stay in the nearest cache.
	var measured []moments
	switch groupsAreRows := channels*run == sample || groups == 1; {
	case groupsAreRows && length <= 2*rowTileElements:
		j := normJob{engine: e, length: length, kernel: e.kernels.LayerNorm[dtype], eps: w.vector.float(dtype, eps)}
		if weight.Present() || bias.Present() {
			j.channels = e.lengthened(channelMap{learned, run, out.Len()}, &w.right, 1)
		}
		return j.launch(c, src)
	case groupsAreRows:
		measured, err = e.rowMoments(c, &w.scores, block{src, out.DType, length, 1}, samples*groups, length)
	default:
		measured, err = e.columnMoments(c, &w.scores, block{src, out.DType, channels, 1}, samples, sample/channels, channels, groups)
	}
	if err != nil {
		return err
	}
	vectors, width := w.sums.matrix(dtype, samples*affineVectors, channels), channels/groups
	for i, m := range measured {
		own, first, scale := vectors.from(i/groups*affineVectors, 0), i%groups*width, m.scale(eps)
		for channel := first; channel < first+width; channel++ {
			setAffine(own, channel, m.mean, scale*learned.float(scaleRow*channels+channel), learned.float(shiftRow*channels+channel))
		}
	}
	j := normJob{engine: e, length: 1, channels: e.lengthened(channelMap{vectors, run, sample}, &w.right, samples)}
	return j.launch(c, src)
}
