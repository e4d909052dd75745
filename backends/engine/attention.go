package engine

import (
	"math"
	"sync"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Attention] = (*engine).attention }

const (
	// tileQueries is a whole number of panels on every target.
	tileQueries = 64
	// tileKeys keeps a tile of scores near the first-level cache.
	tileKeys = 128
	// fewQueries is the most that leave too much of a vector empty to be its lanes.
	fewQueries = 12
	// fewestColumns is the least that pay for being lanes, when the keys are few too.
	fewestColumns = 5
	// wantedSpans is the pieces of work that keep a machine's threads busy. With
	// fewer tiles than that, their keys are split too.
	wantedSpans = 16
	// spanKeysPerQuery keeps the merging of a tile's spans cheap beside the spans.
	spanKeysPerQuery = 16
)

// headMatrices is an operand of attention: a matrix for each batch and head.
type headMatrices struct {
	block
	batch, head int
}

func headMatricesOf(v *api.View) headMatrices {
	return headMatrices{matrixOf(v), strideFromEnd(v, 4), strideFromEnd(v, 3)}
}

// of returns one matrix from a row on.
func (h *headMatrices) of(batch, head, row int) block {
	return h.shifted(batch*h.batch + head*h.head + row*h.row)
}

// attentionCall is one call of attention that computes in T.
type attentionCall[T float32 | float64] struct {
	engine *engine
	call   *api.Call
	dtype  api.DType

	q, k, v, mask, bias, out        headMatrices
	queries, keys, keyDim, valueDim int
	// group is the query heads per key head.
	keyHeads, group int

	// scale includes the division by softcap, if that is not 0. hidden is -Inf.
	scale, softcap, hidden T
	// Query i sees the keys before i+horizon.
	horizon int

	// A tile is some queries of one head or, if those are few, all queries of
	// some heads in a group. It has at most tileCols.
	tiles, queryTiles, tileCols int
	headTiles                   partition
	// inRows says that the tiles give each query a row, not a column.
	inRows bool
	// spans cuts the keys. If it has several parts, their states meet in partials.
	spans    partition
	partials block
}

// sharedAttention is an attentionCall that several threads can reach, with its
// methods as values.
type sharedAttention[T float32 | float64] struct {
	attentionCall[T]
	runSpans, mergeTiles func(first, last int) error
	memory               area
}

var sharedAttentions [api.NumDTypes]sync.Pool

func (e *engine) attention(c *api.Call) error {
	// A tile's queries and keys may be copied.
	if err := checkScratch(c.DType().Compute(), tileQueries+min(c.In[1].Shape[2], tileKeys), c.In[0].Shape[3]); err != nil {
		return err
	}
	if c.DType() == api.F64 {
		return attend[float64](e, c)
	}
	return attend[float32](e, c)
}

func attend[T float32 | float64](e *engine, c *api.Call) error {
	pool := &sharedAttentions[c.DType().Compute()]
	a, reused := pool.Get().(*sharedAttention[T])
	if !reused {
		a = new(sharedAttention[T])
		a.runSpans, a.mergeTiles = a.run, a.merge
	}
	a.bind(e, c)
	a.cut(c.In[0].Shape[0])
	if a.spans.parts > 1 {
		a.partials = a.memory.matrix(a.dtype, a.tiles*a.tileCols*a.spans.parts, a.stateSize())
	}

	// Reading a key and its value takes about as long as four queries' arithmetic.
	const fetchQueries = 4
	work := float64(a.tileCols+fetchQueries) * float64(a.spans.largest()) * float64(a.keyDim+a.valueDim)
	err := inTasks(c, a.tiles*a.spans.parts, work, a.runSpans)
	if err == nil && a.spans.parts > 1 {
		err = inTasks(c, a.tiles, float64(a.tileCols)*tileWork, a.mergeTiles)
	}
	a.attentionCall = attentionCall[T]{}
	pool.Put(a)
	return err
}

// inTasks runs items, each of about the given multiply-adds, in ranges that are worth a task.
func inTasks(c *api.Call, items int, work float64, run func(first, last int) error) error {
	length := max(int(taskWork/(work+tileWork)), 1)
	if length >= items {
		return run(0, items)
	}
	return inRanges(c, items, length, run)
}

func (a *attentionCall[T]) bind(e *engine, c *api.Call) {
	q, k, v := &c.In[0], &c.In[1], &c.In[2]
	a.engine, a.call, a.dtype = e, c, c.DType().Compute()
	a.q, a.k, a.v = headMatricesOf(q), headMatricesOf(k), headMatricesOf(v)
	a.mask, a.bias, a.out = headMatricesOf(&c.In[3]), headMatricesOf(&c.In[4]), headMatricesOf(&c.Out[0])
	a.queries, a.keys, a.keyDim, a.valueDim = q.Shape[2], k.Shape[2], q.Shape[3], v.Shape[3]
	a.keyHeads, a.group = k.Shape[1], q.Shape[1]/k.Shape[1]

	scale, softcap := c.Attrs.Float(api.AttrScale), c.Attrs.Float(api.AttrSoftcap)
	if softcap != 0 {
		scale /= softcap
	}
	a.scale, a.softcap, a.hidden = T(scale), T(softcap), T(math.Inf(-1))
	switch c.Attrs.Text(api.AttrCausal) {
	case api.CausalTopLeft:
		a.horizon, a.keys = 1, min(a.keys, a.queries)
	case api.CausalBottomRight:
		a.horizon = 1 + a.keys - a.queries
	default:
		a.horizon = a.keys
	}
}

// cut chooses the tiles and spans, by shape alone.
func (a *attentionCall[T]) cut(batches int) {
	a.queryTiles = (a.queries-1)/tileQueries + 1
	a.headTiles = partsOfAtMost(a.group, max(tileQueries/a.queries, 1))
	a.tiles = batches * a.keyHeads * a.headTiles.parts * a.queryTiles
	a.tileCols = a.headTiles.largest() * min(a.queries, tileQueries)
	// Just past one vector, the second would be mostly padding.
	justPast := a.tileCols > a.lanes() && 2*a.tileCols < 3*a.lanes()
	few := a.tileCols < fewestColumns || a.tileCols <= a.keys/2 && (a.tileCols <= fewQueries || justPast)
	a.inRows = few && a.keyDim > 0 && a.keyDim <= maxDepth

	a.spans = partition{a.keys, 1}
	if shortest := max(tileKeys, a.tileCols*spanKeysPerQuery); a.tiles < wantedSpans && a.keys >= 2*shortest {
		a.spans.parts = min(a.keys/shortest, (wantedSpans-1)/a.tiles+1)
	}
}

// lanes is what the columns of a tile are padded to.
func (a *attentionCall[T]) lanes() int {
	return min(a.engine.kernels.Product[a.dtype].Panel, lineBytes/a.dtype.Size())
}

// run does the spans from first up to last, which are numbered tile by tile.
func (a *attentionCall[T]) run(first, last int) (err error) {
	t := attentionTile[T]{attentionCall: a, w: newWorkspace()}
	for i := first; i < last && err == nil; i++ {
		t.moveTo(i / a.spans.parts)
		err = t.runSpan(i % a.spans.parts)
	}
	t.w.release()
	return err
}

// merge finishes the tiles from first up to last, whose spans have all run.
func (a *attentionCall[T]) merge(first, last int) error {
	t := attentionTile[T]{attentionCall: a, w: newWorkspace()}
	for i := first; i < last; i++ {
		t.moveTo(i)
		t.mergeSpans()
	}
	t.w.release()
	return nil
}

// lowest is the most negative finite T.
func lowest[T float32 | float64]() T {
	if double := -math.MaxFloat64; api.DTypeOf[T]() == api.F64 {
		return T(double)
	}
	return -math.MaxFloat32
}
