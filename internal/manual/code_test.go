package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// A program may be followed by what it prints.
	program    = regexp.MustCompile("(?s)```go\n(package main\n.*?)```\n(?:\n```text\n(.*?)```)?")
	kilnColumn = regexp.MustCompile("(?m)^\\| `.*\\|.*\\| `(.+)` \\|$")
)

// withGo runs a subcommand of go on a source file, as a part of Kiln's module, and returns what it prints.
func withGo(t *testing.T, subcommand, source string) string {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	file := filepath.Join(t.TempDir(), "main.go")
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	command := exec.CommandContext(t.Context(), "go", subcommand, "-buildvcs=false", file)
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, "%s", &stderr)
	return string(output)
}

func TestProgramsPrintWhatTheirPagesSay(t *testing.T) {
	all := pages(t)
	require.Equal(t, 1, strings.Count(all["README.md"], "```go"), "all of the README's Go is one program")
	require.Regexp(t, program, all["README.md"])
	for name, text := range all {
		for _, match := range program.FindAllStringSubmatch(text, -1) {
			t.Run(name, func(t *testing.T) {
				if source, want := match[1], match[2]; want == "" {
					withGo(t, "vet", source)
				} else {
					assert.Equal(t, want, withGo(t, "run", source))
				}
			})
		}
	}
}

func TestThePortingTableCompiles(t *testing.T) {
	var calls []string
	for _, match := range kilnColumn.FindAllStringSubmatch(pages(t)["docs/porting.md"], -1) {
		calls = append(calls, match[1])
	}
	require.NotEmpty(t, calls)
	withGo(t, "build", `package porting
import "github.com/kiln/kiln/tensor"
func _(x, y, w, b, q, k, v, mask, index *tensor.Tensor, values []float32) {
`+strings.Join(calls, "\n")+"\n}")
}
