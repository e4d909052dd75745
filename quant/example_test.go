package quant_test

import (
	"fmt"

	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func Example() {
	weight := tensor.Ones(tensor.F32, 64, 64)
	for _, scheme := range []quant.Scheme{quant.Q8Channel, quant.Q4Block, quant.GGUFQ80} {
		fmt.Println(scheme, weight.Quantize(scheme).Descriptor().ByteSize(), "bytes")
	}
	// Output:
	// q8s-channel 4352 bytes
	// q4f-block32-f16 2304 bytes
	// q8_0 4352 bytes
}

func ExampleParse() {
	scheme, err := quant.Parse("q4f-block32-f16")
	fmt.Println(scheme == quant.Q4Block, err)
	// Output: true <nil>
}
