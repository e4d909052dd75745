package minilm_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func batchOf(sentences, tokens int) [][]int32 {
	row := make([]int32, tokens)
	for i := range row {
		row[i] = int32(1000 + 7*i)
	}
	return slices.Repeat([][]int32{row}, sentences)
}

func TestManyCallersGetTheBitsOfOne(t *testing.T) {
	model, batch := realModel(t), batchOf(1, 9)
	want, err := model.EmbedBatch(t.Context(), batch)
	require.NoError(t, err)
	var callers sync.WaitGroup
	for range 32 {
		callers.Go(func() {
			got, err := model.EmbedBatch(t.Context(), batch)
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
		callers.Go(func() {
			got, err := model.EmbedUnreleased(batch)
			assert.NoError(t, err)
			assert.Equal(t, want[0], got)
		})
	}
	callers.Wait()
}

// BenchmarkCallers shares its requests among one goroutine or many, with scopes and without.
func BenchmarkCallers(b *testing.B) {
	model := realModel(b)
	for _, size := range [][2]int{{1, 16}, {1, 128}, {4, 128}} {
		batch := batchOf(size[0], size[1])
		for _, callers := range []int{1, 64} {
			for _, scoped := range []bool{true, false} {
				b.Run(fmt.Sprintf("%dx%d/callers=%d/scoped=%v", size[0], size[1], callers, scoped), func(b *testing.B) {
					var started atomic.Int64
					var group sync.WaitGroup
					for range callers {
						group.Go(func() {
							var err error
							for err == nil && started.Add(1) <= int64(b.N) {
								if scoped {
									_, err = model.EmbedBatch(b.Context(), batch)
								} else {
									_, err = model.EmbedUnreleased(batch)
								}
							}
							assert.NoError(b, err)
						})
					}
					group.Wait()
				})
			}
		}
	}
}
