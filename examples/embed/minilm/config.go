package minilm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/kiln/kiln/examples/internal/weights"
)

const (
	configFile    = "config.json"
	modulesFile   = "modules.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
)

// config gathers what the model needs from the JSON files in its directory.
type config struct {
	// From config.json.
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionType string  `json:"position_embedding_type"`
	Vocabulary   int     `json:"vocab_size"`
	TokenTypes   int     `json:"type_vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Eps          float64 `json:"layer_norm_eps"`

	// From sentence_bert_config.json and tokenizer_config.json. The latter
	// spells "no limit" as 1e30.
	SentenceLimit  int     `json:"max_seq_length"`
	TokenizerLimit float64 `json:"model_max_length"`

	// From 1_Pooling/config.json, in its old and its new spelling.
	PoolsByMean  bool   `json:"pooling_mode_mean_tokens"`
	PoolsByFirst bool   `json:"pooling_mode_cls_token"`
	PoolsByMax   bool   `json:"pooling_mode_max_tokens"`
	Pooling      string `json:"pooling_mode"`
}

// optionalConfigs are the files that a plain BERT checkpoint may lack.
var optionalConfigs = []string{"sentence_bert_config.json", "tokenizer_config.json", "1_Pooling/config.json"}

func readConfig(dir string) (*config, error) {
	c := &config{PositionType: "absolute", Eps: 1e-12, PoolsByMean: true, Pooling: "mean"}
	if err := weights.ReadJSON(filepath.Join(dir, configFile), c); err != nil {
		return nil, err
	}
	for _, name := range optionalConfigs {
		if err := weights.ReadJSON(filepath.Join(dir, name), c); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	switch {
	case c.Type != "bert" || c.Activation != "gelu" || c.PositionType != "absolute":
		return nil, fmt.Errorf("%s: need a bert model with gelu and absolute positions, not %q with %q and %q", dir, c.Type, c.Activation, c.PositionType)
	case c.Layers < 1 || c.Heads < 1 || c.Hidden%c.Heads != 0:
		return nil, fmt.Errorf("%s: no model has %d layers of %d heads and a hidden size of %d", dir, c.Layers, c.Heads, c.Hidden)
	case !c.PoolsByMean || c.PoolsByFirst || c.PoolsByMax || c.Pooling != "mean":
		return nil, fmt.Errorf("%s: the model does not use mean pooling, the only kind that is supported", dir)
	}
	return c, checkModules(filepath.Join(dir, modulesFile))
}

// checkModules refuses a model with a further step, such as a dense layer.
func checkModules(path string) error {
	var modules []struct{ Type string }
	if err := weights.ReadJSON(path, &modules); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, m := range modules {
		if !slices.Contains([]string{".Transformer", ".Pooling", ".Normalize"}, filepath.Ext(m.Type)) {
			return fmt.Errorf("%s: the module %q is not supported", path, m.Type)
		}
	}
	return nil
}

// maxTokens is where sentence-transformers cuts a sentence.
func (c *config) maxTokens() int {
	positions := float64(c.Positions)
	return int(min(cmp.Or(float64(c.SentenceLimit), c.TokenizerLimit, positions), positions))
}
