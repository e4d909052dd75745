//go:build !race

package workers

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testing.AllocsPerRun would leave one thread, and so no workers.
func TestRunAllocatesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const runs = 1000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range runs {
		require.NoError(t, Run(t.Context(), 0, 4, func(int) {}))
	}
	runtime.ReadMemStats(&after)
	assert.Zero(t, (after.Mallocs-before.Mallocs)/runs)
}
