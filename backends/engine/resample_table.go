package engine

import (
	"encoding/binary"
	"math"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// blendTable is the sparse matrix of an [api.BlendKernel]. Its entries for
// output i are those from starts[i] to starts[i+1].
type blendTable struct {
	starts, index []int64
	weights       []byte
	// entryBytes is the size of an entry of weights.
	entryBytes int
}

// run applies the table from its output first on. src starts at input origin.
func (t *blendTable) run(kernel api.BlendKernel, dst, src block, rows, cols, first, origin int) {
	// Outputs at the end may have no entries to point to.
	entry := min(int(t.starts[first]), len(t.index)-1)
	kernel(dst.data, src.data, rows, cols, dst.row, src.row,
		unsafe.Pointer(&t.starts[first]), unsafe.Pointer(&t.index[entry]), unsafe.Pointer(&t.weights[entry*t.entryBytes]), origin)
}

func (t *blendTable) bytes() int { return 8*(len(t.starts)+len(t.index)) + len(t.weights) }

// axisTable resamples one axis. It has no entry of weight zero.
type axisTable struct {
	blendTable
	// lanes, if it has entries, does the same along a row.
	lanes blendTable
	// widest is the most entries of an output.
	widest int
	// picks says that each output is a copy of one input, and that those are in order.
	picks bool
	// repeats holds the answer of repeatsInputs.
	repeats bool
}

// repeatsInputs reports whether each input is just copied, to as many outputs in a row.
func (t *axisTable) repeatsInputs(inputs int) bool {
	outputs := len(t.starts) - 1
	if t.widest != 1 || len(t.index) != outputs || outputs%inputs != 0 {
		return false
	}
	for i, input := range t.index {
		if int(input) != i/(outputs/inputs) {
			return false
		}
	}
	return true
}

// reach returns a range of inputs that holds all that the given outputs read.
func (t *axisTable) reach(first, count int) (start, size int) {
	if t.picks {
		return int(t.index[first]), int(t.index[first+count-1]-t.index[first]) + 1
	}
	low, high := int64(math.MaxInt64), int64(-1)
	for i := first; i < first+count; i++ {
		if from, to := t.starts[i], t.starts[i+1]; from < to {
			low, high = min(low, t.index[from]), max(high, t.index[to-1])
		}
	}
	if high < 0 {
		return 0, 1
	}
	return int(low), int(high-low) + 1
}

// tableKey is all that an axisTable depends on.
type tableKey struct {
	axisFilter
	dtype api.DType
	// transposed makes the table of the backward operation.
	transposed bool
	// channels take turns along a row. It is 0 where the table is for whole rows only.
	channels, lanes, granule int
}

// A model resamples the same few sizes again and again, and a table costs more to make than to use.
var axisTables struct {
	sync.RWMutex
	known map[tableKey]*axisTable
	bytes int
}

// maxTableBytes is how much the tables that are kept may take.
const maxTableBytes = 32 << 20

func axisTableFor(c *api.Call, key tableKey) (*axisTable, error) {
	axisTables.RLock()
	table := axisTables.known[key]
	axisTables.RUnlock()
	if table != nil {
		return table, nil
	}
	table, err := key.build(c)
	if err != nil {
		return nil, err
	}
	if bytes := table.bytes() + table.lanes.bytes(); bytes <= maxTableBytes {
		axisTables.Lock()
		defer axisTables.Unlock()
		if axisTables.bytes += bytes; axisTables.known == nil || axisTables.bytes > maxTableBytes {
			axisTables.known, axisTables.bytes = map[tableKey]*axisTable{}, bytes
		}
		axisTables.known[key] = table
	}
	return table, nil
}

func (k *tableKey) build(c *api.Call) (*axisTable, error) {
	// Beyond manyTaps most lanes of a step would stand idle.
	const bytesPerPosition, manyTaps = 128, 40
	longest := k.to
	if k.antialias || k.transposed {
		longest = max(k.from, k.to)
	}
	if err := bufpool.CheckSize(min(longest, math.MaxInt/bytesPerPosition) * bytesPerPosition); err != nil {
		return nil, err
	}
	t := &axisTable{blendTable: blendTable{starts: make([]int64, 1, k.to+1), entryBytes: k.dtype.Size()}}
	var taps []sourceTap
	for i := range k.to {
		if i%heavyGrain == 0 && c.Err() != nil {
			return nil, c.Err()
		}
		taps = k.taps(taps, i)
		for _, tap := range taps {
			if tap.weight != 0 {
				t.index, t.weights = append(t.index, int64(tap.index)), appendFloat(t.weights, k.dtype, tap.weight)
			}
		}
		t.starts = append(t.starts, int64(len(t.index)))
	}
	if k.transposed {
		t.blendTable = t.transpose(k.from)
	}
	for i, end := range t.starts[1:] {
		t.widest = max(t.widest, int(end-t.starts[i]))
	}
	t.picks = !k.transposed && k.isNearest()
	t.repeats = !k.transposed && t.repeatsInputs(k.from)
	if k.channels > 0 && t.widest <= manyTaps {
		t.lanes = k.inLanes(&t.blendTable)
	}
	return t, nil
}

func appendFloat(data []byte, dtype api.DType, value float64) []byte {
	if dtype == api.F64 {
		return binary.NativeEndian.AppendUint64(data, math.Float64bits(value))
	}
	return binary.NativeEndian.AppendUint32(data, math.Float32bits(float32(value)))
}

func (t *blendTable) weight(entry int64) []byte {
	return t.weights[int(entry)*t.entryBytes:][:t.entryBytes]
}

// transpose is a counting sort of the entries by their input.
func (t *blendTable) transpose(inputs int) blendTable {
	next := make([]int64, inputs+2)
	for _, input := range t.index {
		next[input+2]++
	}
	for i := range next[1:] {
		next[i+1] += next[i]
	}
	out := blendTable{next[:inputs+1], make([]int64, len(t.index)), make([]byte, len(t.weights)), t.entryBytes}
	for output, end := range t.starts[1:] {
		for entry := t.starts[output]; entry < end; entry++ {
			place := &next[t.index[entry]+1]
			out.index[*place] = int64(output)
			copy(out.weight(*place), t.weight(entry))
			*place++
		}
	}
	return out
}

// laneCursor is the entries that one lane has yet to add.
type laneCursor struct{ entry, end, channel int64 }

// inLanes rewrites t for an [api.LaneBlender].
func (k *tableKey) inLanes(t *blendTable) blendTable {
	out := blendTable{starts: []int64{0}, entryBytes: 2 * k.lanes * t.entryBytes}
	cursors, cols := make([]laneCursor, k.lanes), (len(t.starts)-1)*k.channels
	for first := 0; first < cols; first += k.lanes {
		clear(cursors)
		for lane := range min(k.lanes, cols-first) {
			ends := t.starts[(first+lane)/k.channels:]
			cursors[lane] = laneCursor{ends[0], ends[1], int64((first + lane) % k.channels)}
		}
		for k.addStep(&out, t, cursors) {
		}
		out.starts = append(out.starts, int64(len(out.index)))
	}
	return out
}

// addStep reads from the first input that a lane still needs, and serves every
// lane whose next input is in that window. It reports whether it added a step.
func (k *tableKey) addStep(out, t *blendTable, cursors []laneCursor) bool {
	input := func(c *laneCursor) int64 { return t.index[c.entry]*int64(k.channels) + c.channel }
	window := int64(math.MaxInt64)
	for i := range cursors {
		if c := &cursors[i]; c.entry < c.end {
			window = min(window, input(c))
		}
	}
	if window == math.MaxInt64 {
		return false
	}
	step, size := len(out.index), t.entryBytes
	out.index, out.weights = append(out.index, window), append(out.weights, make([]byte, out.entryBytes)...)
	picks := out.weight(int64(step))
	factors, parts := picks[len(picks)/2:], size/k.granule
	for lane := range cursors {
		if c := &cursors[lane]; c.entry < c.end && input(c) < window+int64(k.lanes) {
			for part := range parts {
				picks[lane*size+part*k.granule] = byte(int(input(c)-window)*parts + part) // vector sets are little-endian
			}
			copy(factors[lane*size:], t.weight(c.entry))
			c.entry++
		} else if !k.transposed {
			// Adding -0 changes no sum, so a copied -0 survives. A gradient with no terms gets +0.
			appendFloat(factors[:lane*size], k.dtype, math.Copysign(0, -1))
		}
	}
	return true
}
