package kernels

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// sortRuns is a bitonic network in the form whose comparisons all put the lesser
// word first, so those that reach past the last word can be left out. Each merge
// compares a run with the next one mirrored, and then words at halving distances.
func sortRuns(f *vec.Func) {
	blockBytes := 8 * blockWords(f)
	words := f.Arg("words")
	end := words.Add(f.Arg("n").Mul(8))
	eachBlock := func(body func(at vec.Int)) {
		at := words.Var()
		f.DoWhile(at.Is(vec.Less, end), func() {
			body(at)
			at.Advance(blockBytes)
		})
	}
	// eachPair visits the words of every second stretch, with where that stretch starts.
	eachPair := func(stretch vec.Int, body func(start, at vec.Int)) {
		start := words.Add(stretch)
		f.While(start.Is(vec.Less, end), func() {
			at, stop := start.Var(), start.Add(stretch)
			f.If(stop.Is(vec.Greater, end), func() { stop.Set(end) })
			f.DoWhile(at.Is(vec.Less, stop), func() {
				body(start, at)
				at.Advance(8 * pairRegisters * f.Lanes(api.I64))
			})
			start.Advance(stretch.Mul(2))
		})
	}

	blockBits := log2(blockWords(f))
	for runBits := 1; runBits <= blockBits; runBits++ {
		relation := vec.Equal
		if runBits == blockBits {
			relation = vec.GreaterOrEqual
		}
		f.If(f.Arg("run").Is(relation, 1<<runBits), func() {
			eachBlock(func(at vec.Int) { loadBlock(f, at).sort(runBits).store(at) })
		})
	}
	sorted := f.Int(blockBytes)
	f.While(sorted.Is(vec.Less, f.Arg("run").Mul(8)), func() {
		eachPair(sorted, func(start, at vec.Int) { comparePairs(f, start.Sub(at).Add(start), at, true) })
		distance := sorted.ShiftRight(1)
		f.While(distance.Is(vec.GreaterOrEqual, blockBytes), func() {
			eachPair(distance, func(_, at vec.Int) { comparePairs(f, at.Sub(distance), at, false) })
			distance.Set(distance.ShiftRight(1))
		})
		eachBlock(func(at vec.Int) { loadBlock(f, at).merge().store(at) })
		sorted.Advance(sorted)
	})
}

// pairRegisters is how many pairs of registers comparePairs takes.
const pairRegisters = 4

// comparePairs orders the words from upper on with those from lower on, or if mirrored, from lower back.
func comparePairs(f *vec.Func, lower, upper vec.Int, mirrored bool) {
	t := wordType(f)
	lanes := f.Lanes(t)
	for i := range pairRegisters {
		low, high, across := lower.At(8*lanes*i), upper.At(8*lanes*i), 0
		if mirrored {
			low, across = lower.At(-8*lanes*(i+1)), lanes-1
		}
		a, b := f.Load(t, lanes, low), flipLanes(f.Load(t, lanes, high), across)
		a.Min(b).Store(low)
		flipLanes(a.Max(b), across).Store(high)
	}
}

// flipLanes inverts the given bits of each lane's number.
func flipLanes(v vec.Vec, mask int) vec.Vec {
	if mask == 0 {
		return v
	}
	return v.Shuffle(func(lane int) int { return lane ^ mask })
}

// wordType is the type as which a minimum of words is one instruction. Only AVX-512 has it for integers.
func wordType(f *vec.Func) api.DType {
	if f.Lanes(api.I64) == 8 {
		return api.I64
	}
	return api.F64
}

func blockWords(f *vec.Func) int { return f.Registers() / 2 * f.Lanes(api.I64) }

func log2(n int) int { return bits.Len(uint(n)) - 1 }

// wordBlock is words in half of the registers. Each bit of a word's position is
// a bit of either its lane's number or its register's. Comparisons are always
// between registers, so a bit that one needs is first moved out of the lanes.
type wordBlock struct {
	regs []vec.Vec
	// The position's bit for each bit of those two numbers.
	inLane, inRegister []int
}

// comparison orders the words whose positions differ in one bit, or if mirrored, in that and all below it.
type comparison struct {
	bit      int
	mirrored bool
}

func loadBlock(f *vec.Func, at vec.Int) *wordBlock {
	b := &wordBlock{regs: f.Load(wordType(f), blockWords(f), at.At(0)).Split()}
	for bit := range log2(blockWords(f)) {
		if 1<<bit < f.Lanes(api.I64) {
			b.inLane = append(b.inLane, bit)
		} else {
			b.inRegister = append(b.inRegister, bit)
		}
	}
	return b
}

// sort sorts each run of 1<<runBits words.
func (b *wordBlock) sort(runBits int) *wordBlock {
	// The order within a run is arbitrary so far, so the registers can claim the
	// lowest bits, which are compared most.
	next := 0
	for _, places := range [][]int{b.inRegister, b.inLane} {
		for i, bit := range places {
			if bit < runBits {
				places[i], next = next, next+1
			}
		}
	}
	var steps []comparison
	for top := range runBits {
		steps = append(append(steps, comparison{top, true}), halvings(top)...)
	}
	return b.run(steps)
}

// merge sorts a block that is bitonic.
func (b *wordBlock) merge() *wordBlock { return b.run(halvings(len(b.inLane) + len(b.inRegister))) }

func halvings(bits int) (steps []comparison) {
	for bit := bits - 1; bit >= 0; bit-- {
		steps = append(steps, comparison{bit: bit})
	}
	return steps
}

func (b *wordBlock) run(steps []comparison) *wordBlock {
	var needed []int
	for _, step := range steps {
		needed = append(needed, step.bit)
	}
	for i, step := range steps {
		b.moveOut(step.bit, needed[i:])
		b.compare(step)
	}
	return b
}

// compare leaves the greater half of a mirrored comparison reversed, which is just as bitonic.
func (b *wordBlock) compare(step comparison) {
	below := func(places []int) (mask int) {
		for i, bit := range places {
			if step.mirrored && bit < step.bit {
				mask |= 1 << i
			}
		}
		return mask
	}
	old := slices.Clone(b.regs)
	b.eachPair(step.bit, func(i, j int) {
		x, y := old[i], flipLanes(old[j^below(b.inRegister)], below(b.inLane))
		b.regs[i], b.regs[j] = x.Min(y), x.Max(y)
	})
}

func (b *wordBlock) eachPair(bit int, visit func(i, j int)) {
	mask := 1 << slices.Index(b.inRegister, bit)
	for i := range b.regs {
		if i&mask == 0 {
			visit(i, i|mask)
		}
	}
}

// moveOut takes a bit out of the lanes, in exchange for those that are needed last.
func (b *wordBlock) moveOut(bit int, needed []int) {
	nextUse := func(bit int) int { return slices.Index(append(slices.Clip(needed), bit), bit) }
	for slices.Contains(b.inLane, bit) {
		idle := slices.MaxFunc(b.inRegister, func(x, y int) int { return nextUse(x) - nextUse(y) })
		if b.inLane[0] == bit {
			b.zipIn(idle)
		} else {
			b.unzipIn(idle)
		}
	}
}

// zipIn makes a bit the lowest of the lanes' number.
func (b *wordBlock) zipIn(bit int) {
	b.eachPair(bit, func(i, j int) { b.regs[i], b.regs[j] = b.regs[i].Zip(b.regs[j]) })
	b.inRegister[slices.Index(b.inRegister, bit)], b.inLane[0] = b.inLane[0], bit
}

// unzipIn makes a bit the highest of the lanes' number, and pushes out the second lowest.
func (b *wordBlock) unzipIn(bit int) {
	b.eachPair(bit, func(i, j int) { b.regs[i], b.regs[j] = b.regs[i].UnzipPieces(b.regs[j]) })
	b.inRegister[slices.Index(b.inRegister, bit)] = b.inLane[1]
	b.inLane = append(slices.Delete(b.inLane, 1, 2), bit)
}

// store writes the words in the order of their positions.
func (b *wordBlock) store(at vec.Int) {
	if pieceBits := []int{1, 2}[:len(b.inLane)-1]; !slices.Equal(b.inLane[1:], pieceBits) {
		for _, bit := range pieceBits {
			b.moveOut(bit, pieceBits)
		}
		for _, bit := range pieceBits {
			b.unzipIn(bit)
		}
	}
	if b.inLane[0] != 0 {
		b.zipIn(0)
	}
	for i, reg := range b.regs {
		position := 0
		for place, bit := range b.inRegister {
			position |= i >> place & 1 << bit
		}
		reg.Store(at.At(8 * position))
	}
}
