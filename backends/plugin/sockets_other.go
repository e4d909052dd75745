//go:build !linux

package plugin

import (
	"errors"
	"os"
)

// socketPair fails here, so every stream is gRPC's.
func socketPair() (near, far *os.File, err error) { return nil, nil, errors.ErrUnsupported }

func sendSocket(_, _ *os.File) error         { return errors.ErrUnsupported }
func acceptSockets(int, func(*os.File)) bool { return false }
func awaitHangUp(*os.File)                   {}
func closeWriting(*os.File) error            { return errors.ErrUnsupported }
func hangUp(*os.File)                        {}
