package gguf_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/formats/gguf"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func Example() {
	var data bytes.Buffer
	tensors := formats.Tensors{"weight": tensor.Ones(tensor.F32, 2, 32).Quantize(quant.GGUFQ80)}
	if err := gguf.Write(context.Background(), &data, tensors, gguf.Metadata{"llama.block_count": uint32(30)}); err != nil {
		log.Fatal(err)
	}

	file, err := gguf.Read(bytes.NewReader(data.Bytes()), int64(data.Len()))
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Println(file.Metadata().Int("llama.block_count"))
	weight, err := file.Tensor("weight")
	fmt.Println(weight.Scheme(), weight.Shape(), err)
	// Output:
	// 30 <nil>
	// q8_0 [2 32] <nil>
}
