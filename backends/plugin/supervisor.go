package plugin

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
)

// A plugin that has worked restarts at once. With each run that has not, the pause
// doubles. A call sits out a short pause, and fails during a longer one.
const (
	firstPause   = 20 * time.Millisecond
	shortPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
)

// supervisor keeps a plugin running, for as long as there are calls.
type supervisor struct {
	config      *Config
	transport   transport
	description *pb.Description
	// life ends with Close.
	life context.Context
	end  context.CancelCauseFunc

	mu     sync.Mutex
	latest *attempt
}

// attempt is one start of the plugin, after a pause.
type attempt struct {
	pause time.Duration
	due   time.Time
	// previous is why the plugin is not running.
	previous error
	// process or err is set when settled closes.
	settled chan struct{}
	process *process
	err     error
}

func supervise(config *Config, via transport, first *process) *supervisor {
	s := &supervisor{config: config, transport: via, description: first.description}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.latest = &attempt{settled: make(chan struct{}), process: first}
	close(s.latest.settled)
	return s
}

// running returns the live process, and starts one if need be.
func (s *supervisor) running(ctx context.Context) (*process, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, api.Errorf(api.ErrArgument, "plugin %q is closed", s.config.Path)
	}
	if s.latest.isOver() {
		s.latest = s.latest.next()
		go s.restart(s.latest)
	}
	a := s.latest
	s.mu.Unlock()
	if wait := time.Until(a.due); wait > shortPause {
		return nil, fmt.Errorf("the next start is in %v, since %w", wait.Round(time.Millisecond), a.previous)
	}
	select {
	case <-a.settled:
		return a.process, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *attempt) isOver() bool {
	select {
	case <-a.settled:
		return a.err != nil || a.process.life.Err() != nil
	default:
		return false
	}
}

func (a *attempt) next() *attempt {
	next := &attempt{previous: a.err, settled: make(chan struct{})}
	if a.err == nil {
		next.previous = a.process.fault(nil)
	}
	if a.err != nil || !a.process.worked.Load() {
		next.pause = min(max(2*a.pause, firstPause), longestPause)
	}
	next.due = time.Now().Add(next.pause)
	return next
}

func (s *supervisor) restart(a *attempt) {
	defer close(a.settled)
	select {
	case <-time.After(a.pause):
	case <-s.life.Done():
	}
	// Close interrupts a start, but lets a running plugin exit by itself.
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer context.AfterFunc(s.life, func() { interrupt(errClosed) })()
	p, err := start(ctx, s.config, s.transport)
	if err == nil && !proto.Equal(p.description, s.description) {
		p, err = nil, p.fault(errors.New("describes itself differently since it restarted"))
	}
	a.process, a.err = p, err
}

// Close ends the plugin, by force if it takes more than a moment.
func (s *supervisor) Close() error {
	s.mu.Lock()
	s.end(errClosed)
	a := s.latest
	s.mu.Unlock()
	if <-a.settled; a.process != nil {
		a.process.close()
	}
	return nil
}
