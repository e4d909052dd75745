package engine

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Attention] = (*engine).attention }

const (
	// tileQueries is a whole number of panels on every target.
	tileQueries = 64
	// tileKeys keeps a tile of scores near the first-level cache.
	tileKeys = 128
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
//
// It works on transposed scores, a column per query. So keys and values are the
// left operands of their products, which are read in place, and the softmax
// runs down columns, with no step across a vector.
type attentionCall[T float32 | float64] struct {
	engine *engine
	dtype  api.DType

	q, k, v, mask, bias, out        headMatrices
	queries, keys, keyDim, valueDim int
	// group is the query heads per key head.
	keyHeads, group int

	// scale includes the division by softcap, if that is not 0.
	scale, softcap T
	// Query i sees the keys before i+horizon.
	horizon int

	// A tile's columns are some queries of one head or, if those are few, all
	// queries of some heads in a group.
	queryTiles int
	headTiles  partition
}

func (e *engine) attention(c *api.Call) error {
	if c.DType() == api.F64 {
		return attend[float64](e, c)
	}
	return attend[float32](e, c)
}

func attend[T float32 | float64](e *engine, c *api.Call) error {
	q, k, v := &c.In[0], &c.In[1], &c.In[2]
	a := &attentionCall[T]{
		engine: e, dtype: c.DType().Compute(),
		q: headMatricesOf(q), k: headMatricesOf(k), v: headMatricesOf(v),
		mask: headMatricesOf(&c.In[3]), bias: headMatricesOf(&c.In[4]), out: headMatricesOf(&c.Out[0]),
		queries: q.Shape[2], keys: k.Shape[2], keyDim: q.Shape[3], valueDim: v.Shape[3],
		keyHeads: k.Shape[1], group: q.Shape[1] / k.Shape[1],
	}
	scale, softcap := c.Attrs.Float(api.AttrScale), c.Attrs.Float(api.AttrSoftcap)
	if softcap != 0 {
		scale /= softcap
	}
	a.scale, a.softcap = T(scale), T(softcap)
	switch c.Attrs.Text(api.AttrCausal) {
	case api.CausalTopLeft:
		a.horizon = 1
	case api.CausalBottomRight:
		a.horizon = 1 + a.keys - a.queries
	default:
		a.horizon = a.keys
	}
	a.queryTiles = (a.queries-1)/tileQueries + 1
	a.headTiles = partsOfAtMost(a.group, max(tileQueries/a.queries, 1))

	tiles := q.Shape[0] * a.keyHeads * a.headTiles.parts * a.queryTiles
	work := min(tileQueries*float64(a.keys)*float64(a.keyDim+a.valueDim), taskWork) + tileWork
	return inShares(c, tiles, int(work), taskWork, a.runTile)
}

func (a *attentionCall[T]) runTile(w *workspace, index int) {
	t := attentionTile[T]{attentionCall: a, w: w}
	// Later queries see more keys under a causal mask, so they start first.
	t.query = (a.queryTiles - 1 - index%a.queryTiles) * tileQueries
	t.width = min(tileQueries, a.queries-t.query)
	index /= a.queryTiles
	t.head, t.heads = a.headTiles.part(index % a.headTiles.parts)
	index /= a.headTiles.parts
	t.batch, t.keyHead = index/a.keyHeads, index%a.keyHeads
	t.head += t.keyHead * a.group
	t.cols = t.heads * t.width

	t.start()
	first, end := t.visibleKeys()
	for key := first; key < end; key += tileKeys {
		t.absorb(key, min(tileKeys, end-key))
	}
	t.finish()
}

// lowest is the most negative finite T.
func lowest[T float32 | float64]() T {
	if double := -math.MaxFloat64; api.DTypeOf[T]() == api.F64 {
		return T(double)
	}
	return -math.MaxFloat32
}
