// Package sniff recognises the files that people get in place of the weights
// they wanted, so that a reader's error can say what happened.
package sniff

import (
	"encoding/binary"
	"strings"
)

// Size is how many of a file's first bytes Identify needs.
const Size = 512

const maxSafetensorsHeader = 100_000_000

// Pickle describes what torch.save writes.
const Pickle = "a pickle checkpoint (torch.save), which Kiln does not read because loading one can run code; convert it to safetensors"

var signatures = []struct{ prefix, description string }{
	{"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
	{"<", "an HTML or XML page, probably an error from the server that it was downloaded from"},
	{"{", "JSON text, such as a server's error or the index of a sharded checkpoint"},
	{"\x80\x02", Pickle},
	{"\x80\x03", Pickle},
	{"\x80\x04", Pickle},
	{"\x80\x05", Pickle},
	{"PK\x03\x04", "a zip archive, such as NumPy's .npz or " + Pickle},
	{"GGUF", "a GGUF file"},
	{"\x93NUMPY", "a NumPy .npy file"},
	{"\x1f\x8b", "a gzip archive; unpack it first"},
	{"\x89HDF", "an HDF5 file, which Kiln does not read"},
}

// Identify describes a file from its first bytes, as in "a GGUF file". It
// returns "" for one that it does not know.
func Identify(start []byte) string {
	// This format has no signature, and its header's length can look like any other's.
	if len(start) > 8 && binary.LittleEndian.Uint64(start) <= maxSafetensorsHeader && start[8] == '{' {
		return "a safetensors file"
	}
	text := strings.TrimLeft(strings.TrimPrefix(string(start), "\ufeff"), " \t\r\n")
	for _, s := range signatures {
		if strings.HasPrefix(text, s.prefix) {
			return s.description
		}
	}
	return ""
}

// But completes "not a ... file" with what the file is, if that is known.
func But(start []byte) string {
	if other := Identify(start); other != "" {
		return " but " + other
	}
	return ""
}
