// Package measure runs rows through Kiln and its peers: it checks that they
// agree, times them in turn, and counts the work that each row cannot do without.
package measure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/internal/printable"
)

// modelFactor is how many times longer a model is timed than an operation.
const modelFactor = 10

// Contest is the settings of a run.
type Contest struct {
	// Programs starts with Kiln, whose results the others must match.
	Programs []peer.Program
	// Each is how long one contestant is timed on one row.
	Each time.Duration
	// Patience is how long a peer may take to load an operation and call it once.
	Patience time.Duration
	// FetchModel completes the attributes of a model's row, and may give its [report.Row.NeededBytes].
	FetchModel func(context.Context, *peer.Request) (needed int64, err error)
	Progress   io.Writer
}

// contestant is a program, and what it has done on the present row.
type contestant struct {
	peer.Program
	process *peer.Process
	// absence is the outcome of every row, if it cannot run at all.
	absence *report.Outcome

	outcome *report.Outcome
	request peer.Request
	results []peer.Tensor
}

func (c *contestant) start(ctx context.Context, threads int) (err error) {
	if c.process == nil || c.process.Closed() {
		c.process, err = c.Start(ctx, threads)
	}
	return err
}

func (c *contestant) stop() {
	if c.process != nil {
		c.process.Close()
	}
}

func (c *contestant) fail(status report.Status, err error) {
	*c.outcome = report.Outcome{Status: status, Note: err.Error()}
}

// Run adds the contestants and the rows to r, which has its threads and backend. If ctx ends, r keeps the rows so far.
func (c *Contest) Run(ctx context.Context, rows []*conformance.Case, r *report.Report) error {
	all := make([]*contestant, len(c.Programs))
	r.Contestants = make([]report.Contestant, len(all))
	var started sync.WaitGroup
	for i, program := range c.Programs {
		one := &contestant{Program: program}
		all[i], r.Contestants[i].Name = one, program.Name
		defer one.stop()
		started.Go(func() {
			if !program.Installed() {
				one.absence, r.Contestants[i].Version = &report.Outcome{Status: report.Missing}, string(report.Missing)
			} else if err := one.start(ctx, r.Threads); err != nil {
				one.absence = &report.Outcome{Status: report.Failed, Note: err.Error()}
			} else {
				r.Contestants[i].Version, r.Contestants[i].Notes = one.process.Greeting.Version, one.process.Greeting.Notes
			}
		})
	}
	started.Wait()
	start := time.Now()
	for i, row := range rows {
		fmt.Fprintf(c.Progress, "[%d/%d, %.0f s] %s\n", i+1, len(rows), time.Since(start).Seconds(), printable.Text(row.Name))
		result, err := c.runRow(ctx, row, all, r)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		r.Rows = append(r.Rows, result)
	}
	return nil
}

func (c *Contest) runRow(ctx context.Context, row *conformance.Case, all []*contestant, r *report.Report) (result report.Row, err error) {
	kiln := all[0]
	kiln.outcome = &report.Outcome{Status: report.Lacking}
	result = report.Row{Name: row.Name, Model: row.OpName == peer.ModelOp, Case: row.JSON, Outcomes: map[string]*report.Outcome{kiln.Name: kiln.outcome}}
	if row.Lacking() && !result.Model {
		return result, nil
	}
	dir, err := os.MkdirTemp("", "kiln-bench-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	request, err := loadRequest(row, dir)
	if err != nil {
		return result, err
	}
	if result.Model {
		all = slices.DeleteFunc(slices.Clone(all), func(one *contestant) bool { return one.Name == peer.KilnCollected })
		var failure error
		if result.NeededBytes, failure = c.FetchModel(ctx, &request); failure != nil {
			kiln.fail(report.Failed, failure)
			return result, nil
		}
	}

	var loaded sync.WaitGroup
	for _, one := range all {
		one.outcome, one.request = &report.Outcome{}, request
		result.Outcomes[one.Name], one.request.Results = one.outcome, filepath.Join(dir, one.Name)
		patience := c.Patience
		if !report.IsPeer(one.Name) {
			one.request.Row, patience = row.JSON, peer.Patience
		}
		if result.Model {
			// Alone and in a new process, for its load time and its peak memory.
			one.stop()
			one.load(ctx, r.Threads, peer.Patience)
		} else {
			loaded.Go(func() { one.load(ctx, r.Threads, patience) })
		}
	}
	loaded.Wait()
	if kiln.outcome.Status != report.Timed {
		result.Outcomes = map[string]*report.Outcome{kiln.Name: kiln.outcome}
		return result, nil
	}
	if err := checkAll(row, all); err != nil {
		return result, err
	}
	if result.Model {
		timeAll(all, modelFactor*c.Each)
		for _, one := range all {
			if one.outcome.Status == report.Timed {
				one.outcome.PeakBytes = one.process.PeakBytes()
			}
		}
	} else {
		timeAll(all, c.Each)
		result.Work = workOf(row, kiln.results)
	}
	return result, nil
}

func (c *contestant) load(ctx context.Context, threads int, patience time.Duration) {
	if c.absence != nil {
		*c.outcome = *c.absence
		return
	}
	var answer peer.Answer
	err := c.start(ctx, threads)
	if err == nil {
		answer, err = c.process.Ask(c.request, patience)
	}
	switch {
	case errors.Is(err, peer.ErrSlow) && report.IsPeer(c.Name):
		c.fail(report.Slow, err)
	case err != nil:
		c.fail(report.Failed, err)
	case answer.Lacks != "":
		c.fail(report.Lacking, errors.New(answer.Lacks))
	default:
		c.results, *c.outcome = answer.Results, report.Outcome{Status: report.Timed, LoadNS: answer.LoadNS}
	}
}

// loadRequest writes a row's inputs into dir.
func loadRequest(row *conformance.Case, dir string) (peer.Request, error) {
	request := peer.Request{Do: peer.Load, Op: row.OpName, Attrs: json.RawMessage("{}"), Inputs: make([]*peer.Input, len(row.Inputs))}
	var given struct{ Attrs *json.RawMessage }
	err := json.Unmarshal(row.JSON, &given)
	if given.Attrs != nil {
		request.Attrs = *given.Attrs
	}
	for i, in := range row.Inputs {
		if in.Present() {
			request.Inputs[i] = &peer.Input{
				Tensor:  peer.Tensor{DType: in.DType, Shape: append([]int{}, in.Shape...)},
				Strides: append([]int{}, in.Strides...), Offset: in.Offset, Constant: in.Constant,
				File: filepath.Join(dir, fmt.Sprint("in", i)),
			}
			err = errors.Join(err, os.WriteFile(request.Inputs[i].File, in.PlainView().Data, 0o600))
		}
	}
	return request, err
}
