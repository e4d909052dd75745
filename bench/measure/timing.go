package measure

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
)

const (
	// A contestant has at least usualBatches, or fewestBatches if single calls use up its time.
	usualBatches, fewestBatches = 5, 3
	// wantedBatch holds a garbage collection even of the smallest results. More time
	// buys more batches, not longer ones, since a shared host's speed changes quickly.
	wantedBatch = 10 * time.Millisecond
	// A peer that is farBehind times as slow as Kiln on an operation, and whose call outlasts
	// its whole time, is timed once. Such calls would be most of a run.
	farBehind = 10
	// leastWarmUp lets a process that was stopped wake its workers, and the system
	// spread them over the cores, which can take a tick of its scheduler.
	leastWarmUp = float64(4 * time.Millisecond)
	// longCall is a call so long that it needs no warm-up.
	longCall  = 4 * leastWarmUp
	mostCalls = 1 << 26
)

// stopwatch holds one contestant's batches. Its times are in nanoseconds.
type stopwatch struct {
	*contestant
	// length is that of one batch.
	length float64
	// best is the least time per call so far. Batches are sized by it, since the first calls are cold.
	best    float64
	batches int
	times   []float64
}

// timeAll gives the contestants, Kiln first, their batches in turn, so that drift hits them alike.
func timeAll(all []*contestant, each time.Duration) {
	var watches []*stopwatch
	batches := max(usualBatches, int(each/wantedBatch))
	for _, one := range all {
		watch := &stopwatch{contestant: one, length: float64(each) / float64(batches), best: math.Inf(1), batches: batches}
		watches = append(watches, watch)
		watch.calibrate(watches[0])
	}
	for range batches {
		for _, watch := range watches {
			if len(watch.times) < watch.batches {
				watch.times = append(watch.times, watch.batch())
			}
		}
	}
	for _, watch := range watches {
		if watch.outcome.Status == report.Timed {
			watch.outcome.NS, watch.outcome.Spread = summarise(watch.times)
			watch.outcome.Batches = len(watch.times)
		}
	}
}

// calibrate finds about how long a call takes. A long one that outlasts the contestant's time counts as a batch.
func (s *stopwatch) calibrate(kiln *stopwatch) {
	perCall := s.ask(0, 1)
	if perCall > max(s.length*float64(s.batches), longCall) {
		s.times, s.batches = []float64{perCall}, fewestBatches
		if report.IsPeer(s.Name) && s.request.Op != peer.ModelOp && perCall > farBehind*kiln.best {
			s.batches = 1
		}
		return
	}
	for calls := 1; perCall > 0 && perCall*float64(calls) < s.length/4 && calls < mostCalls; {
		calls = min(s.callsIn(s.length/2), 100*calls)
		perCall = s.ask(0, calls)
	}
}

// callsIn returns the calls that fill the given time.
func (s *stopwatch) callsIn(ns float64) int { return int(min(math.Ceil(ns/s.best), mostCalls)) }

// batch starts with a warm-up, as the others have had the caches, unless one call is long enough not to care.
func (s *stopwatch) batch() float64 {
	warmUp := max(s.length/4, leastWarmUp)
	if s.best > longCall {
		warmUp = 0
	}
	return s.ask(s.callsIn(warmUp), s.callsIn(s.length))
}

// ask returns the time per call, or 0 if the contestant is out of this row.
func (s *stopwatch) ask(warmUp, calls int) float64 {
	if s.outcome.Status != report.Timed {
		return 0
	}
	answer, err := s.process.Ask(peer.Request{Do: peer.Time, WarmUp: warmUp, Calls: calls}, peer.Patience)
	if err == nil && answer.NS <= 0 {
		err = errors.New("the answer has no time")
	}
	if err != nil {
		s.fail(report.Failed, err)
		return 0
	}
	perCall := answer.NS / float64(calls)
	s.best = min(s.best, perCall)
	return perCall
}

// summarise returns the median, and half of the interquartile range as a share of it.
func summarise(times []float64) (median, spread float64) {
	slices.Sort(times)
	n := len(times)
	return times[n/2], (times[n-1-n/4] - times[n/4]) / 2 / times[n/2]
}
