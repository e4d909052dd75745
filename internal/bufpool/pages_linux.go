package bufpool

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// useHugePages spares a large buffer most of its page faults and TLB misses,
// on systems that give huge pages only on request. The range is rounded outwards,
// into the Go heap around it, or a buffer of a few megabytes would hold hardly one.
func useHugePages(memory []byte) {
	if len(memory) >= hugePage/2 {
		start, end := addresses(memory)
		advise(start&^(hugePage-1), (end+hugePage-1)&^(hugePage-1), syscall.MADV_HUGEPAGE)
	}
}

// DiscardPages gives a buffer's whole pages back to the system now. An idle
// process would otherwise hold them for minutes, until its next collection.
func DiscardPages(memory []byte) {
	page := uintptr(os.Getpagesize())
	start, end := addresses(memory)
	advise((start+page-1)&^(page-1), end&^(page-1), syscall.MADV_DONTNEED)
	runtime.KeepAlive(memory)
}

func addresses(memory []byte) (start, end uintptr) {
	start = uintptr(unsafe.Pointer(&memory[0]))
	return start, start + uintptr(len(memory))
}

// advise ignores a refusal, which costs only speed.
func advise(start, end, advice uintptr) {
	if start < end {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, advice)
	}
}
