package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThePageIsCurrent(t *testing.T) {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Equal(t, string(withTable(text)), string(text), "run go generate ./...")
}
