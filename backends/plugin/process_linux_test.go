package plugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kiln/kiln/tensor"
)

// isDead also counts a process that nobody has waited for.
func isDead(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || bytes.Contains(stat, []byte(") Z "))
}

func TestThePluginEndsWithItsHost(t *testing.T) {
	directory := t.TempDir()
	host := exec.Command(must(os.Executable()))
	host.Env = []string{roleVariable + "=host", "TMPDIR=" + directory}
	output := must(host.StdoutPipe())
	require.NoError(t, host.Start())
	var pid int
	must(fmt.Fscan(output, &pid))
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	require.NoError(t, host.Process.Kill())
	require.Error(t, host.Wait())
	assert.Eventually(t, func() bool { return isDead(pid) }, time.Minute, time.Millisecond)
	assert.Empty(t, must(os.ReadDir(directory)))
}

func TestThePluginOutlivesTheThreadThatOpenedIt(t *testing.T) {
	var b *backend
	var opener sync.WaitGroup
	var thread int
	opener.Go(func() {
		runtime.LockOSThread() // never unlocked, so the thread ends
		thread, b = syscall.Gettid(), opened(t, playing("builtin"), platformTransport)
	})
	opener.Wait()
	first := b.latest.process
	require.Eventually(t, func() bool { return thread == os.Getpid() || isDead(thread) }, time.Minute, time.Millisecond)
	require.NoError(t, negate(t.Context(), b, 1))
	assert.Same(t, first, b.latest.process)
}

func TestClosing(t *testing.T) {
	t.Parallel()
	for frozen, want := range map[bool]string{false: "exit status 0", true: "signal: killed"} {
		b := opened(t, playing("builtin"), platformTransport)
		if pid := pidOf(b); frozen {
			require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
			require.NoError(t, unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WSTOPPED|unix.WNOWAIT, nil))
		}
		require.NoError(t, b.Close())
		assert.Equal(t, want, b.latest.process.child.command.ProcessState.String())
	}
}

func TestTheStagingAreaCannotShrink(t *testing.T) {
	b := opened(t, playing("moody"), platformTransport)
	require.True(t, b.description.GetMapsStaging())
	assert.ErrorContains(t, negate(t.Context(), b, shrink), syscall.EPERM.Error())
	assert.NoError(t, negate(t.Context(), b, 1))
}

func TestFramesAreApartAndTheirPagesGoBack(t *testing.T) {
	s, random := newStaging(must(newSharedMemory(1<<20))), rand.New(rand.NewPCG(1, 2))
	defer s.close()
	out := map[int][]byte{}
	for i := range 500 {
		if frame, start := s.take(1 + random.IntN(1<<17)); frame != nil {
			out[start] = frame
			copy(frame, bytes.Repeat([]byte{byte(i)}, len(frame)))
		}
		s.discardUnused()
		for start, frame := range out {
			if i == 499 || random.IntN(12) == 0 {
				require.Equal(t, len(frame), bytes.Count(frame, frame[:1]))
				s.giveBack(start)
				delete(out, start)
			}
		}
	}
	blocks := func() int64 { return must(s.memory.file.Stat()).Sys().(*syscall.Stat_t).Blocks }
	require.Positive(t, blocks())
	s.discardUnused()
	assert.Zero(t, blocks())
}

func TestKillsUnderLoad(t *testing.T) {
	kills := 200
	if testing.Short() {
		kills = 20
	}
	directory := t.TempDir()
	t.Setenv("TMPDIR", directory)
	descriptors := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	before := descriptors()
	b := opened(t, playing("builtin"), platformTransport)
	shared := scopeOn(t.Context(), b)
	defer shared.Close()
	twice := shared.Use(tensor.Eye(tensor.F32, 64, 64).MulScalar(2)).PrepareLinear()

	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	var successes, faults atomic.Int64
	for caller := range 4 {
		callers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				s, value, rows := shared.Child(tensor.WithContext(ctx)), float32(4*i+caller), 1+i%100
				got, err := tensor.Values[float32](s.Full(tensor.F32, value, rows, 64).Linear(twice, nil))
				if s.Close(); err == nil {
					successes.Add(1)
					assert.True(t, slices.Equal(slices.Repeat([]float32{2 * value}, rows*64), got))
				} else if errors.Is(err, ErrFault) {
					faults.Add(1)
				} else {
					assert.ErrorIs(t, err, context.Canceled)
				}
			}
		})
	}
	var victims []int
	for random := rand.New(rand.NewPCG(3, 4)); len(victims) < kills; {
		p, err := b.running(ctx)
		if err != nil {
			continue
		}
		// Most are let work first, or the pauses between restarts would grow.
		for len(victims)%10 != 0 && !p.worked.Load() {
			time.Sleep(100 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		require.NoError(t, p.child.command.Process.Kill())
		<-p.life.Done()
		victims = append(victims, p.child.command.Process.Pid)
	}
	stop()
	callers.Wait()
	require.NoError(t, b.Close())

	assert.Positive(t, successes.Load())
	assert.Positive(t, faults.Load())
	for _, pid := range victims {
		assert.NoDirExists(t, fmt.Sprint("/proc/", pid))
	}
	assert.Eventually(t, func() bool { return descriptors() <= before }, 10*time.Second, time.Millisecond)
	assert.Empty(t, must(os.ReadDir(directory)))
}

func TestAnyTemporaryDirectoryWillDo(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{strings.Repeat("long", 30), "a|b"} {
		directory := parent + "/" + name
		require.NoError(t, os.Mkdir(directory, 0o700))
		t.Setenv("TMPDIR", directory)
		assert.NoError(t, negate(t.Context(), opened(t, playing("builtin"), platformTransport), 1))
	}
}
