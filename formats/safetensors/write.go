package safetensors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/tensor"
)

// dataAlignment starts the data on a cache line, for those who map it.
const dataAlignment = 64

// Save writes tensors to a file, which a failure leaves as it was. Quantized ones
// load again bit for bit. metadata may be nil.
func Save(path string, tensors map[string]*tensor.Tensor, metadata map[string]string) error {
	return SaveFrom(context.Background(), path, store.Map(tensors), metadata)
}

// SaveFrom is [Save] for a formats.Source, whose tensors it holds one at a time.
// For a path that ends in ".json" it is [SaveShards] with [DefaultShardSize].
func SaveFrom(ctx context.Context, path string, source store.Source, metadata map[string]string) error {
	if isIndex(path) {
		return SaveShards(ctx, path, source, metadata, DefaultShardSize)
	}
	return store.Save(path, func(w io.Writer) error { return Write(ctx, w, source, metadata) })
}

// Write is [SaveFrom] for any writer.
func Write(ctx context.Context, w io.Writer, source store.Source, metadata map[string]string) error {
	parameters, err := store.Describe(source)
	if err != nil {
		return err
	}
	return write(ctx, w, source, parameters, metadata)
}

// write reorders parameters.
func write(ctx context.Context, w io.Writer, source store.Source, parameters []api.Parameter, metadata map[string]string) error {
	// The format allows no padding, but wide elements first leave every tensor aligned.
	slices.SortStableFunc(parameters, func(a, b api.Parameter) int {
		return cmp.Compare(storedDType(b).Size(), storedDType(a).Size())
	})
	header, err := encodeHeader(parameters, metadata)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	for _, p := range parameters {
		if err := store.WriteTensor(ctx, w, source, p); err != nil {
			return err
		}
	}
	return nil
}

func storedDType(p api.Parameter) api.DType {
	if p.IsQuantized() {
		return api.U8
	}
	return p.DType()
}

func encodeHeader(parameters []api.Parameter, metadata map[string]string) ([]byte, error) {
	for key, value := range metadata {
		if key == versionKey || key == schemesKey || !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, api.Errorf(api.ErrArgument, "metadata %.200q is reserved, or is not UTF-8", key)
		}
	}
	metadata, err := withSchemes(metadata, parameters)
	if err != nil {
		return nil, err
	}
	object := map[string]any{}
	if len(metadata) > 0 {
		object[metadataKey] = metadata
	}
	names := map[api.DType]string{}
	for name, dtype := range dtypes {
		names[dtype] = name
	}
	var offset int64
	for _, p := range parameters {
		if p.Name == metadataKey {
			return nil, api.Errorf(api.ErrArgument, "no tensor may be named %s", metadataKey)
		}
		shape, end := p.Shape(), offset+int64(p.ByteSize())
		if p.IsQuantized() {
			shape = []int{p.ByteSize()}
		}
		object[p.Name], offset = fields{names[storedDType(p)], shape, []int64{offset, end}}, end
	}
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	text = append(text, bytes.Repeat([]byte(" "), -(lengthSize+len(text))&(dataAlignment-1))...)
	if len(text) > store.MaxHeaderSize {
		return nil, api.Errorf(api.ErrTooLarge, "the header is longer than the limit of %d bytes", store.MaxHeaderSize)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}
