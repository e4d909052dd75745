package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kiln/kiln/bench/peer"
)

type table struct {
	title string
	head  []string
	lines [][]string
}

func (t *table) add(cells ...string) { t.lines = append(t.lines, cells) }

func (r *Report) setting() string {
	cpu := r.Platform
	if r.Limits != nil {
		cpu = r.Limits.CPU + ", " + cpu
	}
	return fmt.Sprintf("%s; backend %s; threads: %d; %s", cpu, r.Backend, r.Threads, r.Date)
}

// worstFirst sorts failed rows first and lacking ones last. Between them, rows
// go by their ratio to the fastest peer, or else by their share of the limit.
func worstFirst(rows []Row) []Row {
	key := func(row Row) []float64 {
		if row.failed() {
			return nil
		}
		return []float64{cmp.Or(row.ratio(fastest), math.Inf(1)), cmp.Or(row.share(peer.Kiln), math.Inf(1)), -row.ns(peer.Kiln)}
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b Row) int { return slices.Compare(key(a), key(b)) })
}

// rowTable has a column for each of the given peers.
func rowTable(title string, rows []Row, peers []string) table {
	t := table{title: title, head: slices.Concat([]string{"row", "kiln", "collected", "of limit", fastest}, peers)}
	for _, row := range worstFirst(rows) {
		share, best := percent(row.share(peer.Kiln)), times(row.ratio(fastest))
		if row.share(peer.Kiln) > 0 {
			share += " " + row.Limit.By
		}
		if row.failed() {
			best = "FAILED"
		}
		cells := []string{row.Name, row.cell(peer.Kiln, duration), row.cell(peer.KilnCollected, duration), share, best}
		for _, name := range peers {
			cells = append(cells, row.cell(name, func(ns float64) string {
				if row.failed() {
					return duration(ns)
				}
				return times(row.ratio(name))
			}))
		}
		t.add(cells...)
	}
	return t
}

// lossTable lists the operations on which some peer is faster.
func (r *Report) lossTable() table {
	t := table{title: "Rows that a peer wins", head: []string{"row", "kiln", "of limit", "fastest peer", "its time", "ratio"}}
	for _, row := range worstFirst(r.operations()) {
		if ratio := row.ratio(fastest); 0 < ratio && ratio < 1 {
			peers := r.peers()
			winner := peers[slices.IndexFunc(peers, func(name string) bool { return row.ns(name) == row.ns(fastest) })]
			t.add(row.Name, row.cell(peer.Kiln, duration), percent(row.share(peer.Kiln)), winner, row.cell(winner, duration), times(ratio))
		}
	}
	return t
}

func (r Row) cell(name string, format func(ns float64) string) string {
	switch o := r.Outcomes[name]; {
	case o == nil:
		return none
	case o.Status != Timed:
		return string(o.Status)
	case o.Batches == 1:
		return format(o.NS)
	default:
		return fmt.Sprintf("%s ±%.0f%%", format(o.NS), 100*o.Spread)
	}
}

func (r *Report) meanTable() table {
	names := append([]string{fastest}, r.peers()...)
	t := table{title: "Geometric means (rows counted)", head: append([]string{"family"}, names...)}
	for _, f := range append(r.sets(), families(r.operations())...) {
		cells := []string{f.name}
		for _, name := range names {
			cell := none
			if ratio, n := meanRatio(f.rows, name); n > 0 {
				cell = fmt.Sprintf("%s (%d)", times(ratio), n)
			}
			cells = append(cells, cell)
		}
		if _, n := meanRatio(f.rows, fastest); n > 0 {
			t.add(cells...)
		}
	}
	return t
}

// eachOutcome visits the outcomes by row, and then by contestant.
func (r *Report) eachOutcome(visit func(row Row, name string, o *Outcome)) {
	for _, row := range r.Rows {
		for _, c := range r.Contestants {
			if o := row.Outcomes[c.Name]; o != nil {
				visit(row, c.Name, o)
			}
		}
	}
}

func (r *Report) modelTable() table {
	t := table{title: "Models", head: []string{"row", "library", "latency", "load", "peak memory"}}
	r.eachOutcome(func(row Row, name string, o *Outcome) {
		if row.Model && o.Status == Timed {
			t.add(row.Name, name, row.cell(name, duration), duration(o.LoadNS), taken("%.0f MB", float64(o.PeakBytes)/1e6))
		}
	})
	return t
}

func (r *Report) failureTable() table {
	t := table{title: "Failures", head: []string{"row", "library", "status", "why"}}
	r.eachOutcome(func(row Row, name string, o *Outcome) {
		if o.failed() {
			t.add(row.Name, name, string(o.Status), o.Note)
		}
	})
	return t
}

func (r *Report) limitTable() table {
	t := table{title: "The machine's limits", head: []string{"limit", "measured"}}
	if r.Limits == nil {
		return t
	}
	for _, p := range r.Limits.Peaks {
		t.add(p.Backend, fmt.Sprintf("%.0f GFLOP/s in f32, %.0f in f64, %.0f in i8", p.F32, p.F64, p.I8))
	}
	for _, level := range r.Limits.Levels {
		name := level.Name
		if level.Bytes > 0 {
			name += fmt.Sprintf(" (%d KiB)", level.Bytes>>10)
		}
		t.add(name, fmt.Sprintf("%.0f GB/s read, %.0f copied", level.Read, level.Copy))
	}
	return t
}

func (r *Report) versionTable() table {
	t := table{title: "Versions", head: []string{"library", "version", "notes"}}
	for _, c := range r.Contestants {
		t.add(c.Name, c.Version, c.Notes)
	}
	return t
}

// none stands for a figure that was not taken.
const none = "-"

func taken(format string, x float64) string {
	if x == 0 {
		return none
	}
	return fmt.Sprintf(format, x)
}

func times(ratio float64) string { return taken("%.2fx", ratio) }

func percent(share float64) string { return taken("%.0f%%", 100*share) }

func duration(ns float64) string {
	switch {
	case ns < 1e3:
		return taken("%.0f ns", ns)
	case ns < 1e6:
		return taken("%.2f µs", ns/1e3)
	}
	return taken("%.2f ms", ns/1e6)
}
