package tensor

import (
	"sync/atomic"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// storage is the memory behind a tensor and its views. It is recycled with its
// buffer, so a stale tensor may point at one that holds other data by now: the
// generation tells them apart. Read the plain fields only while it is pinned.
type storage struct {
	// state is generation<<generationShift | released | the number of pins. One
	// word holds all three, so that a release cannot slip between a check and a pin.
	state atomic.Uint64
	data  []byte
	// buffer is nil unless data came from the pool.
	buffer *bufpool.Buffer
	weight *preparedWeight
	// quant, if not nil, says how data encodes the elements.
	quant *api.Quantized
	// giveBack, if not nil, tells the lender of data that it is no longer used.
	giveBack func()
	// keeper is the scope that will release the storage, if any.
	keeper  atomic.Pointer[Scope]
	failure atomic.Pointer[error]
}

const (
	generationShift = 25
	released        = 1 << (generationShift - 1)
	pinMask         = released - 1
	// A storage is dropped at lastGeneration, so that no generation comes twice.
	lastGeneration = ^uint64(released | pinMask)
	// maxPins leaves room for the pin that release takes.
	maxPins = pinMask - 1
)

// newStorage returns uncleared memory from the pool.
func newStorage(bytes int) (*storage, error) {
	if err := bufpool.CheckSize(bytes); err != nil {
		return nil, err
	}
	buffer := bufpool.Get(bytes)
	s, ok := buffer.Header.(*storage)
	if !ok {
		s = new(storage)
		buffer.Header = s
	}
	s.buffer, s.data = buffer, buffer.Bytes
	return s, nil
}

// generation is the state of the current loan when it is neither pinned nor released.
func (s *storage) generation() uint64 { return s.state.Load() &^ (released | pinMask) }

func (s *storage) holds(generation uint64) bool { return s.state.Load()&^pinMask == generation }

func (s *storage) pin(generation uint64) error {
	for {
		state := s.state.Load()
		if state&^pinMask != generation {
			return ErrReleased
		}
		if state&pinMask >= maxPins {
			return api.Errorf(ErrTooLarge, "a tensor is in use as more than %d operands at once", maxPins)
		}
		if s.state.CompareAndSwap(state, state+1) {
			break
		}
	}
	if failure := s.failure.Load(); failure != nil {
		s.unpin()
		return *failure
	}
	return nil
}

func (s *storage) unpin() {
	if state := s.state.Add(^uint64(0)); state&(released|pinMask) == released {
		s.recycle(s.state.Add(released))
	}
}

// release ends a loan, at once or when the last pin goes.
func (s *storage) release(generation uint64) {
	// Adding released twice carries into the generation.
	if next := generation + 2*released; s.state.CompareAndSwap(generation, next) {
		s.recycle(next)
		return
	}
	for {
		state := s.state.Load()
		if state&^pinMask != generation {
			return
		}
		if s.state.CompareAndSwap(state, state+released+1) {
			s.unpin()
			return
		}
	}
}

func (s *storage) recycle(nextGeneration uint64) {
	if s.weight != nil {
		s.weight.release()
	}
	if s.giveBack != nil {
		s.giveBack()
	}
	if s.keeper.Load() != nil {
		s.keeper.Store(nil)
	}
	if s.failure.Load() != nil {
		s.failure.Store(nil)
	}
	buffer := s.buffer
	s.data, s.buffer, s.weight, s.quant = nil, nil, nil, nil
	if buffer == nil {
		return
	}
	if nextGeneration == lastGeneration {
		buffer.Header = nil
	}
	buffer.Release()
}

func (s *storage) fail(err error) { s.failure.CompareAndSwap(nil, &err) }
