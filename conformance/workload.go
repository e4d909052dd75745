package conformance

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

// Workload is a benchmark row whose inputs are tensors. They belong to no scope,
// so its calls go to the process's backend; see dispatch.Configure.
type Workload struct {
	row    *Case
	inputs []*tensor.Tensor
	// owners holds the storage of the inputs.
	owners []*tensor.Tensor
}

// NewWorkload makes a row's inputs, prepares its constant weight, and makes its
// call once. The error for an operation that Kiln lacks matches api.ErrUnsupported.
func NewWorkload(row *Case) (*Workload, error) {
	if row.Lacking() {
		return nil, api.Errorf(api.ErrUnsupported, "Kiln lacks the operation %q", row.OpName)
	}
	w := &Workload{row: row, inputs: make([]*tensor.Tensor, len(row.Inputs))}
	for i := range row.Inputs {
		operand := &row.Inputs[i]
		if !operand.Present() {
			continue
		}
		storage := operand.storageTensor()
		w.inputs[i] = storage.AsStrided(operand.Shape, operand.Strides, operand.Offset)
		if operand.Constant && i == weightInput {
			w.inputs[i] = w.inputs[i].Prepare(row.Op)
			storage.Release()
			storage = w.inputs[i]
		}
		w.owners = append(w.owners, storage)
	}
	if _, err := w.Repeat(1, Released); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// storageTensor returns the operand's whole storage.
func (o *Operand) storageTensor() *tensor.Tensor {
	if o.Quant != nil {
		return tensor.FromQuantized(o.Quant.Scheme, o.View().Data, o.Quant.Shape...)
	}
	return tensor.FromBytes(o.DType, o.View().Data, o.storage)
}

// Run makes the call and returns its results, or one failed tensor.
func (w *Workload) Run() []*tensor.Tensor { return tensor.Apply(w.row.Op, &w.row.Attrs, w.inputs...) }

// Disposal is what becomes of a timed call's results.
type Disposal string

// The disposals.
const (
	Released Disposal = "released"
	// Collected leaves the results to the garbage collector.
	Collected Disposal = "collected"
)

// Repeat makes the call n times and returns how long that took.
func (w *Workload) Repeat(n int, disposal Disposal) (time.Duration, error) {
	release, start := disposal == Released, time.Now()
	for range n {
		for _, result := range tensor.Apply(w.row.Op, &w.row.Attrs, w.inputs...) {
			if err := result.Err(); err != nil {
				return 0, err
			}
			if release {
				result.Release()
			}
		}
	}
	return time.Since(start), nil
}

// Time repeats the call for about the given time, in batches, and returns the
// nanoseconds per call of the median batch.
func (w *Workload) Time(total time.Duration, disposal Disposal) (float64, error) {
	// Few and long, so that each holds its share of garbage collections.
	const batches = 7
	runtime.GC() // earlier garbage is not this call's
	var times []float64
	for n, spent := 1, time.Duration(0); spent < total || len(times) == 0; {
		elapsed, err := w.Repeat(n, disposal)
		if err != nil {
			return 0, err
		}
		spent += elapsed
		if len(times) == 0 && elapsed <= total/batches/2 {
			n *= 2
		} else {
			times = append(times, float64(elapsed)/float64(n))
		}
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// Close releases the inputs.
func (w *Workload) Close() {
	for _, owner := range w.owners {
		owner.Release()
	}
}

// Timing is the outcome of one benchmark row.
type Timing struct {
	Name string `json:"name"`
	// Released and Collected are nanoseconds per call.
	Released  float64 `json:"ns,omitempty"`
	Collected float64 `json:"collected_ns,omitempty"`
	// Lacking is set if Kiln does not have the operation.
	Lacking bool `json:"lacking,omitempty"`
	// Error says why the call failed.
	Error string `json:"error,omitempty"`
}

// TimeRow times a row on the process's backend, half of the time with each disposal.
func TimeRow(row *Case, total time.Duration) Timing {
	if row.Lacking() {
		return Timing{Name: row.Name, Lacking: true}
	}
	w, err := NewWorkload(row)
	if err != nil {
		return Timing{Name: row.Name, Error: err.Error()}
	}
	defer w.Close()
	released, releasedErr := w.Time(total/2, Released)
	collected, collectedErr := w.Time(total/2, Collected)
	if err := cmp.Or(releasedErr, collectedErr); err != nil {
		return Timing{Name: row.Name, Error: err.Error()}
	}
	return Timing{Name: row.Name, Released: released, Collected: collected}
}

// ParseRow reads one line of a file of benchmark rows.
func ParseRow(line []byte) (*Case, error) { return parseRow(line) }

// CheckShapes returns the error that the row's call would give for its dtypes,
// shapes and attributes. Kiln must have the operation.
func (c *Case) CheckShapes() error {
	_, err := c.planShapes()
	return err
}
