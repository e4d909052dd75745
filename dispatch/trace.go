package dispatch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/kiln/kiln/api"
)

// Event describes a call that has ended.
type Event struct {
	Op api.Op
	// An absent input has the zero descriptor.
	Inputs, Outputs []api.Descriptor
	// Backend ran the call. It is "none" where quantized rows were copied as they are stored.
	Backend string
	// Fallback says why the chosen backend did not run it as it was, and is otherwise empty.
	Fallback string
	Duration time.Duration
	Err      error
}

// WithTrace returns a dispatcher for the same backends that passes each call to
// hook when it has ended, on the caller's goroutine.
func (d *Dispatcher) WithTrace(hook func(Event)) *Dispatcher {
	traced := *d
	traced.trace = hook
	return &traced
}

func (d *Dispatcher) runTraced(c *api.Call) error {
	start := time.Now()
	ran, lowered, err := d.route(c)
	event := eventOf(c, ran.name, time.Since(start), err)
	switch {
	case ran == d.chosen && !lowered:
	case d.chosen.accepts(c):
		event.Fallback = d.chosen.name + " declined it"
	default:
		event.Fallback = d.chosen.whyDeclined(c)
	}
	d.trace(event)
	return err
}

// RunOutside calls run, which does the work of c without a backend, and traces it.
func (d *Dispatcher) RunOutside(c *api.Call, run func() error) error {
	if d.trace == nil {
		return run()
	}
	start := time.Now()
	err := run()
	d.trace(eventOf(c, "none", time.Since(start), err))
	return err
}

func eventOf(c *api.Call, backend string, took time.Duration, err error) Event {
	return Event{Op: c.Op, Inputs: describe(c.In), Outputs: describe(c.Out), Backend: backend, Duration: took, Err: err}
}

func describe(views []api.View) []api.Descriptor {
	descriptors := make([]api.Descriptor, len(views))
	for i := range views {
		descriptors[i] = views[i].Descriptor()
	}
	return descriptors
}

// Profile adds up events by operation, inputs and backend. The zero Profile is
// empty, and safe for concurrent use.
type Profile struct {
	mutex  sync.Mutex
	totals profileTotals
}

type profileTotals map[profileKey]profileTotal

type profileKey struct{ call, backend, fallback string }

type profileTotal struct {
	calls int
	time  time.Duration
}

// maxProfileRows keeps a long trace of changing shapes small. Further shapes share their operation's row.
const maxProfileRows = 1000

// Record is a hook for WithTrace.
func (p *Profile) Record(e Event) {
	var inputs []string
	for _, input := range e.Inputs {
		if input != (api.Descriptor{}) {
			inputs = append(inputs, input.String())
		}
	}
	key := profileKey{fmt.Sprintf("%v(%s)", e.Op, strings.Join(inputs, ", ")), e.Backend, e.Fallback}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.totals == nil {
		p.totals = profileTotals{}
	}
	if _, known := p.totals[key]; !known && len(p.totals) >= maxProfileRows {
		key.call = e.Op.String() + "(other shapes)"
	}
	p.totals.add(key, profileTotal{1, e.Duration})
}

// String is two tables with the costliest rows first. One has the operations,
// which shows those whose shapes keep changing. The other tells their inputs apart.
func (p *Profile) String() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	operations := profileTotals{}
	for key, total := range p.totals {
		name, _, _ := strings.Cut(key.call, "(")
		operations.add(profileKey{call: name, backend: key.backend}, total)
	}
	return operations.table("operation") + "\n" + p.totals.table("call")
}

func (totals profileTotals) add(key profileKey, more profileTotal) {
	totals[key] = profileTotal{totals[key].calls + more.calls, totals[key].time + more.time}
}

func (totals profileTotals) table(heading string) string {
	var whole time.Duration
	for _, total := range totals {
		whole += total.time
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "share\ttime\tcalls\tbackend\t"+heading)
	for _, key := range slices.SortedFunc(maps.Keys(totals), func(a, b profileKey) int {
		return cmp.Or(cmp.Compare(totals[b].time, totals[a].time), cmp.Compare(a.call, b.call))
	}) {
		total, call := totals[key], key.call
		if key.fallback != "" {
			call += ", since " + key.fallback
		}
		fmt.Fprintf(table, "%.1f%%\t%v\t%d\t%s\t%s\n",
			100*float64(total.time)/float64(max(whole, 1)), total.time.Round(time.Microsecond), total.calls, key.backend, call)
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return text.String()
}
