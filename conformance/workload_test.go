package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

func TestWorkloadComputesItsRow(t *testing.T) {
	row, err := parseRow([]byte(`{"name":"layer","op":"linear","attrs":{"activation":"relu"},"inputs":[` +
		`{"dtype":"f32","shape":[2],"strides":[-1],"offset":1,"data":[1,2]},` +
		`{"dtype":"f32","shape":[2,2],"strides":[1,2],"data":[3,-4,5,6],"constant":true},` +
		`null,{"dtype":"f32","shape":[2],"data":[100,0]}]}`))
	require.NoError(t, err)
	w, err := NewWorkload(row)
	require.NoError(t, err)
	values, err := tensor.Values[float32](w.Run()[0])
	require.NoError(t, err)
	assert.Equal(t, []float32{2*3 + 1*5 + 100, 0}, values)

	w.Close()
	_, err = w.Time(time.Millisecond, Released)
	assert.Error(t, err, "a failed call has no time")
}

func TestRowOfAnOperationThatKilnLacks(t *testing.T) {
	row, err := parseRow([]byte(`{"name":"new","op":"teleport","attrs":{"to":1},"inputs":[]}`))
	require.NoError(t, err)
	assert.Equal(t, Timing{Name: "new", Lacking: true}, TimeRow(row, time.Second))
	_, err = NewWorkload(row)
	assert.ErrorIs(t, err, api.ErrUnsupported)
}

func BenchmarkRows(b *testing.B) {
	for _, name := range dispatch.Usable() {
		b.Run(name, func(b *testing.B) { Benchmark(b, name) })
	}
}
