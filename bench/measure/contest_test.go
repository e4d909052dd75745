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

// TestMain doubles as a fake peer. Its arguments are its one result, or "hang", and the
// nanoseconds that it claims for a call. It claims a hundred times that without a warm-up.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "fake" {
		os.Exit(m.Run())
	}
	x, _ := strconv.ParseFloat(os.Args[2], 32)
	perCall, _ := strconv.Atoi(os.Args[3])
	warmUp, timing := 0, true
	repeat := func(calls int) (time.Duration, error) {
		if timing = !timing; !timing {
			warmUp = calls
		} else if warmUp == 0 {
			calls *= 100
		}
		return time.Duration(calls * perCall), nil
	}
	_ = peer.Library{Load: func(*peer.Request) (*peer.Job, error) {
		if os.Args[2] == "hang" {
			time.Sleep(time.Hour)
		}
		return &peer.Job{Results: []peer.Tensor{{DType: api.F32}}, Data: [][]byte{api.Bytes([]float32{float32(x)})}, Repeat: repeat}, nil
	}}.Serve(os.Stdin, os.Stdout)
}

func fake(name, result, perCall string) peer.Program {
	return peer.Program{Name: name, Command: []string{os.Args[0], "fake", result, perCall}}
}

// race runs one row, whose result is 1, through a fake Kiln and the given peers.
func race(t *testing.T, patience time.Duration, peers ...peer.Program) *report.Report {
	t.Helper()
	c := Contest{Programs: append([]peer.Program{fake(peer.Kiln, "1", "10")}, peers...), Each: time.Millisecond, Patience: patience, Progress: io.Discard}
	r := &report.Report{Threads: 1}
	require.NoError(t, c.Run(t.Context(), []*conformance.Case{parse(t, "neg", "{}", `{"dtype":"f32","shape":[],"data":[-1]}`)}, r))
	return r
}

func TestOnlyPeersThatAgreeAreTimed(t *testing.T) {
	r := race(t, time.Minute, fake("near", "1.00001", "10"), fake("far", "1.01", "10"), peer.Program{Name: "gone", Command: []string{t.TempDir() + "/gone"}})
	for name, want := range map[string]report.Status{"near": report.Timed, "far": report.Differs, "gone": report.Missing} {
		require.Equal(t, want, r.Rows[0].Outcomes[name].Status, name)
	}
	require.Error(t, r.Err())
}

func TestShortCallsAreTimedWarmAndHopelessOnesOnce(t *testing.T) {
	outcomes := race(t, time.Minute, fake("hopeless", "1", "1000000000")).Rows[0].Outcomes
	require.Equal(t, &report.Outcome{Status: report.Timed, NS: 10, Batches: usualBatches}, outcomes[peer.Kiln])
	require.Equal(t, 1, outcomes["hopeless"].Batches)
}

func TestAPeerThatHangsIsDroppedFromTheRow(t *testing.T) {
	r := race(t, 10*time.Millisecond, fake("stuck", "hang", "1"))
	require.Equal(t, report.Slow, r.Rows[0].Outcomes["stuck"].Status)
	require.NoError(t, r.Err())
}
