package safetensors_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/tensor"
)

func Example() {
	var data bytes.Buffer
	tensors := formats.Tensors{"weight": tensor.FromSlice([]float32{1, 2})}
	if err := safetensors.Write(context.Background(), &data, tensors, map[string]string{"epoch": "3"}); err != nil {
		log.Fatal(err)
	}

	file, err := safetensors.Read(bytes.NewReader(data.Bytes()), int64(data.Len()))
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Println(file.Metadata())
	fmt.Println(file.Tensor("weight"))
	// Output:
	// map[epoch:3]
	// [1. 2.] <nil>
}
