package measure

import (
	"errors"
	"slices"
	"time"

	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
)

const (
	// A contestant has mostRounds batches, or fewer if single calls use up its time.
	mostRounds, fewestRounds = 5, 3
	// modelFactor is how many times longer a model is timed than an operation.
	modelFactor = 10
	mostCalls   = 1 << 26
)

// stopwatch holds one contestant's batches.
type stopwatch struct {
	*contestant
	calls, warmUp, rounds int
	times                 []float64
}

// timeAll gives the contestants their batches in turn, so that drift hits them alike.
func timeAll(all []*contestant, each time.Duration) {
	var watches []*stopwatch
	for _, one := range all {
		watch := &stopwatch{contestant: one}
		watch.calibrate(float64(each) / mostRounds)
		watches = append(watches, watch)
	}
	for round := range mostRounds {
		for _, watch := range watches {
			if round < watch.rounds {
				watch.times = append(watch.times, watch.batch())
			}
		}
	}
	for _, watch := range watches {
		if watch.outcome.Status == report.Timed {
			watch.outcome.NS, watch.outcome.Spread = summarise(watch.times)
		}
	}
}

// calibrate chooses the calls that fill a batch of the given nanoseconds.
func (s *stopwatch) calibrate(batch float64) {
	s.calls = 1
	perCall := s.batch()
	for perCall > 0 && perCall*float64(s.calls) < batch/4 && s.calls < mostCalls {
		s.calls = int(min(batch/2/perCall, 100*float64(s.calls), mostCalls))
		perCall = s.batch()
	}
	if perCall == 0 {
		return
	}
	s.calls, s.rounds = int(min(max(batch/perCall, 1), mostCalls)), fewestRounds
	if perCall < 2*batch {
		// The others have had the caches, and its workers are asleep.
		s.warmUp, s.rounds = max(s.calls/4, 1), mostRounds
	}
}

// batch returns the nanoseconds per call, or 0 if the contestant is out of this row.
func (s *stopwatch) batch() float64 {
	if s.outcome.Status != report.Timed {
		return 0
	}
	var requests []peer.Request
	for _, calls := range []int{s.warmUp, s.calls} {
		if calls > 0 {
			requests = append(requests, peer.Request{Do: peer.Time, Calls: calls})
		}
	}
	answer, err := s.process.Ask(requests...)
	if err == nil && answer.NS <= 0 {
		err = errors.New("the answer has no time")
	}
	if err != nil {
		s.fail(report.Failed, err)
		return 0
	}
	return answer.NS / float64(s.calls)
}

// summarise returns the median, and half of the interquartile range as a share of it.
func summarise(times []float64) (median, spread float64) {
	slices.Sort(times)
	n := len(times)
	return times[n/2], (times[n-1-n/4] - times[n/4]) / 2 / times[n/2]
}
