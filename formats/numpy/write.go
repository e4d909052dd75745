package numpy

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/tensor"
)

// SaveArray writes a .npy, which a failure leaves as it was. NumPy has no bf16 or quantized tensors.
func SaveArray(path string, t *tensor.Tensor) error {
	return store.Save(path, func(w io.Writer) error { return WriteArray(context.Background(), w, store.Map{stem(path): t}) })
}

// Save writes a .npz without compression, which a failure leaves as it was. For a
// path that ends in ".npy" it is [SaveArray] of the only tensor.
func Save(path string, tensors map[string]*tensor.Tensor) error {
	return SaveFrom(context.Background(), path, store.Map(tensors))
}

// SaveFrom is [Save] for a formats.Source, whose tensors it holds one at a time.
func SaveFrom(ctx context.Context, path string, source store.Source) error {
	write := Write
	if strings.EqualFold(filepath.Ext(path), extension) {
		write = WriteArray
	}
	return store.Save(path, func(w io.Writer) error { return write(ctx, w, source) })
}

// WriteArray writes the only tensor of source as a .npy.
func WriteArray(ctx context.Context, w io.Writer, source store.Source) error {
	parameters, headers, err := encodeHeaders(source)
	if err != nil {
		return err
	}
	if len(parameters) != 1 {
		return api.Errorf(api.ErrArgument, "a .npy holds one tensor, not %d; use .npz", len(parameters))
	}
	if _, err := w.Write(headers[0]); err != nil {
		return err
	}
	return store.WriteTensor(ctx, w, source, parameters[0])
}

func encodeHeaders(source store.Source) (parameters []api.Parameter, headers [][]byte, err error) {
	if parameters, err = store.Describe(source); err != nil {
		return nil, nil, err
	}
	for _, p := range parameters {
		header, err := encodeHeader(p.Descriptor)
		if err != nil {
			return nil, nil, store.InTensor(p.Name, err)
		}
		headers = append(headers, header)
	}
	return parameters, headers, nil
}

// Write writes a .npz.
func Write(ctx context.Context, w io.Writer, source store.Source) error {
	parameters, headers, err := encodeHeaders(source)
	if err != nil {
		return err
	}
	for _, p := range parameters {
		// Whoever unzips the archive makes a path of each name.
		if !fs.ValidPath(p.Name+extension) || strings.ContainsAny(p.Name, "\\\x00") {
			return store.InTensor(p.Name, api.Errorf(api.ErrArgument, "a name in a .npz must be a clean relative path"))
		}
	}
	archive := zip.NewWriter(w)
	var position int64
	for i, p := range parameters {
		member := alignedMember(p.Name+extension, &position, int64(len(headers[i]))+int64(p.ByteSize()))
		out, err := archive.CreateHeader(member)
		if err != nil {
			return store.InTensor(p.Name, err)
		}
		if _, err := out.Write(headers[i]); err != nil {
			return err
		}
		if err := store.WriteTensor(ctx, out, source, p); err != nil {
			return err
		}
	}
	return archive.Close()
}

// alignedMember pads a member's header as Android's zipalign does, so that its
// data can be mapped. It moves position past the member.
func alignedMember(name string, position *int64, size int64) *zip.FileHeader {
	const fixedHeader, paddingID, paddingHeader, descriptor, descriptor64 = 30, 0xd935, 6, 16, 24
	*position += int64(fixedHeader + len(name) + paddingHeader)
	padding := -*position & (alignment - 1)
	extra := make([]byte, paddingHeader+padding)
	for i, field := range []uint16{paddingID, uint16(2 + padding), alignment} {
		binary.LittleEndian.PutUint16(extra[2*i:], field)
	}
	if *position += padding + size + descriptor; size >= math.MaxUint32 {
		*position += descriptor64 - descriptor
	}
	return &zip.FileHeader{Name: name, Method: zip.Store, Extra: extra}
}
