package tensor

import "github.com/kiln/kiln/api"

// Causal says which keys a query may not see because they come after it.
type Causal string

// The causal masks. The zero value is none.
const (
	// CausalTopLeft lets query i see keys 0 to i.
	CausalTopLeft Causal = api.CausalTopLeft
	// CausalBottomRight lets the last query see every key, as a KV cache needs.
	CausalBottomRight Causal = api.CausalBottomRight
)

// AttentionOptions changes the scores, in the order of its fields.
type AttentionOptions struct {
	// Scale multiplies the scores; 0 means 1/sqrt(dim).
	Scale float64
	// Softcap, if not 0, turns each score s into Softcap * tanh(s/Softcap).
	Softcap float64
	// Bias is added. It broadcasts to [batch, heads, queries, keys].
	Bias *Tensor
	// Mask is Bool, true where a query attends. It broadcasts like Bias.
	Mask   *Tensor
	Causal Causal
}

// Attention returns softmax(q kᵀ * scale) v for operands of shape [batch, heads,
// length, dim]. q may have a multiple of k's heads. A query that sees no key gives zeros.
// The result keeps q's memory order, so heads that a view split off merge again by a view.
func Attention(q, k, v *Tensor, o AttentionOptions) *Tensor {
	return begin(api.Attention, q, k, v, o.Mask, o.Bias).withText(api.AttrCausal, string(o.Causal)).
		withFloatOption(api.AttrScale, o.Scale).withFloatOption(api.AttrSoftcap, o.Softcap).result()
}

// Rope applies a rotary position embedding. It pairs element i of the last axis
// with the one half that axis further on, and turns each pair (a, b) into
// (a*cos - b*sin, b*cos + a*sin). cos and sin broadcast to t's shape with its
// last axis halved.
func (t *Tensor) Rope(cos, sin *Tensor) *Tensor { return begin(api.Rope, t, cos, sin).result() }

// RopeInterleaved is [Tensor.Rope] with elements 2i and 2i+1 as pair i.
func (t *Tensor) RopeInterleaved(cos, sin *Tensor) *Tensor {
	return begin(api.Rope, t, cos, sin).withBool(api.AttrInterleaved, true).result()
}
