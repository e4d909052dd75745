package tensor_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProgramThatImportsOnlyTensorStaysSmall(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	goCommand := func(arguments ...string) string {
		command := exec.CommandContext(t.Context(), "go", arguments...)
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	goCommand("build", "-buildvcs=false", "-o", filepath.Join(t.TempDir(), "minimal"), "./testdata/minimal")
	packages := goCommand("list", "-buildvcs=false", "-deps", "./testdata/minimal")
	assert.Contains(t, packages, "kiln/backends/avx2")
	assert.NotRegexp(t, "cobra|grpc|protobuf|go-plugin|testify", packages)
}
