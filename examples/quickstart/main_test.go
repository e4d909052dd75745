package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, 0))
	assert.Regexp(t, `^Backend: \w+ \(`, out.String())
	assert.Regexp(t, `17\D+22\D+27\D+22\D+29\D+36\D+27\D+36\D+45`, out.String())
	assert.Contains(t, out.String(), "the inner sizes 3 and 2 differ")
	assert.Regexp(t, `(?m)^matmul +\d+ µs +\d+ µs +[\d.]+x$`, out.String())
}
