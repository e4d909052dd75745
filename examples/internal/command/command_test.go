package command

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlagsStandAmongTheWordsUntilTwoDashes(t *testing.T) {
	flags := Flags("", io.Discard)
	verbose := flags.Bool("v", false, "")
	words, err := Parse(flags, []string{"a", "-v", "b", "--", "-c", "-d"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "-c", "-d"}, words)
	assert.True(t, *verbose)

	_, err = Parse(flags, []string{"a", "-c"})
	assert.ErrorIs(t, err, ErrUsage)
}
