package store

import (
	"math"
	"runtime"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/tensor"
)

// mapping is a file in memory. It lasts until its Input is closed or unreachable
// and every tensor has been given back.
type mapping struct {
	mutex   sync.Mutex
	data    mmap.MMap
	tensors int
	closed  bool
}

// newMapping returns nil where the system, the file system or the address space
// allows none. Tensors are copies then.
func newMapping(in *Input) *mapping {
	if in.Size > math.MaxInt {
		return nil
	}
	data, err := mmap.MapRegion(in.file, int(in.Size), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil
	}
	m := &mapping{data: data}
	runtime.AddCleanup(in, (*mapping).close, m)
	return m
}

// lend returns the tensor at an offset, or nil if the file is closed.
func (m *mapping) lend(d api.Descriptor, offset int64) *tensor.Tensor {
	var data []byte
	m.change(func() {
		if !m.closed {
			data = m.data[offset:][:d.ByteSize()]
			m.tensors++
		}
	})
	if data == nil {
		return nil
	}
	return tensor.Borrow(d, data, func() {
		m.change(func() {
			m.tensors--
			m.evict(int(offset), len(data))
		})
	})
}

// evict takes a range out of the process's resident memory, so that a program which
// converts one tensor at a time never holds the whole file. The range is widened by
// what the system may have mapped along with it. Reading any of it maps it again.
func (m *mapping) evict(offset, size int) {
	const mappedTogether = 2 << 20
	after := min(mappedTogether, len(m.data)-offset-size)
	bufpool.DiscardPages(m.data[max(offset-mappedTogether, 0) : offset+size+after])
}

func (m *mapping) close() { m.change(func() { m.closed = true }) }

// change runs edit under the lock, and unmaps the file if that left it unused.
func (m *mapping) change(edit func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if edit(); m.closed && m.tensors == 0 && m.data != nil {
		_ = m.data.Unmap() // It fails only for an address that is not mapped.
	}
}
