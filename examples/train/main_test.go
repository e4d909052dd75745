package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLearns(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 100))
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	read := func(line string) (loss, percent float64) {
		_, err := fmt.Sscanf(line, "step %d: loss %f, %f%%", new(int), &loss, &percent)
		require.NoError(t, err, line)
		return loss, percent
	}
	firstLoss, firstPercent := read(lines[0])
	lastLoss, lastPercent := read(lines[len(lines)-1])
	assert.Less(t, firstPercent, 50.0, "guessing gets a quarter right")
	assert.Greater(t, lastPercent, 90.0)
	assert.Less(t, lastLoss, firstLoss/4)
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, run(ctx, io.Discard, 100), context.Canceled)
}
