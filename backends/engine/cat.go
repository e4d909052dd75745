package engine

import (
	"slices"
	"sort"
	"sync"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Cat] = (*engine).cat }

// joiner sees the result of cat as a matrix whose columns are the joined axis and
// those inside it, so that each input is a band of columns. It writes the result
// tile by tile, and so fills a cache line while it has it, however narrow the bands.
type joiner struct {
	engine     *engine
	result     block
	rows, cols int
	bands      []band

	tileRows, tileCols, tilesAcross int
	// task is run as a value, which is made once.
	task func(first, last int) error
}

// band is an input, and the columns of the result that it fills.
type band struct {
	block
	start, end int
}

var joiners = sync.Pool{New: func() any {
	j := new(joiner)
	j.task = j.run
	return j
}}

func (e *engine) cat(c *api.Call) error {
	j := joiners.Get().(*joiner)
	defer j.release()
	if !j.bind(c) {
		return e.catEach(c)
	}
	j.engine = e
	tiles := j.cut()
	if tasks := j.rows * j.cols / lightGrain; tasks >= 2 {
		return inRanges(c, tiles, max(tiles/tasks, 1), j.task)
	}
	return j.run(0, tiles)
}

// catEach copies the inputs one after another, whatever their layouts.
func (e *engine) catEach(c *api.Call) error {
	dim, part := c.Attrs.Int(api.AttrDim), c.Out[0]
	for i := range c.In {
		part.Shape = c.In[i].Shape
		if err := e.convert(c, &part, &c.In[i]); err != nil {
			return err
		}
		part.Offset += part.Shape[dim] * part.Strides[dim]
	}
	return nil
}

func (j *joiner) release() {
	clear(j.bands)
	j.bands, j.result = j.bands[:0], block{}
	joiners.Put(j)
}

// bind finds the bands, and reports whether every operand is a matrix with contiguous rows.
func (j *joiner) bind(c *api.Call) (ok bool) {
	out := &c.Out[0]
	var room [api.MaxRank]int
	order := out.Order(room[:0])
	split := slices.Index(order, c.Attrs.Int(api.AttrDim))
	outer, inner := order[:split], order[split:]
	if j.result, j.rows, j.cols, ok = foldToMatrix(out, outer, inner); !ok {
		return false
	}
	start := 0
	for i := range c.In {
		if c.In[i].Len() == 0 {
			continue
		}
		b, _, cols, ok := foldToMatrix(&c.In[i], outer, inner)
		if !ok {
			return false
		}
		j.bands = append(j.bands, band{b, start, start + cols})
		start += cols
	}
	return true
}

// foldToMatrix joins v's outer axes into rows and its inner ones into contiguous columns, if it can.
func foldToMatrix(v *api.View, outer, inner []int) (b block, rows, cols int, ok bool) {
	rows, row, rowsFold := foldAxes(v, outer)
	cols, col, colsFold := foldAxes(v, inner)
	return block{v.Pointer(), v.DType, row, 1}, rows, cols, rowsFold && colsFold && col == 1
}

// foldAxes joins axes, given from the outermost, if one stride crosses them all.
func foldAxes(v *api.View, axes []int) (size, stride int, ok bool) {
	size, stride = 1, 1
	for _, axis := range slices.Backward(axes) {
		if size == 1 && v.Shape[axis] > 1 {
			stride = v.Strides[axis]
		} else if v.Shape[axis] > 1 && v.Strides[axis] != size*stride {
			return 0, 0, false
		}
		size *= v.Shape[axis]
	}
	return size, stride, true
}

// cut chooses tiles that fit the first-level cache, and counts them. Narrow bands
// get tiles with enough rows to pay for a kernel call.
func (j *joiner) cut() (tiles int) {
	const bandsPerTile = 8
	elements := nearBytes / 2 / j.result.dtype.Size()
	if j.rows*j.cols <= elements {
		j.tileRows, j.tileCols, j.tilesAcross = j.rows, j.cols, 1
		return 1
	}
	j.tileRows = min(max(elements/min(j.cols, j.cols/len(j.bands)*bandsPerTile), 1), j.rows)
	j.tileCols = min(elements/j.tileRows, j.cols)
	j.tilesAcross = (j.cols-1)/j.tileCols + 1
	return j.tilesAcross * ((j.rows-1)/j.tileRows + 1)
}

func (j *joiner) run(first, last int) error {
	for tile := first; tile < last; tile++ {
		top, left := tile/j.tilesAcross*j.tileRows, tile%j.tilesAcross*j.tileCols
		rows, right := min(j.tileRows, j.rows-top), min(left+j.tileCols, j.cols)
		for i := sort.Search(len(j.bands), func(i int) bool { return j.bands[i].end > left }); left < right; i++ {
			b := &j.bands[i]
			cols := min(b.end, right) - left
			dst, src := j.result.from(top, left), b.from(top, left-b.start)
			j.engine.kernels.CopyRows[b.dtype](dst.data, src.data, rows, cols, dst.row, src.row)
			left += cols
		}
	}
	return nil
}
