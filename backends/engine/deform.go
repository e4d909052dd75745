package engine

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.DeformConv2D] = (*engine).deformConv }

// deformPoints is the most positions that are sampled at a time.
const deformPoints = 96

// deformation is the operands of a deformable convolution. One tap of some channels is
// sampled for a tile of positions, and meets the weight while it is in the cache.
type deformation struct {
	*engine
	call         *api.Call
	dtype        api.DType
	window       api.Window
	offset, mask image
	// x has a row of channels for each pixel of each sample. A last pixel of zeros stands for all that are outside.
	x      *api.View
	pixels int
	tiles  regions
	// A group has inputs and outputs channels. A field is the channels that share their offsets.
	inputs, outputs, field int
	// slabs cuts each run of channels that lies in one group and one field.
	slabs partition
}

// newDeformation takes the operation's inputs, and the shape of its result, which is not empty.
func (p *passes) newDeformation(in []api.View, shape []int, slab int) *deformation {
	x, offset, weight, mask := &in[0], &in[1], &in[2], &in[3]
	d := &deformation{
		engine: p.engine, call: p.call, dtype: x.DType.Compute(), offset: imageOf(offset, 4), mask: imageOf(mask, 4),
		window: api.WindowOf(&p.call.Attrs, x.Shape[2:], weight.Shape[2:], shape[2:]), pixels: x.Shape[2] * x.Shape[3],
		tiles: cutPlane(shape[0], shape[2], shape[3], deformPoints), inputs: weight.Shape[1],
	}
	channels := x.Shape[1]
	d.outputs, d.field = shape[1]/(channels/d.inputs), channels/(offset.Shape[1]/2/d.window.Taps())
	d.slabs = partsOfAtMost(greatestCommonDivisor(d.inputs, d.field), slab)
	if d.x = p.checkedTemporary(api.RowMajor(shape[0], d.pixels+1, channels)); p.err == nil {
		outside := relaid(d.x, []int{shape[0], 1, channels}, d.x.Strides)
		outside.Offset = d.pixels * channels
		p.fillChannels(outside, nil)
		p.convert(asImage(d.x, x.Shape), x)
	}
	return d
}

// asImage returns the pixels of a tensor that is laid out as deformation.x is.
func asImage(v *api.View, shape []int) *api.View {
	return relaid(v, shape, []int{v.Strides[0], 1, shape[3] * shape[1], shape[1]})
}

// slab returns the channels of slab i, counting through all runs.
func (d *deformation) slab(i int) (channel, channels int) {
	channel, channels = d.slabs.part(i % d.slabs.parts)
	return i/d.slabs.parts*d.slabs.size + channel, channels
}

// slabsIn counts the slabs in the channels of a group, a field or the image.
func (d *deformation) slabsIn(channels int) int { return channels / d.slabs.size * d.slabs.parts }

// samplePlaces is where one tap falls for each position of a tile.
type samplePlaces struct {
	count int
	// down and across are the offsets, and then the fractions of a pixel.
	down, across, mask [deformPoints]float64
	// Each position has four corners, from starts[position] on. weights holds shares in the dtype of the arithmetic.
	starts          [deformPoints + 1]int64
	index           [4 * deformPoints]int64
	shares, weights [4 * deformPoints]float64
}

// wide returns an array as a matrix with the given columns.
func wide(array []float64, cols int) block { return block{unsafe.Pointer(&array[0]), api.F64, cols, 1} }

// locate finds the corners, in w.aside, for a tap and the field that a channel is in.
func (d *deformation) locate(w *workspace, r *region, tap, channel int) *samplePlaces {
	s := (*samplePlaces)(w.aside.matrix(api.U8, 1, int(unsafe.Sizeof(samplePlaces{}))).data)
	height, width, entry := &d.window[heightAxis], &d.window[widthAxis], channel/d.field*d.window.Taps()+tap
	s.count = r.rows * r.cols
	d.copyBlock(wide(s.down[:], r.cols), d.offset.plane(r.sample, r.first, 2*entry).grid(), r.rows, r.cols)
	d.copyBlock(wide(s.across[:], r.cols), d.offset.plane(r.sample, r.first, 2*entry+1).grid(), r.rows, r.cols)
	mask := block{data: unsafe.Pointer(&unitFactor), dtype: api.F32}
	if d.mask.data != nil {
		mask = d.mask.plane(r.sample, r.first, entry).grid()
	}
	d.copyBlock(wide(s.mask[:], r.cols), mask, r.rows, r.cols)
	top := r.first[heightAxis]*height.Stride + tap/width.Kernel*height.Dilation - height.Padding
	left := r.first[widthAxis]*width.Stride + tap%width.Kernel*width.Dilation - width.Padding
	pixel := func(y, x int) int64 {
		if uint(y) >= uint(height.In) || uint(x) >= uint(width.In) {
			return int64(d.pixels)
		}
		return int64(y*width.In + x)
	}
	for row, i := 0, 0; row < r.rows; row++ {
		for col := 0; col < r.cols; col, i = col+1, i+1 {
			y, down := displace(top+row*height.Stride, s.down[i], height.In)
			x, across := displace(left+col*width.Stride, s.across[i], width.In)
			upper, lower, index, shares := (1-down)*s.mask[i], down*s.mask[i], s.index[4*i:][:4], s.shares[4*i:][:4]
			s.down[i], s.across[i], s.starts[i] = down, across, int64(4*i)
			index[0], index[1], index[2], index[3] = pixel(y, x), pixel(y, x+1), pixel(y+1, x), pixel(y+1, x+1)
			shares[0], shares[1], shares[2], shares[3] = upper*(1-across), upper*across, lower*(1-across), lower*across
		}
	}
	s.starts[s.count] = int64(4 * s.count)
	d.kernels.Cast[api.F64][d.dtype](unsafe.Pointer(&s.weights), unsafe.Pointer(&s.shares), nil, nil, 4*s.count, 0)
	return s
}

// displace returns the pixel at or before from+offset, and the fraction that is left.
// Far from the image that pixel is just some one outside it.
func displace(from int, offset float64, size int) (pixel int, fraction float64) {
	whole := math.Floor(offset)
	if at := float64(from) + whole; at >= -1 && at < float64(size) {
		return int(at), offset - whole
	}
	if math.IsNaN(offset) {
		return size, offset
	}
	return size, 0
}

// pixelsOf returns one sample of a tensor that is laid out as d.x is, from a channel on.
func pixelsOf(v *api.View, sample, channel int) block {
	return block{v.Pointer(), v.DType, v.Strides[1], 1}.shifted(sample*v.Strides[0] + channel)
}

// sample returns, in w.left, a row of some channels for each place.
func (d *deformation) sample(w *workspace, s *samplePlaces, sample, channel, channels int) block {
	rows, x := w.left.matrix(d.dtype, s.count, channels), pixelsOf(d.x, sample, channel)
	d.kernels.BlendRows[d.dtype](rows.data, x.data, s.count, channels, channels, x.row,
		unsafe.Pointer(&s.starts), unsafe.Pointer(&s.index), unsafe.Pointer(&s.weights), 0)
	return rows
}

func (e *engine) deformConv(c *api.Call) error {
	p, out := passes{engine: e, call: c}, &c.Out[0]
	d := p.newDeformation(c.In, out.Shape, narrowCols/2)
	weight := p.inOrder(&c.In[2], 2, 3, 1, 0)
	if p.err != nil {
		return p.release()
	}
	filters, bias, dst := block{weight.Pointer(), d.dtype, out.Shape[1], 1}, matrixOf(&c.In[4]), imageOf(out, 4)
	groups, taps, slabs, outputs := out.Shape[1]/d.outputs, d.window.Taps(), d.slabsIn(d.inputs), partsOfAtMost(d.outputs, narrowCols)
	cost := int(min(float64(weight.Len()/groups)*float64(d.tiles.rows.largest()*d.tiles.cols.largest()), taskWork))
	p.err = inShares(c, d.tiles.count()*groups*outputs.parts, cost, taskWork, func(w *workspace, i int) {
		r, group := d.tiles.region(i/outputs.parts/groups), i/outputs.parts%groups
		output, cols := outputs.part(i % outputs.parts)
		output += group * d.outputs
		sums, add := w.sums.plane(d.dtype, r.rows, r.cols, cols), block{}
		if bias.data != nil {
			add = e.plain(&w.vector, bias.from(0, output), d.dtype, 1, cols)
			add.row = 0
		}
		for tap := 0; tap < taps && c.Err() == nil; tap++ {
			var places *samplePlaces
			for slab := range slabs {
				channel, channels := d.slab(group*slabs + slab)
				if slab == 0 || channel%d.field == 0 {
					places = d.locate(w, &r, tap, channel)
				}
				rows := d.sample(w, places, r.sample, channel, channels)
				e.multiplyRows(w, sums.pixels(), rows, filters.from(tap*d.inputs+channel%d.inputs, output), add, places.count, cols, channels)
				add = sums.pixels()
			}
		}
		e.copyPlane(w, dst.plane(r.sample, r.first, output), sums, r.rows, r.cols, cols)
	})
	p.run(c.Err) // A task may have stopped half-way.
	return p.release()
}
