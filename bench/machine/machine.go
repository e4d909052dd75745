// Package machine measures what this machine can do at best: its multiply-add
// peak for each instruction set, and its bandwidth at each level of cache.
package machine

//go:generate go run ./gen

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/cpuid/v2"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/internal/bufpool"
)

// Limits is the best that the given number of threads reached together.
type Limits struct {
	CPU     string `json:"cpu"`
	Threads int    `json:"threads"`
	// Peaks has an entry for each vector backend that this CPU can run, the widest first.
	Peaks []Peak `json:"peaks"`
	// Levels runs from the first-level cache to main memory.
	Levels []Level `json:"levels"`
}

// Peak is an instruction set's rate in GFLOP/s, with a multiply-add counted as two.
type Peak struct {
	Backend string  `json:"backend"`
	F32     float64 `json:"f32"`
	F64     float64 `json:"f64"`
	// I8 is the rate of products of bytes. Where no instruction sums them exactly, they are widened to 16 bits.
	I8 float64 `json:"i8"`
}

// Level is a cache, or main memory.
type Level struct {
	Name string `json:"name"`
	// Bytes is what it holds for all the threads together, or 0 for main memory.
	Bytes int `json:"bytes"`
	// Read and Copy are in GB/s. A copy counts the bytes that it reads and those that it writes.
	Read float64 `json:"read"`
	Copy float64 `json:"copy"`
}

// LevelFor returns the first level that holds the given bytes.
func (l *Limits) LevelFor(bytes int) Level {
	return l.Levels[slices.IndexFunc(l.Levels, func(level Level) bool { return bytes <= level.Bytes || level.Bytes == 0 })]
}

// Raise keeps the better of two measurements of one machine, since a disturbance only ever lowers one.
func (l *Limits) Raise(again *Limits) {
	for i, p := range again.Peaks {
		l.Peaks[i].F32, l.Peaks[i].F64 = max(l.Peaks[i].F32, p.F32), max(l.Peaks[i].F64, p.F64)
		l.Peaks[i].I8 = max(l.Peaks[i].I8, p.I8)
	}
	for i, level := range again.Levels {
		l.Levels[i].Read, l.Levels[i].Copy = max(l.Levels[i].Read, level.Read), max(l.Levels[i].Copy, level.Copy)
	}
}

type probe func(dst, src *byte, n int)

type probes struct {
	// roundBytes, divided by an element's size, is the operations in one round of a peak.
	roundBytes                                    int
	peakF32, peakF64, peakI8, peakI16, read, copy probe
	// hasI8 says that this CPU can run peakI8.
	hasI8 bool
}

// probeSets is filled by the generated files, by the name of the backend.
var probeSets = map[string]probes{}

// sinkBytes holds what a probe computes.
const sinkBytes = 4096

// Measure takes about a second. Nothing else should run meanwhile.
func Measure(threads int) (*Limits, error) {
	limits := &Limits{CPU: cpuid.CPU.BrandName, Threads: threads}
	for _, name := range dispatch.Usable() {
		if set, ok := probeSets[name]; ok {
			p := Peak{Backend: name, F32: peak(threads, set.peakF32, set.roundBytes/4), F64: peak(threads, set.peakF64, set.roundBytes/8)}
			if set.hasI8 {
				p.I8 = peak(threads, set.peakI8, set.roundBytes)
			} else {
				p.I8 = peak(threads, set.peakI16, set.roundBytes/2)
			}
			limits.Peaks = append(limits.Peaks, p)
		}
	}
	if limits.Peaks == nil {
		return nil, errors.New("the machine's limits need a vector backend, and none can run here")
	}
	widest, caches := probeSets[limits.Peaks[0].Backend], cpuid.CPU.Cache
	inner := 0
	for i, bytes := range []int{caches.L1D * threads, caches.L2 * threads, caches.L3} {
		if bytes > inner {
			// Well inside this level, and past the one before.
			tested := max(bytes/2, inner+(bytes-inner)/8)
			if inner > 0 {
				tested = min(tested, 4*inner)
			}
			limits.Levels, inner = append(limits.Levels, widest.level(fmt.Sprint("L", i+1), bytes, threads, tested)), bytes
		}
	}
	limits.Levels = append(limits.Levels, widest.level("memory", 0, threads, max(8*inner, 256<<20)))
	return limits, nil
}

func peak(threads int, run probe, perRound int) float64 {
	const rounds = 20_000
	return rate(threads, rounds*perRound, 0, func(_ []byte, sink *byte) { run(sink, nil, rounds) })
}

func (p probes) level(name string, holds, threads, tested int) Level {
	each := tested / threads &^ 511
	// Off a multiple of 4096, so that loads are not mistaken for the stores before them.
	half := each/2 - 256
	return Level{
		Name: name, Bytes: holds,
		Read: rate(threads, each, each, func(data []byte, sink *byte) { p.read(sink, &data[0], each) }),
		Copy: rate(threads, 2*half, each, func(data []byte, _ *byte) { p.copy(&data[0], &data[each-half], half) }),
	}
}

// rate runs pass on all threads at once, each with bytes of its own, and returns
// the best of several trials in units of work per nanosecond.
func rate(threads, workPerPass, bytes int, pass func(data []byte, sink *byte)) (best float64) {
	const trials, trialTime = 7, 10 * time.Millisecond
	buffers := make([]*bufpool.Buffer, threads)
	for i := range buffers {
		buffers[i] = bufpool.Get(bytes + sinkBytes)
		defer buffers[i].Release()
		// Pages that were never written all share one page of zeros.
		for j := 0; j < len(buffers[i].Bytes); j += 512 {
			buffers[i].Bytes[j] = 1
		}
	}
	for passes, done := 1, 0; done < trials; {
		var all sync.WaitGroup
		start := time.Now()
		for _, buffer := range buffers {
			all.Go(func() {
				for range passes {
					pass(buffer.Bytes, &buffer.Bytes[bytes])
				}
			})
		}
		all.Wait()
		if elapsed := time.Since(start); elapsed < trialTime {
			passes *= 2
		} else {
			best, done = max(best, float64(threads)*float64(passes)*float64(workPerPass)/float64(elapsed)), done+1
		}
	}
	return best
}
