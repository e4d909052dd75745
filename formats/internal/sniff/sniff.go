// Package sniff recognises the files that people get in place of the weights
// they wanted, so that a reader's error can say what happened.
package sniff

import "strings"

// Size is how many of a file's first bytes Identify needs.
const Size = 512

const pickle = "a pickle checkpoint (torch.save), which Kiln does not read because loading one can run code; convert it to safetensors"

var signatures = []struct{ prefix, description string }{
	{"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
	{"<", "an HTML or XML page, probably an error from the server that it was downloaded from"},
	{"{", "JSON text, such as a server's error or the index of a sharded checkpoint"},
	{"\x80\x02", pickle},
	{"\x80\x03", pickle},
	{"\x80\x04", pickle},
	{"\x80\x05", pickle},
	{"PK\x03\x04", "a zip archive, such as NumPy's .npz or " + pickle},
	{"GGUF", "a GGUF file"},
	{"\x93NUMPY", "a NumPy .npy file"},
}

// Identify describes a file from its first bytes, as in "a GGUF file". It
// returns "" for one that it does not know.
func Identify(start []byte) string {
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
