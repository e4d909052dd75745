package numpy

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/kiln/kiln/formats/internal/sniff"
	"github.com/kiln/kiln/formats/internal/store"
)

const (
	extension = ".npy"
	// maxRatio is the most that deflate can shrink anything.
	maxRatio = 1032
	// A member that claims to shrink more than trustedRatio must prove it before it gets memory.
	trustedRatio = 16
)

func archiveEntries(in *store.Input) ([]store.Entry, error) {
	archive, err := zip.NewReader(in, in.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	members := slices.DeleteFunc(archive.File, func(m *zip.File) bool { return strings.HasSuffix(m.Name, "/") })
	switch {
	case slices.ContainsFunc(members, func(m *zip.File) bool { return path.Base(m.Name) == "data.pkl" }):
		return nil, store.Invalid("not a NumPy file but %s", sniff.Pickle)
	case len(members) > 0 && !slices.ContainsFunc(members, isArray):
		return nil, store.Invalid("not a NumPy file but a zip archive with no .npy in it")
	case len(members) > store.MaxTensors:
		return nil, store.Invalid("%d tensors are more than the limit of %d", len(members), store.MaxTensors)
	}
	var entries []store.Entry
	room := uint64(in.Size)
	for _, m := range members {
		if m.CompressedSize64 > room {
			return nil, store.Invalid("the archive's members overlap, or go on past its end")
		}
		room -= m.CompressedSize64
		name := strings.TrimSuffix(m.Name, extension)
		e, err := memberEntry(in, m, name)
		if err != nil {
			return nil, store.InTensor(name, damaged(err))
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func isArray(m *zip.File) bool { return strings.HasSuffix(m.Name, extension) }

// damaged makes an error of zip or flate match ErrFormat.
func damaged(err error) error {
	if _, ofSystem := errors.AsType[*fs.PathError](err); err == nil || ofSystem || errors.Is(err, store.ErrFormat) {
		return err
	}
	return store.Invalid("truncated or damaged archive: %v", err)
}

func memberEntry(in *store.Input, m *zip.File, name string) (e store.Entry, err error) {
	if !isArray(m) {
		e.Name, e.Unsupported = name, &store.UnsupportedError{Name: name, DType: "not an array", Shape: []int{}}
		return e, nil
	}
	start, err := m.DataOffset()
	if err != nil {
		return e, err
	}
	compressed := m.Method != zip.Store
	if start < 0 || int64(m.CompressedSize64) > in.Size-start || m.UncompressedSize64 > math.MaxInt64 ||
		m.UncompressedSize64/maxRatio > m.CompressedSize64 || !compressed && m.UncompressedSize64 != m.CompressedSize64 {
		return e, store.Invalid("the archive cannot hold the %d bytes that it claims", m.UncompressedSize64)
	}
	r, err := m.Open()
	if err != nil {
		return e, err
	}
	defer r.Close()
	checksum := crc32.NewIEEE()
	if e, err = readHeader(io.TeeReader(r, checksum), name); err != nil {
		return e, err
	}
	if err := checkSize(&e, int64(m.UncompressedSize64)); err != nil {
		return e, err
	}
	headerSize, headerSum, size := e.Offset, checksum.Sum32(), e.ByteSize()
	e.Input, e.Offset, e.Compressed = in, start+headerSize, compressed
	e.Extract = func() (data []byte, err error) {
		if compressed {
			data, err = inflate(m, headerSize, size)
		} else {
			data, err = in.Copy(start+headerSize, size)
		}
		if err == nil && crc32.Update(headerSum, crc32.IEEETable, data) != m.CRC32 {
			err = damaged(zip.ErrChecksum)
		}
		return data, err
	}
	return e, nil
}

func inflate(m *zip.File, headerSize int64, size int) ([]byte, error) {
	if m.UncompressedSize64/trustedRatio > m.CompressedSize64 {
		if err := readMember(m, int64(m.UncompressedSize64), nil); err != nil {
			return nil, err
		}
	}
	data, err := store.Allocate(size)
	if err != nil {
		return nil, err
	}
	return data, readMember(m, headerSize, data)
}

// readMember skips some bytes, and then fills dst.
func readMember(m *zip.File, skip int64, dst []byte) error {
	r, err := m.Open()
	if err != nil {
		return damaged(err)
	}
	defer r.Close()
	if _, err = io.CopyN(io.Discard, r, skip); err == nil {
		_, err = io.ReadFull(r, dst)
	}
	return damaged(err)
}
