package resnet

import (
	"fmt"
	"path/filepath"

	"github.com/kiln/kiln/examples/internal/weights"
)

const (
	configFile       = "config.json"
	preprocessorFile = "preprocessor_config.json"
	weightsFile      = "model.safetensors"
)

// config is the part of transformers' ResNetConfig that the weights do not tell.
type config struct {
	ModelType  string         `json:"model_type"`
	LayerType  string         `json:"layer_type"`
	Activation string         `json:"hidden_act"`
	Depths     []int          `json:"depths"`
	Labels     map[int]string `json:"id2label"`

	DownsampleInFirstStage bool `json:"downsample_in_first_stage"`
	DownsampleInBottleneck bool `json:"downsample_in_bottleneck"`
}

func readConfig(dir string) (c config, err error) {
	path := filepath.Join(dir, configFile)
	if err := weights.ReadJSON(path, &c); err != nil {
		return c, err
	}
	if c.ModelType != "resnet" || c.LayerType != "bottleneck" || c.Activation != "relu" {
		return c, fmt.Errorf("%s: the model is %q with %q layers and %q, but must be a resnet with bottleneck layers and relu",
			path, c.ModelType, c.LayerType, c.Activation)
	}
	if c.DownsampleInFirstStage || c.DownsampleInBottleneck {
		return c, fmt.Errorf("%s: downsample_in_first_stage and downsample_in_bottleneck must be false", path)
	}
	return c, nil
}
