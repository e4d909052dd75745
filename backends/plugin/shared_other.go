//go:build !linux

package plugin

import (
	"errors"
	"os"
)

// sharedMemory is not to be had here, since no other system can seal its size.
type sharedMemory struct {
	file  *os.File
	bytes []byte
}

func newSharedMemory(int) (*sharedMemory, error) { return nil, errors.ErrUnsupported }
func mapShared(int, uint64) ([]byte, error)      { return nil, errors.ErrUnsupported }
func (*sharedMemory) discard(_, _ int)           {}
func (*sharedMemory) close()                     {}
