// Package quant names the quantization schemes that tensor.Tensor.Quantize takes.
// docs/quantization.md defines them, and package codec holds their arithmetic.
package quant

import "github.com/kiln/kiln/api"

// Scheme says how a quantized tensor is stored.
type Scheme = api.Scheme

// Parse reads a scheme's name, such as "q8s-channel", "q4s-block32-f16" or "q4_0".
func Parse(name string) (Scheme, error) { return api.ParseScheme(name) }

// The usual schemes.
var (
	// Q8Channel has 8-bit codes and a scale for each output of a weight.
	Q8Channel = Scheme{Encoding: api.Q8S, Granularity: api.PerChannel}
	// Q8Row has 8-bit codes and a scale for each row. It suits activations.
	Q8Row = Scheme{Encoding: api.Q8S, Granularity: api.PerRow}
	// Q8Block has 8-bit codes and a scale for each 32 elements. It suits activations with outliers.
	Q8Block = Scheme{Encoding: api.Q8S, Granularity: api.PerBlock, Block: [2]int{1, 32}}
	// Q4Block has 4-bit codes and an f16 scale for each 32 elements.
	Q4Block = Scheme{Encoding: api.Q4F, Granularity: api.PerBlock, Block: [2]int{1, 32}, Scale: api.ScaleF16}
	// GGUFQ80 is GGUF's Q8_0.
	GGUFQ80 = Scheme{Encoding: api.GGUFQ80}
	// GGUFQ40 is GGUF's Q4_0.
	GGUFQ40 = Scheme{Encoding: api.GGUFQ40}
)
