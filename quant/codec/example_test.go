package codec_test

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/quant/codec"
)

// A backend gets the description and the bytes as the Quant and Data of an [api.View].
func ExampleStorage_Decode() {
	described := &api.Quantized{Scheme: quant.Scheme{Encoding: api.Q8S}, Shape: []int{3}}
	data := []byte{1, 2, 0xff, 0, 0, 0, 0x3f} // the codes 1, 2 and -1, and the scale 0.5
	storage, values := codec.NewStorage(described, data), make([]float32, 3)
	storage.Decode(values, 0)
	fmt.Println(values)
	// Output: [0.5 1 -0.5]
}
