package llama

import (
	"cmp"
	"fmt"
)

// config is LlamaConfig.
type config struct {
	Vocabulary   int     `json:"vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	KeyHeads     int     `json:"num_key_value_heads"`
	HeadSize     int     `json:"head_dim"`
	Eps          float64 `json:"rms_norm_eps"`
	RopeTheta    float64 `json:"rope_theta"`
	// Tied says that the embedding is the output's weight too.
	Tied       bool `json:"tie_word_embeddings"`
	StartToken int  `json:"bos_token_id"`
	EndToken   int  `json:"eos_token_id"`
}

// largestSize bounds each size, so that none overflows.
const largestSize = 1 << 24

// complete fills in what a file may leave out, and checks the rest.
func (c *config) complete() error {
	c.KeyHeads, c.RopeTheta = cmp.Or(c.KeyHeads, c.Heads), cmp.Or(c.RopeTheta, 10000)
	c.HeadSize = cmp.Or(c.HeadSize, c.Hidden/max(c.Heads, 1))
	valid := c.Eps >= 0 && c.RopeTheta > 0
	for _, size := range []int{c.Vocabulary, c.Positions, c.Hidden, c.Intermediate, c.Layers, c.Heads, c.KeyHeads, c.HeadSize} {
		valid = valid && size >= 1 && size <= largestSize
	}
	if !valid || c.Heads%c.KeyHeads != 0 || c.HeadSize%2 != 0 || c.Heads > largestSize/c.HeadSize {
		return fmt.Errorf("no model has the sizes %+v", *c)
	}
	return nil
}

// parameter is a weight's name in transformers and in GGUF, without ".weight", and its shape.
type parameter struct {
	name, ggufName string
	shape          []int
	// rotated says that its outputs go through rope.
	rotated bool
}

// The parameters of a layer.
const (
	inputNorm = iota
	query
	key
	value
	output
	postAttentionNorm
	gate
	up
	down
	perLayer
)

func (c *config) layerParameters(i int) [perLayer]parameter {
	named := func(name, ggufName string, shape ...int) parameter {
		return parameter{name: fmt.Sprintf("model.layers.%d.%s", i, name), ggufName: fmt.Sprintf("blk.%d.%s", i, ggufName), shape: shape}
	}
	queries, keys := c.Heads*c.HeadSize, c.KeyHeads*c.HeadSize
	all := [...]parameter{
		inputNorm:         named("input_layernorm", "attn_norm", c.Hidden),
		query:             named("self_attn.q_proj", "attn_q", queries, c.Hidden),
		key:               named("self_attn.k_proj", "attn_k", keys, c.Hidden),
		value:             named("self_attn.v_proj", "attn_v", keys, c.Hidden),
		output:            named("self_attn.o_proj", "attn_output", c.Hidden, queries),
		postAttentionNorm: named("post_attention_layernorm", "ffn_norm", c.Hidden),
		gate:              named("mlp.gate_proj", "ffn_gate", c.Intermediate, c.Hidden),
		up:                named("mlp.up_proj", "ffn_up", c.Intermediate, c.Hidden),
		down:              named("mlp.down_proj", "ffn_down", c.Hidden, c.Intermediate),
	}
	all[query].rotated, all[key].rotated = true, true
	return all
}

// outerParameters returns those outside the layers. A tied model has no head.
func (c *config) outerParameters() (embedding, norm, head parameter) {
	table := []int{c.Vocabulary, c.Hidden}
	return parameter{name: "model.embed_tokens", ggufName: "token_embd", shape: table},
		parameter{name: "model.norm", ggufName: "output_norm", shape: []int{c.Hidden}},
		parameter{name: "lm_head", ggufName: "output", shape: table}
}
