package plugin

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// socketPair returns connected sockets that block, so that Go's poller stays out of their use.
func socketPair() (near, far *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}

// onDescriptor keeps a file open during a system call, which it repeats if a signal interrupts it.
func onDescriptor(file *os.File, call func(descriptor int) error) (failure error) {
	raw, err := file.SyscallConn()
	if err == nil {
		err = raw.Control(func(descriptor uintptr) {
			for failure = unix.EINTR; errors.Is(failure, unix.EINTR); {
				failure = call(int(descriptor))
			}
		})
	}
	return errors.Join(err, failure)
}

func sendSocket(inlet, socket *os.File) error {
	return onDescriptor(inlet, func(descriptor int) error {
		return unix.Sendmsg(descriptor, []byte{0}, unix.UnixRights(int(socket.Fd())), nil, unix.MSG_NOSIGNAL)
	})
}

// acceptSockets hands each socket that arrives to a goroutine of its own. It reports false
// if the descriptor is no Unix socket, since a wrapper script may have put another file there.
func acceptSockets(descriptor int, serve func(*os.File)) bool {
	if domain, err := unix.GetsockoptInt(descriptor, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil || domain != unix.AF_UNIX {
		return false
	}
	unix.CloseOnExec(descriptor)
	go func() {
		defer func() { _ = unix.Close(descriptor) }()
		for control := make([]byte, unix.CmsgSpace(4)); ; {
			n, size, _, _, err := unix.Recvmsg(descriptor, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
			if errors.Is(err, unix.EINTR) {
				continue
			} else if n <= 0 {
				return
			}
			// A socket that does not come through is closed, which the host notices.
			messages, _ := unix.ParseSocketControlMessage(control[:size])
			for _, message := range messages {
				sockets, _ := unix.ParseUnixRights(&message)
				for _, socket := range sockets {
					go serve(os.NewFile(uintptr(socket), "socket"))
				}
			}
		}
	}()
	return true
}

// awaitHangUp returns when a socket's other end writes no more, and reads nothing.
func awaitHangUp(socket *os.File) {
	_ = onDescriptor(socket, func(descriptor int) error {
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLRDHUP}}, -1)
		return err
	})
}

func closeWriting(socket *os.File) error {
	return onDescriptor(socket, func(descriptor int) error { return unix.Shutdown(descriptor, unix.SHUT_WR) })
}

// hangUp closes a socket, and wakes the threads that wait on it, which Close alone does not.
func hangUp(socket *os.File) {
	_ = onDescriptor(socket, func(descriptor int) error { return unix.Shutdown(descriptor, unix.SHUT_RDWR) })
	_ = socket.Close()
}
