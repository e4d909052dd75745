package loadtest

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

const width = 64

// model has a weight of each kind that requests share: plain, quantized, packed, and
// filters that are transformed at their first use.
type model struct{ table, filters, qkv, output *tensor.Tensor }

func newModel() *model {
	g := tensor.NewGenerator(1)
	weight := func(shape ...int) *tensor.Tensor { return g.Normal(tensor.F32, 0, 0.1, shape...) }
	return &model{
		table:   weight(1024, width),
		filters: weight(width, width, 3, 3).PrepareConv(),
		qkv:     weight(3*width, width).PrepareLinear(),
		output:  weight(width, width).Quantize(quant.Q8Channel),
	}
}

// answer runs a request, whose number decides its size and values, in s, which may be nil.
func (m *model) answer(s *tensor.Scope, request int) ([]byte, error) {
	defer s.Close()
	rows := 4 + request%13
	ids := tensor.NewGenerator(uint64(request)).In(s).Integers(tensor.I32, 0, 1024, rows*16)
	image := m.table.IndexSelect(0, ids).View(1, rows, 16, width).Permute(0, 3, 1, 2)
	x := image.Conv(m.filters, nil, tensor.ConvOptions{Padding: []int{1, 1}}).Permute(0, 2, 3, 1).Reshape(1, -1, width)
	qkv := x.Linear(m.qkv, nil).View(1, rows*16, 3, width).Transpose(1, 2).Chunk(3, 1)
	y := tensor.Attention(qkv[0], qkv[1], qkv[2], tensor.AttentionOptions{}).Linear(m.output, nil).Gelu().Add(x)
	spectrum, _ := y.LayerNorm(nil, nil, 1e-5).RFFT(width, -1)
	best, _ := spectrum.Softmax(-1).TopK(3, -1, true)
	return best.Bytes()
}

// serialAnswers come from a model of their own, so that the callers meet weights that nothing has used yet.
func serialAnswers(t testing.TB, requests int) (answers [][]byte) {
	m := newModel()
	for request := range requests {
		answer, err := m.answer(tensor.NewScope(t.Context(), tensor.WithThreads(1)), request)
		require.NoError(t, err)
		answers = append(answers, answer)
	}
	return answers
}

// serve answers each request on a goroutine of its own, every other one in a scope.
func (m *model) serve(t *testing.T, want [][]byte) {
	var callers sync.WaitGroup
	for request := range want {
		callers.Go(func() {
			var s *tensor.Scope
			if request%2 == 0 {
				s = tensor.NewScope(t.Context())
			}
			got, err := m.answer(s, request)
			assert.NoError(t, err)
			assert.Equal(t, want[request], got, "request %d", request)
		})
	}
	callers.Wait()
}

func TestManyCallersGetTheBitsOfOne(t *testing.T) {
	want := serialAnswers(t, 64)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 8} {
		runtime.GOMAXPROCS(procs)
		newModel().serve(t, want)
	}

	ctx, stop := context.WithCancel(t.Context())
	var changer sync.WaitGroup
	changer.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			runtime.GOMAXPROCS([]int{1, 4, 2, 16}[i%4])
			time.Sleep(time.Millisecond)
		}
	})
	newModel().serve(t, want)
	stop()
	changer.Wait()
}
