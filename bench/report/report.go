// Package report holds the figures of a run, and writes them as text, Markdown and a chart.
package report

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/kiln/kiln/bench/machine"
	"github.com/kiln/kiln/bench/peer"
)

// Report is one run.
type Report struct {
	Command     string          `json:"command"`
	Date        string          `json:"date"`
	Platform    string          `json:"platform"`
	Backend     string          `json:"backend"`
	Threads     int             `json:"threads"`
	Limits      *machine.Limits `json:"limits,omitempty"`
	Contestants []Contestant    `json:"contestants"`
	Rows        []Row           `json:"rows"`
	// Stopped says why the run ended before its last row, if it did.
	Stopped string `json:"stopped,omitempty"`
}

// Contestant is Kiln or a peer.
type Contestant struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Notes   string `json:"notes,omitempty"`
}

// IsPeer reports whether a contestant is not Kiln.
func IsPeer(name string) bool { return name != peer.Kiln && name != peer.KilnCollected }

// Row is one operation or model, on one set of inputs.
type Row struct {
	Name  string `json:"name"`
	Model bool   `json:"model,omitempty"`
	// Case is the row as it was run, after any jitter.
	Case     json.RawMessage     `json:"case,omitempty"`
	Work     *Work               `json:"work,omitempty"`
	Limit    *Limit              `json:"limit,omitempty"`
	Outcomes map[string]*Outcome `json:"outcomes"`
	// NeededBytes is the size of a language model's file and cache.
	NeededBytes int64 `json:"needed_bytes,omitempty"`
}

// Status is what came of a contestant on a row.
type Status string

// The statuses.
const (
	Timed Status = "timed"
	// Lacking is a library without the operation, and Missing a peer that is not installed.
	Lacking Status = "lacking"
	Missing Status = "missing"
	// Slow is a peer that was not waited for.
	Slow    Status = "slow"
	Differs Status = "differs"
	Failed  Status = "error"
)

// Outcome is one contestant's figures on one row.
type Outcome struct {
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
	// NS is the median time of a call, and Spread half of the interquartile range as a share of it.
	NS      float64 `json:"ns,omitempty"`
	Spread  float64 `json:"spread,omitempty"`
	Batches int     `json:"batches,omitempty"`
	// LoadNS and PeakBytes are for models.
	LoadNS    float64 `json:"load_ns,omitempty"`
	PeakBytes int64   `json:"peak_bytes,omitempty"`
}

func (o *Outcome) failed() bool { return o != nil && (o.Status == Differs || o.Status == Failed) }

// Read reads a report that was saved as JSON.
func Read(path string) (*Report, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := new(Report)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s is not a report: %w", path, err)
	}
	if len(r.Rows) == 0 {
		return nil, fmt.Errorf("%s is not a report: it has no rows", path)
	}
	return r, nil
}

// Err returns an error if the run stopped early or any row failed.
func (r *Report) Err() error {
	if r.Stopped != "" {
		return fmt.Errorf("stopped after %d rows: %s", len(r.Rows), r.Stopped)
	}
	if failed := filter(r.Rows, Row.failed); len(failed) > 0 {
		return fmt.Errorf("%d of %d rows failed", len(failed), len(r.Rows))
	}
	return nil
}

func (r *Report) peers() (names []string) {
	for _, c := range r.Contestants {
		if IsPeer(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// operations returns the rows that are not models.
func (r *Report) operations() []Row { return filter(r.Rows, func(row Row) bool { return !row.Model }) }

type family struct {
	name string
	rows []Row
}

// coreNames is a fixed set of rows, so that the headline figures keep their meaning as rows are added.
//
//go:embed core.txt
var coreNames string

// sets returns the rows that overall means are taken over.
func (r *Report) sets() []family {
	names, all := strings.Fields(coreNames), r.operations()
	return []family{{"core rows", filter(all, func(row Row) bool { return slices.Contains(names, row.Name) })}, {"all rows", all}}
}

// families groups rows by the first part of their names.
func families(rows []Row) (all []family) {
	for _, row := range rows {
		name, _, _ := strings.Cut(row.Name, "/")
		i := slices.IndexFunc(all, func(f family) bool { return f.name == name })
		if i < 0 {
			i, all = len(all), append(all, family{name: name})
		}
		all[i].rows = append(all[i].rows, row)
	}
	return all
}

func (r Row) failed() bool {
	for _, outcome := range r.Outcomes {
		if outcome.failed() {
			return true
		}
	}
	return false
}

// fastest stands for the fastest peer of each row.
const fastest = "fastest"

// ns returns a contestant's time, or 0 if it has none.
func (r Row) ns(name string) (best float64) {
	for who, o := range r.Outcomes {
		if o != nil && o.Status == Timed && (who == name || name == fastest && IsPeer(who)) && (best == 0 || o.NS < best) {
			best = o.NS
		}
	}
	return best
}

// ratio returns how many times as fast as a peer Kiln is, or 0 if the row does not say.
func (r Row) ratio(name string) float64 {
	if kiln := r.ns(peer.Kiln); kiln > 0 && !r.failed() {
		return r.ns(name) / kiln
	}
	return 0
}

// share returns a contestant's speed as a share of the limit, or 0 if the row does not say.
func (r Row) share(name string) float64 {
	if ns := r.ns(name); ns > 0 && r.Limit != nil && !r.failed() {
		return r.Limit.NS / ns
	}
	return 0
}

func filter(rows []Row, keep func(Row) bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !keep(row) })
}

// meanRatio returns the geometric mean over the n rows that have a ratio to a peer, or 0.
func meanRatio(rows []Row, name string) (mean float64, n int) {
	for _, row := range rows {
		if ratio := row.ratio(name); ratio > 0 {
			mean, n = mean+math.Log(ratio), n+1
		}
	}
	if n == 0 {
		return 0, 0
	}
	return math.Exp(mean / float64(n)), n
}
