package plugin

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

func TestAFaultFailsOneCall(t *testing.T) {
	for mood, want := range map[float32]string{crash: "ended with exit status 7", hang: "did not answer neg within its timeout"} {
		b := opened(t, playing("moody"), platformTransport)
		if mood == hang {
			b.config.Timeout = 500 * time.Millisecond
		}
		err := negate(t.Context(), b, mood)
		require.ErrorIs(t, err, ErrFault)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "last words")
		b.config.Timeout = defaultTimeout
		assert.NoError(t, negate(t.Context(), b, 1))
	}
}

func TestAPanicDoesNotEndThePlugin(t *testing.T) {
	b := opened(t, playing("moody"), platformTransport)
	pid := pidOf(b)
	assert.ErrorContains(t, negate(t.Context(), b, panics), "panicked: a bug")
	assert.Equal(t, pid, pidOf(b))
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	s := scopeOn(t.Context(), opened(t, playing("moody"), platformTransport))
	defer s.Close()
	values := []float32{crash, 1}
	x := s.Use(tensor.Wrap(values))
	require.ErrorIs(t, x.SetAdd(x, x), ErrFault)
	assert.Equal(t, []float32{crash, 1}, must(tensor.Values[float32](x)))

	values[0] = declines
	require.ErrorIs(t, x.SetAdd(x, x), api.ErrUnsupported)
	assert.Equal(t, []float32{declines, 1}, must(tensor.Values[float32](x)))

	values[0] = 2
	require.NoError(t, x.SetAdd(x, x))
	assert.Equal(t, []float32{4, 2}, values)
}

func TestKeepingAWeightDoesNotEndTheBackOff(t *testing.T) {
	b := opened(t, playing("moody"), platformTransport)
	s := scopeOn(t.Context(), b)
	defer s.Close()
	x, weight := tensor.FromSliceIn(s, []float32{crash}, 1, 1), tensor.FromSliceIn(s, []float32{1}, 1, 1).PrepareLinear()
	for _, pause := range []time.Duration{0, firstPause, 2 * firstPause} {
		require.ErrorIs(t, x.Linear(weight, nil).Err(), ErrFault)
		assert.Equal(t, pause, b.latest.pause)
	}
}

func TestNonsense(t *testing.T) {
	for lie, want := range map[string]string{
		"another id": "that of another call", "no status": "unknown status 0", "odd status": "unknown status 99",
		"no data": "bytes too few", "much data": "more data", "empty": "no result", "silence": "broke off a call",
	} {
		t.Run(lie, func(t *testing.T) {
			t.Parallel()
			s := scopeOn(t.Context(), opened(t, playing("liar", lie), transport{mutualTLS: platformTransport.mutualTLS}))
			defer s.Close()
			err := tensor.FromSliceIn(s, []float32{1}).Neg().Err()
			require.ErrorIs(t, err, ErrFault)
			assert.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, "last words")
		})
	}
	s := scopeOn(t.Context(), opened(t, playing("moody"), platformTransport))
	defer s.Close()
	x := tensor.FromSliceIn(s, []float32{badBool})
	assert.ErrorContains(t, x.Lt(x).Err(), "neither 0 nor 1")
}

func TestCancelling(t *testing.T) {
	for name, via := range transports {
		b := opened(t, playing("moody"), via)
		p := must(b.running(t.Context()))
		for _, mood := range []float32{awaitCancel, hang} {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			require.ErrorIs(t, negate(ctx, b, mood), context.DeadlineExceeded, name)
			cancel()
			require.NoError(t, negate(t.Context(), b, 1), name)
			if mood == awaitCancel && p.staging != nil {
				require.Eventually(t, func() bool { return framesOut(p.staging) == 0 }, time.Minute, time.Millisecond)
			}
		}
		assert.NoError(t, p.life.Err(), "the process lives on")
		if p.staging != nil {
			assert.LessOrEqual(t, framesOut(p.staging), 1)
		}
		p.kill(errClosed)
	}
}

func framesOut(s *staging) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.taken)
}

func TestFailedStarts(t *testing.T) {
	mute := playing("mute")
	mute.Timeout = 100 * time.Millisecond
	for want, config := range map[string]Config{
		`exit status 3 before its handshake; it printed:` + "\n" + `    no device \x1b[2J`: playing("quitter"),
		"did not start within its timeout":                                                 mute,
		`is no Kiln plugin: its first line, "hello"`:                                       playing("greeter", "hello"),
		`speaks protocol version "2"`:                                                      playing("greeter", "1|2|unix|DIR/s|grpc|"),
		"a certificate that was not asked for":                                             playing("greeter", "1|1|unix|DIR/s|grpc|MIIB"),
		"must use a socket in":                                                             playing("greeter", "1|1|unix|DIR/../s|grpc|"),
		"or loopback with TLS":                                                             playing("greeter", "1|1|tcp|127.0.0.1:0|grpc|"),
		"did not describe itself":                                                          playing("greeter", "1|1|unix|DIR/s|grpc|"),
	} {
		_, err := open(config, transport{sharedMemory: true})
		require.ErrorIs(t, err, ErrFault, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestRestartsBackOff(t *testing.T) {
	b := opened(t, playing("once", filepath.Join(t.TempDir(), "ran")), platformTransport)
	require.ErrorContains(t, negate(t.Context(), b, crash), "exit status 7")
	for pause := firstPause; pause <= shortPause; pause *= 2 {
		require.ErrorContains(t, negate(t.Context(), b, 1), "exit status 4")
		require.Equal(t, pause, b.latest.pause)
	}
	err := negate(t.Context(), b, 1)
	require.ErrorIs(t, err, ErrFault)
	assert.ErrorContains(t, err, "exit status 4")
	assert.Greater(t, b.latest.pause, shortPause)

	require.NoError(t, b.Close())
	assert.ErrorIs(t, negate(t.Context(), b, 1), api.ErrArgument)
}
