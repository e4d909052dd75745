package numpy_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/formats/numpy"
	"github.com/kiln/kiln/tensor"
)

func Example() {
	var data bytes.Buffer
	tensors := formats.Tensors{"weight": tensor.Arange(tensor.I32, 0, 3, 1)}
	if err := numpy.Write(context.Background(), &data, tensors); err != nil {
		log.Fatal(err)
	}

	file, err := numpy.Read(bytes.NewReader(data.Bytes()), int64(data.Len()), "")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Println(file.Tensor("weight"))
	// Output: [0 1 2] <nil>
}
