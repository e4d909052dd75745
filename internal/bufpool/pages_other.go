//go:build !linux

package bufpool

// Outside Linux, pages are left to the Go runtime.

func useHugePages([]byte) {}

func discardPages([]byte) {}
