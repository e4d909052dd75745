package conformance

import (
	"errors"
	"regexp"
	"time"

	"github.com/kiln/kiln/api"
)

// Status is the outcome of a case.
type Status string

// The outcomes.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Skipped means that the backend declined the case.
	Skipped Status = "skipped"
)

// Result is the outcome of one case on one backend.
type Result struct {
	Backend string `json:"backend"`
	Name    string `json:"name"`
	Op      api.Op `json:"op"`
	Status  Status `json:"status"`
	// Variant is the replay that failed.
	Variant string `json:"variant,omitempty"`
	// Message says why the case failed or was skipped.
	Message string `json:"message,omitempty"`
	// Rerun is a shell command that runs a failed case again.
	Rerun    string        `json:"rerun,omitempty"`
	Duration time.Duration `json:"ns"`
}

// Runner runs cases on one backend, with no fallback. It is for one goroutine.
type Runner struct {
	Backend api.Backend
	// Require, if not nil, matches the operations that the backend may not decline.
	Require *regexp.Regexp
	// Quick runs the longest replays once for each operation, and not for each of its dtypes.
	Quick bool
	// Plugin is the backend's program, if it is one, for the command that reruns a case.
	Plugin string

	seen [api.NumOps]api.DTypeSet
}

// Run runs a case and its replays, up to the first that fails.
func (r *Runner) Run(c *Case) Result {
	start := time.Now()
	result := Result{Backend: r.Backend.Info().Name, Name: c.Name, Op: c.Op, Status: Passed}
	t := trial{Case: c, runner: r, backend: r.Backend, required: r.Require != nil && r.Require.MatchString(c.OpName)}
	switch err := t.run(); {
	case err == nil:
	case errors.Is(err, api.ErrUnsupported) && !t.required:
		result.Status, result.Message = Skipped, err.Error()
	default:
		result.Status, result.Variant, result.Message = Failed, t.variant, err.Error()
		result.Rerun = r.conformCommand(c)
	}
	result.Duration = time.Since(start)
	return result
}

// firstOfKind is true once for each operation and dtype. It rations the slow
// replays, which test loops that do not depend on the values.
func (r *Runner) firstOfKind(op api.Op, dtype api.DType) bool {
	first := r.seen[op] == 0 || !r.Quick && !r.seen[op].Has(dtype)
	r.seen[op] |= api.DTypesOf(dtype)
	return first
}

func (r *Runner) conformCommand(c *Case) string {
	words := []string{"kiln", "conform", "--backend", r.Backend.Info().Name}
	if r.Plugin != "" {
		words[2], words[3] = "--plugin", r.Plugin
	}
	if c.File != "" {
		words = append(words, "--cases", c.File)
	}
	return shellCommand(append(words, "--run", matchOnly(c.Name))...)
}
