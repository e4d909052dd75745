package conformance

import (
	"fmt"
	"iter"
	"slices"

	"github.com/kiln/kiln/api"
)

const (
	// replayLimit is the most input elements of a case that is replayed. Larger
	// ones run once: they test accumulation, and copying them is slow.
	replayLimit = 1 << 20
	// bufferedLength is more than an L1-sized buffer holds, and threadedLength
	// is enough to be split between threads. Both are prime.
	bufferedLength = 8209
	threadedLength = 300_007
)

// weightInput is the input that a backend may prepare.
const weightInput = 1

// tiledShape has whole transposition tiles and ragged edges on both axes.
var tiledShape = []int{37, 67}

// A variant is one way to make a case's call.
type variant struct {
	name   string
	inputs []api.View
	// output replaces the planned layout of an elementwise result.
	output  *arrangement
	threads int
	// weight is the input to prepare, if any.
	weight *weightUse
	// cycled is set if the results are the case's, over and over.
	cycled bool
	// identical is set if the results must have the very bits of the variant before.
	identical bool
}

// A weightUse is an input that may arrive in the form prepared for some operation.
type weightUse struct {
	input       int
	preparedFor api.Op
}

// variants yields the case as given, and then its replays.
func (t *trial) variants(yield func(variant) bool) {
	given := variant{name: "as given", inputs: t.inputs}
	if !t.support.Strided {
		given.inputs = arranged(t.inputs, rowMajor)
	}
	if !yield(given) || countElements(t.inputs) > replayLimit {
		return
	}
	threads := slices.Values([]variant{withThreads(given, 1), withThreads(given, 3)})
	for _, replays := range []iter.Seq[variant]{threads, t.layouts, t.preparedWeights, t.lengths} {
		for v := range replays {
			if !yield(v) {
				return
			}
		}
	}
}

func withThreads(v variant, limit int) variant {
	v.name, v.threads, v.identical = fmt.Sprintf("%s, thread limit %d", v.name, limit), limit, true
	return v
}

// arranged lays the inputs out in the given arrangements, taken in turn.
func arranged(inputs []api.View, turns ...arrangement) []api.View {
	views := make([]api.View, len(inputs))
	for i := range inputs {
		views[i] = turns[i%len(turns)].arrange(&inputs[i])
	}
	return views
}

func (t *trial) layouts(yield func(variant) bool) {
	plain := arranged(t.inputs, rowMajor)
	for _, a := range arrangements {
		if !a.contiguous && !t.support.Strided {
			continue
		}
		if !yield(variant{name: a.name + " inputs", inputs: arranged(plain, a)}) {
			return
		}
		if !a.contiguous && t.Op.Elementwise() && !yield(variant{name: a.name + " output", inputs: plain, output: &a}) {
			return
		}
	}
	if len(plain) == 1 || !t.support.Strided {
		return
	}
	for _, pair := range [][2]arrangement{{rowMajor, transposed}, {transposed, offset}, {stepped, flipped}} {
		if !yield(variant{name: pair[0].name + " and " + pair[1].name + " inputs in turn", inputs: arranged(plain, pair[:]...)}) {
			return
		}
	}
}

func (t *trial) preparedWeights(yield func(variant) bool) {
	if _, ok := t.backend.(api.Preparer); !ok || len(t.inputs) <= weightInput || !t.inputs[weightInput].Present() {
		return
	}
	use := weightUse{weightInput, t.Op}
	if t.Op == api.IndexSelect {
		use = weightUse{0, api.Linear} // models look embeddings up in their last layer's weight
	}
	for _, a := range []arrangement{rowMajor, transposed} {
		if (a.contiguous || t.support.Strided) &&
			!yield(variant{name: a.name + " inputs, prepared weight", inputs: arranged(t.inputs, a), weight: &use}) {
			return
		}
	}
}

// lengths replays an elementwise case with its elements repeated or cut short.
func (t *trial) lengths(yield func(variant) bool) {
	if !t.Op.Elementwise() || t.Error || t.want[0].Len() == 0 || slices.ContainsFunc(t.inputs, isQuantized) {
		return
	}
	resize := t.resizer()
	narrowest := min(t.dtype.Size(), t.want[0].DType.Size())
	for _, n := range append(vectorLengths(narrowest), bufferedLength) {
		if !yield(resize(n)) {
			return
		}
	}
	if !t.runner.firstOfKind(t.Op, t.dtype) {
		return
	}
	long := resize(threadedLength)
	replays := []variant{long, withThreads(long, 1)}
	if t.support.Strided {
		replays = append(replays,
			rearranged(resize(bufferedLength), stepped, flipped),
			rearranged(resize(tiledShape...), transposed, rowMajor),
			rearranged(resize(tiledShape...), padded, transposed))
	}
	slices.Values(replays)(yield)
}

// rearranged gives v's first input one arrangement, and the next input and the output another.
func rearranged(v variant, first, other arrangement) variant {
	v.name += fmt.Sprintf(", first input %s, output %s", first.name, other.name)
	v.inputs, v.output = arranged(v.inputs, first, other), &other
	return v
}

// resizer returns a function that gives the case another shape. An input of
// one element stays so, since kernels have separate loops for that.
func (t *trial) resizer() func(shape ...int) variant {
	result := &t.want[0]
	sources, single := make([]api.View, len(t.inputs)), make([]bool, len(t.inputs))
	for i := range t.inputs {
		in := &t.inputs[i]
		mixedScalar := in.DType == api.F32 && api.Halves.Has(t.dtype)
		single[i] = !in.Present() || mixedScalar || in.Len() == 1 && result.Len() > 1
		if !single[i] {
			in = expand(in, result.Shape)
		}
		if sources[i] = rowMajor.arrange(in); single[i] {
			sources[i].Layout = api.Layout{}
		}
	}
	return func(shape ...int) variant {
		v := variant{name: "resized to " + api.FormatShape(shape), inputs: slices.Clone(sources), cycled: true}
		for i := range sources {
			if !single[i] {
				v.inputs[i] = cycle(&sources[i], shape)
			}
		}
		return v
	}
}

// vectorLengths returns the element counts at and beside the sizes of vectors
// and of unrolled loops, and one that needs every loop of a kernel.
func vectorLengths(elementSize int) []int {
	lengths := []int{1, 2, 3, 2*256/elementSize - 1}
	for _, size := range []int{16, 32, 64, 96, 128, 192, 256} {
		n := size / elementSize
		lengths = append(lengths, n-1, n, n+1)
	}
	slices.Sort(lengths)
	return slices.Compact(lengths)
}
