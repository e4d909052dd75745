package plugin

import (
	"math/bits"
	"slices"
	"sync"
	"time"
)

const (
	// stagingSize is 64 GiB, or 256 MiB with 32-bit addresses. Only the pages in use take memory.
	stagingSize = 1 << (20 + bits.UintSize/4)
	pageSize    = 1 << 12
	// idleStaging is how long unused pages are kept.
	idleStaging = 2 * time.Second
)

// staging hands out frames of the memory that is shared with one process.
type staging struct {
	mu     sync.Mutex
	memory *sharedMemory
	// taken is sorted. The first gap that fits is used, which keeps few pages warm.
	taken []extent
	// touched is the end of the pages that may be in memory.
	touched int
	idle    *time.Timer
	closed  bool
}

type extent struct{ start, end int }

func newStaging(memory *sharedMemory) *staging {
	s := &staging{memory: memory}
	s.idle = time.AfterFunc(idleStaging, s.discardUnused)
	return s
}

// take returns a frame and its start, or nil if there is no room.
func (s *staging) take(size int) (frame []byte, start int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || size >= len(s.memory.bytes) {
		return nil, 0
	}
	length, i := (size/pageSize+1)*pageSize, 0
	for ; i < len(s.taken) && s.taken[i].start-start < length; i++ {
		start = s.taken[i].end
	}
	if length > len(s.memory.bytes)-start {
		return nil, 0
	}
	s.taken = slices.Insert(s.taken, i, extent{start, start + length})
	if start+length >= s.touched {
		s.touched = start + length
		s.idle.Reset(idleStaging)
	}
	return s.memory.bytes[start : start+size], start
}

func (s *staging) giveBack(start int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken = slices.DeleteFunc(s.taken, func(e extent) bool { return e.start == start })
	s.freeIfDone()
}

// discardUnused frees the pages past the last frame, once no call has reached their end for a while.
func (s *staging) discardUnused() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	used := 0
	if len(s.taken) > 0 {
		used = s.taken[len(s.taken)-1].end
		s.idle.Reset(idleStaging)
	}
	s.memory.discard(used, s.touched)
	s.touched = used
}

// close frees the memory as soon as no frame is out.
func (s *staging) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.idle.Stop()
	s.freeIfDone()
}

func (s *staging) freeIfDone() {
	if s.closed && len(s.taken) == 0 {
		s.memory.close()
	}
}
