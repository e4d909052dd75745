package main

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func committedFiles(t *testing.T, pattern string) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(backendsDir, pattern))
	require.NoError(t, err)
	files := map[string][]byte{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		if bytes.HasPrefix(content, []byte(header)) {
			files[path] = content
		}
	}
	return files
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	if testing.Short() {
		t.Skip("generates every kernel")
	}
	want, err := generate(allFamilies())
	require.NoError(t, err)
	got := committedFiles(t, "*/*_a[mr][dm]64.*")
	require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)))
	for path := range want {
		assert.True(t, bytes.Equal(want[path], got[path]), "%s is stale: run go generate ./...", path)
	}
}

// assemble returns the machine code that GNU as makes of the lines.
func assemble(t *testing.T, toolPrefix string, lines []string, flags ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(toolPrefix + "as"); err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs %sas", toolPrefix)
	}
	object := filepath.Join(t.TempDir(), "code")
	as := exec.CommandContext(t.Context(), toolPrefix+"as", append(flags, "-o", object)...)
	as.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	for _, command := range []*exec.Cmd{as, exec.CommandContext(t.Context(), toolPrefix+"objcopy", "-O", "binary", "-j", ".text", object)} {
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	code, err := os.ReadFile(object)
	require.NoError(t, err)
	return code
}

func TestNEONEncodingsMatchTheirComments(t *testing.T) {
	encoded := regexp.MustCompile(`WORD \$0x([0-9a-f]{8}) // (.*)`)
	opcodes := map[string]uint64{}
	for _, content := range committedFiles(t, "neon/*.s") {
		for _, match := range encoded.FindAllSubmatch(content, -1) {
			opcode, err := strconv.ParseUint(string(match[1]), 16, 32)
			require.NoError(t, err)
			if earlier, seen := opcodes[string(match[2])]; seen {
				require.Equal(t, earlier, opcode, "%s", match[2])
			}
			opcodes[string(match[2])] = opcode
		}
	}
	lines := slices.Sorted(maps.Keys(opcodes))
	require.NotEmpty(t, lines)
	code := assemble(t, "aarch64-linux-gnu-", lines, "-march=armv8.2-a+dotprod")
	require.Len(t, code, 4*len(lines))
	for i, line := range lines {
		require.Equal(t, uint64(binary.LittleEndian.Uint32(code[4*i:])), opcodes[line], line)
	}
}

func TestX86EncodingsMatchTheirComments(t *testing.T) {
	encoded := regexp.MustCompile(`(BYTE .*) // (.*)`)
	digits := strings.NewReplacer("BYTE $0x", "", "; ", "")
	lines, want := []string{".intel_syntax noprefix"}, ""
	for _, content := range committedFiles(t, "avx*/*.s") {
		for _, match := range encoded.FindAllStringSubmatch(string(content), -1) {
			lines, want = append(lines, match[2]), want+digits.Replace(match[1])
		}
	}
	require.Equal(t, want, hex.EncodeToString(assemble(t, "x86_64-linux-gnu-", lines)))
}
