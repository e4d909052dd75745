package numpy_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/crc32"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/formats/numpy"
)

func build(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header+data...)
}

func shaped(shape, data string) []byte {
	return build("{'descr': '|u1', 'fortran_order': False, 'shape': "+shape+"}", data)
}

// zipped is an archive of one member, whose header edit may falsify.
func zipped(name string, data []byte, edit func(*zip.FileHeader)) []byte {
	var file bytes.Buffer
	size := uint64(len(data))
	member := &zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE(data), CompressedSize64: size, UncompressedSize64: size}
	if edit != nil {
		edit(member)
	}
	archive := zip.NewWriter(&file)
	w, _ := archive.CreateRaw(member)
	_, _ = w.Write(data)
	_ = archive.Close()
	return file.Bytes()
}

func load(data []byte) error {
	file, err := numpy.Read(bytes.NewReader(data), int64(len(data)), "x")
	if err == nil {
		_, err = file.Tensors()
	}
	return err
}

var good = shaped("(2,)", "ab")

var badFiles = []struct {
	message string
	file    []byte
}{
	{"Git LFS pointer", []byte("version https://git-lfs.github.com/spec/v1\n")},
	{"HTML", []byte("<html>")},
	{"pickle", []byte("\x80\x04\x95")},
	{"pickle", zipped("model/data.pkl", nil, nil)},
	{"no .npy in it", zipped("notes.txt", nil, nil)},
	{"version 4.0", []byte("\x93NUMPY\x04\x00")},
	{"limit of 10000", []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff")},
	{"invalid header", build("{'descr': '|u1'}", "")},
	{"invalid header", build(strings.Repeat("(", 9000), "")},
	{"invalid header", shaped("(2,), 'shape': (1,)", "a")},
	{"invalid header", shaped("(99999999999999999999,)", "")},
	{"integers", shaped("('2',)", "ab")},
	{"negative", shaped("(-2,)", "ab")},
	{"too many elements", shaped("(65536, 65536, 65536, 65536)", "")},
	{"truncated file: u8[200000000]", shaped("(200000000,)", "ab")},
	{"1 bytes at the end", shaped("(1,)", "ab")},
	{"not a NumPy array", zipped("x.npy", []byte("some other text"), nil)},
	{"checksum", zipped("x.npy", good, func(m *zip.FileHeader) { m.CRC32++ })},
	{"that it claims", zipped("x.npy", good, func(m *zip.FileHeader) { m.Method, m.UncompressedSize64 = zip.Deflate, 1<<40 })},
	{"past its end", zipped("x.npy", good, func(m *zip.FileHeader) { m.CompressedSize64 = 1 << 40 })},
}

func TestBadFilesAreNamed(t *testing.T) {
	for _, c := range badFiles {
		err := load(c.file)
		assert.ErrorIs(t, err, store.ErrFormat, "%.200q", c.file)
		assert.ErrorContains(t, err, c.message, "%.200q", c.file)
	}
}

func TestOtherWritersHeaders(t *testing.T) {
	assert.NoError(t, load(build(`{"shape":(1L,2L),"fortran_order":True,"descr":"u1"}`, "ab")))
	assert.NoError(t, load(bytes.Repeat(good, 2)))
}

func TestEveryTruncationIsNamed(t *testing.T) {
	for _, file := range [][]byte{good, zipped("x.npy", good, nil)} {
		require.NoError(t, load(file))
		for size := range len(file) {
			require.ErrorContains(t, load(file[:size]), "truncated", "%d bytes", size)
		}
	}
}

func TestAFalseSizeGetsNoMemory(t *testing.T) {
	const claimed = 100_000_000
	header := shaped("(100000000,)", "")
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.NoCompression)
	require.NoError(t, err)
	_, err = w.Write(append(header, make([]byte, claimed/1000)...))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	file := zipped("x.npy", packed.Bytes(), func(m *zip.FileHeader) {
		m.Method, m.UncompressedSize64 = zip.Deflate, uint64(len(header)+claimed)
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.ErrorContains(t, load(file), "truncated or damaged")
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(claimed/10))
}

func FuzzRead(f *testing.F) {
	file, err := os.ReadFile("testdata/stored.npz")
	require.NoError(f, err)
	f.Add(file)
	f.Add(zipped("x.npy", good, nil))
	for _, c := range badFiles {
		f.Add(c.file)
	}
	f.Fuzz(checkRead)
}

// FuzzHeader keeps the length right, so that mutations reach the literal.
func FuzzHeader(f *testing.F) {
	f.Add("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1), }", "abcd")
	f.Add("{'descr': [('a', '<i4', (2,))], 'fortran_order': False, 'shape': (), }", "")
	f.Fuzz(func(t *testing.T, header, data string) { checkRead(t, build(header, data)) })
}

// checkRead checks that each tensor either loads as described, or is refused as invalid.
func checkRead(t *testing.T, data []byte) {
	file, err := numpy.Read(bytes.NewReader(data), int64(len(data)), "x")
	if err != nil {
		require.ErrorIs(t, err, store.ErrFormat)
		require.NotContains(t, err.Error(), "\x1b")
		return
	}
	for _, p := range file.Parameters() {
		if x, err := file.Tensor(p.Name); err != nil {
			require.ErrorIs(t, err, store.ErrFormat)
		} else {
			require.Equal(t, p.Descriptor, x.Descriptor())
		}
	}
}
