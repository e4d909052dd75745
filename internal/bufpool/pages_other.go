//go:build !linux

package bufpool

// Outside Linux, pages are left to the Go runtime.

func useHugePages([]byte) {}

// DiscardPages does nothing.
func DiscardPages([]byte) {}
