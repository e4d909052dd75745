package measure

import (
	"io"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/conformance"
)

// TestMain doubles as a fake peer, whose one result is its argument.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "fake" {
		os.Exit(m.Run())
	}
	x, _ := strconv.ParseFloat(os.Args[2], 32)
	_ = peer.Library{Load: func(*peer.Request) (*peer.Job, error) {
		return &peer.Job{
			Results: []peer.Tensor{{DType: api.F32}}, Data: [][]byte{api.Bytes([]float32{float32(x)})},
			Repeat: func(n int) (time.Duration, error) { return time.Duration(n), nil },
		}, nil
	}}.Serve(os.Stdin, os.Stdout)
}

func TestOnlyPeersThatAgreeAreTimed(t *testing.T) {
	row, err := conformance.ParseRow([]byte(`{"name":"a","op":"neg","inputs":[{"dtype":"f32","shape":[],"data":[-1]}]}`))
	require.NoError(t, err)
	c := Contest{Each: time.Millisecond, Progress: io.Discard}
	for name, x := range map[string]string{"near": "1.00001", "far": "1.01"} {
		c.Programs = append(c.Programs, peer.Program{Name: name, Command: []string{os.Args[0], "fake", x}})
	}
	c.Programs = append([]peer.Program{{Name: peer.Kiln, Command: []string{os.Args[0], "fake", "1"}}, {Name: "gone", Command: []string{t.TempDir() + "/gone"}}}, c.Programs...)
	r := &report.Report{Threads: 1}
	require.NoError(t, c.Run(t.Context(), []*conformance.Case{row}, r))
	for name, want := range map[string]report.Status{"near": report.Timed, "far": report.Differs, "gone": report.Missing} {
		require.Equal(t, want, r.Rows[0].Outcomes[name].Status, name)
	}
	require.Error(t, r.Err())
}
