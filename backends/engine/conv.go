package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

func init() { drivers[api.Conv] = (*engine).conv }

func (e *engine) conv(c *api.Call) error {
	x, weight, out := &c.In[0], &c.In[1], &c.Out[0]
	window, groups := api.WindowOf(&c.Attrs, x.Shape[2:], weight.Shape[2:], out.Shape[2:]), c.Attrs.Int(api.AttrGroups)
	if isHead(c, &window, groups) {
		return e.convAsLinear(c)
	}
	// Folding multiplies at every pixel of x, so most of them must have an output.
	if suitsFolding(out, x, &window, groups) && hasUnitStrides(&c.Attrs) && productOf(x.Shape[2:])/2 <= window.Positions() {
		return e.convByFolding(c, window)
	}
	return e.convolve(c, &convOperands{
		x: x, weight: weight, bias: &c.In[2], residual: &c.In[3], out: out,
		window: window, groups: groups, activation: c.Attrs.Text(api.AttrActivation), allowWinograd: true,
	})
}

// convOperands describes a convolution of views, which may have any strides and
// any float dtypes. The arithmetic is in out.DType.Compute().
type convOperands struct {
	// out is not empty.
	x, weight, out *api.View
	// bias and residual may be nil or absent.
	bias, residual *api.View
	// window may have negative padding, and any number of outputs.
	window     api.Window
	groups     int
	activation string
	// allowWinograd accepts that method's wider error bound.
	allowWinograd bool
}

// convolution is the state of one call of convolve, which its paths share.
type convolution struct {
	engine *engine
	call   *api.Call
	// dtype is that of the arithmetic.
	dtype   api.DType
	kernels *api.ProductKernels

	x, weight, add, out image
	bias                block
	activation          api.MapKernel
	// rectify is 1 if the activation is relu, which some kernels apply themselves.
	rectify int
	// serial tells this call from all others.
	serial          uint64
	window          api.Window
	samples, groups int
	// filters has no memory until packFilters, unless the weight is prepared.
	filters             filters
	prepared            *preparedFilters
	packed, transformed *bufpool.Buffer

	// direct also holds the plan of a depthwise convolution.
	direct    directConv
	pointwise pointwiseConv
	winograd  winogradConv

	// step is what Call.Parallel is running, on the items that tasks groups.
	step  func(v *convolution, w *workspace, first, count int)
	tasks partition
	// task is runTask. As a field it costs no allocation.
	task func(int)
}

var convolutions = sync.Pool{New: func() any {
	v := new(convolution)
	v.task = v.runTask
	return v
}}

var convolutionSerial atomic.Uint64

// keptInputs names what a workspace keeps: the inputs of one region, as one path lays them out.
type keptInputs struct {
	serial   uint64
	region   int
	winograd bool
}

// keeps reports whether w has these inputs already. If not, the caller must put them there.
func (w *workspace) keeps(inputs keptInputs) bool {
	had := w.keptFor == inputs
	w.keptFor = inputs
	return had
}

// convolve computes a convolution for c, of which it uses only the context and the threads.
func (e *engine) convolve(c *api.Call, o *convOperands) error {
	v := convolutions.Get().(*convolution)
	defer v.release()
	rank := o.out.Rank()
	v.engine, v.call, v.dtype = e, c, o.out.DType.Compute()
	v.kernels, v.activation = &e.kernels.Product[v.dtype], e.activation(o.activation, v.dtype)
	v.x, v.add, v.out = imageOf(o.x, rank), imageOf(o.residual, rank), imageOf(o.out, rank)
	v.window, v.samples, v.groups = o.window, o.out.Shape[0], o.groups
	if v.serial = convolutionSerial.Add(1); o.activation == api.ActivationRelu {
		v.rectify = 1
	}
	if o.bias != nil {
		v.bias = matrixOf(o.bias)
	}
	if prepared, ok := o.weight.Prepared.(*preparedFilters); ok {
		v.filters, v.prepared = prepared.filters, prepared
	} else {
		v.filters, v.weight = e.filtersFor(o.weight, v.dtype), imageOf(o.weight, rank)
	}
	if v.filters.inputs == 0 {
		v.sumZeros()
	}
	return v.run(o.allowWinograd)
}

// sumZeros makes each empty sum one product of zeros.
func (v *convolution) sumZeros() {
	v.x = image{data: unsafe.Pointer(&zeroFactor), dtype: v.dtype}
	v.weight, v.groups, v.filters.inputs, v.filters.kernel = v.x, 1, 1, point{1, 1, 1}
	for i, a := range v.window {
		v.window[i] = api.WindowAxis{In: a.Out, Out: a.Out, Kernel: 1, Stride: 1, Dilation: 1}
	}
}

func (v *convolution) run(allowWinograd bool) error {
	if err := v.packFilters(); err != nil {
		return err
	}
	if form, wins := v.winogradForm(); wins && allowWinograd {
		return v.runWinograd(form)
	}
	switch {
	case v.isDepthwise():
		return v.runDepthwise()
	case v.isPlanarPointwise():
		return v.runPointwise()
	case v.hasFewOutputs():
		return v.runByPlanes()
	case v.isPlanarStem():
		return v.runStem()
	default:
		return v.runDirect()
	}
}

func (v *convolution) release() {
	if v.packed != nil {
		v.packed.Release()
	}
	if v.transformed != nil {
		v.transformed.Release()
	}
	*v = convolution{task: v.task, direct: directConv{runs: v.direct.runs}}
	convolutions.Put(v)
}

// packFilters packs a weight that is not prepared, for this call alone.
func (v *convolution) packFilters() error {
	f := &v.filters
	if f.stack.data != nil {
		return nil
	}
	v.packed = bufpool.Get(f.bytes())
	f.stack.data = bufferStart(v.packed)
	return v.parallel(f.panelCount(), float64(f.bytes())*moveWork, func(v *convolution, w *workspace, first, count int) {
		for panel := range count {
			v.filters.pack(v.engine, w, &v.weight, first+panel)
		}
	})
}

// moveWork is the multiply-adds that take as long as rearranging a byte.
const moveWork = 4

// parallel runs step on ranges of items, which together cost the given multiply-adds.
func (v *convolution) parallel(items int, work float64, step func(v *convolution, w *workspace, first, count int)) error {
	// Many small items run in batches of some tens of microseconds.
	const batchesPerTask = 8
	worthwhile := max(int(min(work/taskWork, 1<<30)), 1)
	v.step, v.tasks = step, partition{items, min(items, worthwhile, max(worthwhile/batchesPerTask, v.threads()*tasksPerThread))}
	if err := v.call.Parallel(v.tasks.parts, v.task); err != nil {
		return err
	}
	return v.call.Err() // An item may have stopped half-way.
}

func (v *convolution) runTask(task int) {
	w := newWorkspace()
	first, count := v.tasks.part(task)
	v.step(v, w, first, count)
	w.release()
}

func (v *convolution) threads() int {
	if v.call.Threads > 0 {
		return min(runtime.GOMAXPROCS(0), v.call.Threads)
	}
	return runtime.GOMAXPROCS(0)
}

// work is the multiply-adds of the convolution's definition.
func (v *convolution) work() float64 {
	return float64(v.samples) * float64(v.window.Positions()) * float64(v.filters.outputs) * float64(v.filters.depth())
}

// holds reports whether kernels can use the channels of m's pixels as they are.
func (v *convolution) holds(m *image, channels int) bool {
	return m.dtype == v.dtype && (m.channel == 1 || channels == 1)
}

// outputTile is a region of some output channels, whose sums are being made.
type outputTile struct {
	rows, cols, channels int
	// sums is out, or stands in for it. Kernels can read add, which may be absent or sums.
	out, sums, add plane
	bias           block
}

func (v *convolution) openTile(w *workspace, r *region, channel, channels int) outputTile {
	t := outputTile{rows: r.rows, cols: r.cols, channels: channels}
	t.out, t.add = v.out.plane(r.sample, r.first, channel), v.add.plane(r.sample, r.first, channel)
	if t.sums = t.out; !v.holds(&v.out, channels) {
		t.sums = w.sums.plane(v.dtype, r.rows, r.cols, channels)
	}
	if t.add.data != nil && !v.holds(&v.add, channels) {
		v.engine.copyPlane(w, t.sums, t.add, r.rows, r.cols, channels)
		t.add = t.sums
	}
	t.bias = v.biasOf(w, channel, channels)
	return t
}

// biasOf returns the bias of some channels as kernels want it, or an absent block.
func (v *convolution) biasOf(w *workspace, channel, channels int) block {
	if v.bias.data == nil {
		return block{}
	}
	return v.engine.plain(&w.vector, v.bias.from(0, channel), v.dtype, 1, channels)
}

func (v *convolution) activateTile(t *outputTile) {
	for row := 0; v.activation != nil && row < t.rows; row++ {
		v.activate(t.sums.from(row, 0, 0).pixels(), t.cols, t.channels)
	}
}

// closeTile brings the sums to the output.
func (v *convolution) closeTile(w *workspace, t *outputTile) {
	if t.sums.data != t.out.data {
		v.engine.copyPlane(w, t.out, t.sums, t.rows, t.cols, t.channels)
	}
}

// activate works on sums that are still in cache.
func (v *convolution) activate(sums block, rows, cols int) {
	if sums.row == cols {
		rows, cols = 1, rows*cols
	}
	for r := range rows {
		row := sums.from(r, 0).data
		v.activation(row, row, nil, nil, cols, 0)
	}
}
