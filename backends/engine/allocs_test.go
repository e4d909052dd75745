//go:build !race

// Under the race detector, sync.Pool drops items at random.

package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kiln/kiln/api"
)

func TestSmallCallsDoNotAllocate(t *testing.T) {
	matrix, row := api.ViewOf(make([]float32, 128), 4, 32), api.ViewOf(make([]float32, 32), 32)
	for _, c := range []*api.Call{
		{Op: api.Add, In: []api.View{matrix, matrix}},
		{Op: api.Add, In: []api.View{matrix, row}},
		{Op: api.Clamp, In: []api.View{matrix, row}},
		{Op: api.Sum, In: []api.View{matrix}},
		{Op: api.Cat, In: []api.View{matrix, matrix}},
		{Op: api.MatMul, In: []api.View{matrix, row}},
		{Op: api.Linear, In: []api.View{matrix, matrix}},
	} {
		planCall(t, c)
		var err error
		assert.Zero(t, testing.AllocsPerRun(20, func() { err = genericBackend.Run(c) }), c.String())
		assert.NoError(t, err)
	}
}
