package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/formats/internal/sniff"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/internal/workers"
)

// Input is the bytes of one file.
type Input struct {
	io.ReaderAt
	Size int64

	// file and mapping may be nil.
	file    *os.File
	mapping *mapping
}

// Open opens a file and gives it to parse, whose result must close it.
func Open[File any](path string, mapped bool, parse func(*Input) (*File, error)) (*File, error) {
	// Opening a pipe would wait for its writer, so look first.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, InFile(path, Invalid("not a weight file but a directory, pipe or device"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	in := &Input{ReaderAt: file, Size: info.Size(), file: file}
	parsed, err := parse(in)
	if err != nil {
		file.Close()
		return nil, InFile(path, err)
	}
	if mapped {
		in.mapping = newMapping(in)
	}
	return parsed, nil
}

// Close closes the file, and may be called again.
func (in *Input) Close() error {
	if in.file == nil {
		return nil
	}
	if in.mapping != nil {
		in.mapping.close()
	}
	if err := in.file.Close(); !errors.Is(err, fs.ErrClosed) {
		return err
	}
	return nil
}

// Start returns the first bytes, as many as sniff.Identify needs.
func (in *Input) Start() ([]byte, error) {
	start := make([]byte, min(max(in.Size, 0), sniff.Size))
	return start, in.Fill(start, 0)
}

// Allocate returns uncleared memory for a tensor, if the machine has that much.
func Allocate(size int) ([]byte, error) {
	if err := dispatch.CheckMemory(size); err != nil {
		return nil, err
	}
	return bufpool.Allocate(size), nil
}

// Copy reads into memory from Allocate.
func (in *Input) Copy(offset int64, size int) ([]byte, error) {
	data, err := Allocate(size)
	if err != nil {
		return nil, err
	}
	return data, in.Fill(data, offset)
}

// Fill reads all of dst. Threads share a long read, since copying from the page
// cache into fresh memory is bound by one core.
func (in *Input) Fill(dst []byte, offset int64) error {
	const piece = 4 << 20
	return inParallel((len(dst)+piece-1)/piece, func(i int) error {
		part := dst[i*piece:][:min(piece, len(dst)-i*piece)]
		_, err := io.ReadFull(io.NewSectionReader(in, offset+int64(i*piece), int64(len(part))), part)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return Invalid("truncated file: it ends before byte %d", offset+int64(len(dst)))
		}
		return err
	})
}

// inParallel runs n tasks, and returns the error of the first that has one.
func inParallel(n int, task func(i int) error) error {
	errs := make([]error, n)
	err := workers.Run(context.Background(), dispatch.Threads(), n, func(i int) { errs[i] = task(i) })
	return cmp.Or(err, cmp.Or(errs...))
}
