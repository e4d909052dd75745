package plugin

import (
	"context"
	"runtime"
	"sync"
)

// directPerCPU bounds the direct streams, since each holds threads. More calls
// than that would wait for a CPU anyway, and go through gRPC.
const directPerCPU = 4

// idleStreams is a stack of the streams that carry no call. A new one costs as much as a call.
type idleStreams struct {
	mu      sync.Mutex
	streams []hostStream
}

func (s *idleStreams) push(stream hostStream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams = append(s.streams, stream)
}

func (s *idleStreams) pop() (stream hostStream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.streams) - 1; last >= 0 {
		stream, s.streams = s.streams[last], s.streams[:last]
	}
	return stream
}

// takeStream returns a stream for one call, a direct one if it can, and where to put it back.
func (p *process) takeStream() (stream hostStream, home *idleStreams, err error) {
	if stream = p.idleDirect.pop(); stream == nil {
		stream = p.openDirect()
	}
	if stream != nil {
		return stream, &p.idleDirect, nil
	}
	if stream = p.idleGRPC.pop(); stream == nil {
		stream, err = p.client.Serve(p.life)
	}
	return stream, &p.idleGRPC, err
}

// openDirect returns nil if no further direct stream is to be had.
func (p *process) openDirect() hostStream {
	if p.inlet == nil || !p.description.GetTakesDirectStreams() {
		return nil
	}
	if int(p.directStreams.Add(1)) > directPerCPU*runtime.GOMAXPROCS(0) {
		p.directStreams.Add(-1)
		return nil
	}
	life, end := context.WithCancel(p.life)
	near, far, err := socketPair()
	context.AfterFunc(life, func() {
		hangUp(near)
		p.directStreams.Add(-1)
	})
	if err == nil {
		err = sendSocket(p.inlet, far)
		_ = far.Close()
	}
	if err != nil {
		end()
		return nil
	}
	return &directHost{newDirectStream(near), end}
}
