package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBackendsOfAnOutsideModule(t *testing.T) {
	if testing.Short() {
		t.Skip("builds another module")
	}
	t.Parallel()
	module, err := filepath.Abs("testdata/outside")
	require.NoError(t, err)
	// A workspace supplies Kiln's requirements, so the module needs no go.sum that could go stale.
	workspace := t.TempDir()
	goCommand := func(dir string, args ...string) string {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir, command.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(workspace, "go.work"))
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	goCommand(workspace, "work", "init", module, filepath.Join(module, "../../.."))
	output := goCommand(module, "test", "-vet=off", "-v", "-bench=.", "-benchtime=1x")
	assert.Contains(t, output, "--- PASS: TestNegator/neg/f32/special ")
	assert.Contains(t, output, "--- SKIP: TestNegator/neg/f64/special ")
	assert.Contains(t, output, "--- PASS: TestKernelSet/neg/f64/special ")
	assert.Regexp(t, `BenchmarkNegator/elementwise/neg/collected\S*\s+1\s`, output)
	assert.NotContains(t, output, "BenchmarkNegator/matmul")
}
