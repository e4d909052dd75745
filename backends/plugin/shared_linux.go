package plugin

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// sharedMemory is a mapped file that has no name.
type sharedMemory struct {
	file  *os.File
	bytes []byte
}

// newSharedMemory seals the size, since touching a page that a plugin had cut off would kill the host.
func newSharedMemory(size int) (*sharedMemory, error) {
	descriptor, err := unix.MemfdCreate("kiln-staging", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	m := &sharedMemory{file: os.NewFile(uintptr(descriptor), "staging")}
	if err = m.file.Truncate(int64(size)); err == nil {
		_, err = unix.FcntlInt(m.file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err == nil {
		m.bytes, err = mapShared(descriptor, uint64(size))
	}
	if err != nil {
		return nil, errors.Join(err, m.file.Close())
	}
	return m, nil
}

// mapShared checks the size, since a wrapper script may have put another file at the descriptor.
func mapShared(descriptor int, size uint64) ([]byte, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(descriptor, &stat); err != nil {
		return nil, err
	}
	if uint64(stat.Size) != size || uint64(int(size)) != size {
		return nil, errors.ErrUnsupported
	}
	bytes, err := unix.Mmap(descriptor, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err == nil {
		_ = unix.Madvise(bytes, unix.MADV_DONTDUMP) // A core dump would fill every page.
	}
	return bytes, err
}

func (m *sharedMemory) discard(start, end int) {
	// Should it fail, the pages only stay.
	_ = unix.Fallocate(int(m.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(start), int64(end-start))
}

func (m *sharedMemory) close() {
	_ = unix.Munmap(m.bytes)
	_ = m.file.Close()
}
