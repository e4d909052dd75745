//go:build unix

package kerneltest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// fenced returns whole pages with an inaccessible one on either side.
func fenced(t *testing.T, bytes int) []byte {
	t.Helper()
	page := os.Getpagesize()
	bytes = (bytes + page - 1) / page * page
	all, err := unix.Mmap(-1, 0, bytes+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(all)) })
	inside := all[page : page+bytes]
	require.NoError(t, unix.Mprotect(inside, unix.PROT_READ|unix.PROT_WRITE))
	return inside
}
