package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln/kiln/api"
)

// guardBytes is the poison on each side of an operand: four of the widest vectors.
const guardBytes = 4 * 64

// guarded is an operand's storage between two runs of poison.
type guarded struct {
	memory []byte
	poison byte
}

// guard gives v a new storage of the given size, which is all poison.
func guard(v *api.View, size int, poison byte) guarded {
	g := guarded{allocate(guardBytes + size + guardBytes), poison}
	tile(g.memory, []byte{poison})
	v.Data = g.storage()
	return g
}

func (g guarded) storage() []byte {
	end := len(g.memory) - guardBytes
	return g.memory[guardBytes:end:end]
}

// checkEdges returns an error if anything was written outside the storage.
func (g guarded) checkEdges() error {
	if !holdsOnly(g.memory[:guardBytes], g.poison) {
		return errors.New("a write before its start")
	}
	if !holdsOnly(g.memory[len(g.memory)-guardBytes:], g.poison) {
		return errors.New("a write past its end")
	}
	return nil
}

// checkInput returns an error if the storage no longer equals original's.
func (g guarded) checkInput(original *api.View) error {
	if at := firstDifference(g.storage(), original.Data); at >= 0 {
		return fmt.Errorf("changed at storage position %d", at/original.DType.Size())
	}
	return g.checkEdges()
}

// checkOutput returns an error if anything but out's elements was written.
func (g guarded) checkOutput(out *api.View) error {
	if size := out.DType.Size(); len(out.Data) > out.Len()*size {
		gaps := slices.Clone(out.Data)
		for position := range out.Positions() {
			tile(gaps[position*size:][:size], []byte{g.poison})
		}
		if at := slices.IndexFunc(gaps, func(b byte) bool { return b != g.poison }); at >= 0 {
			return fmt.Errorf("a write between its elements, at storage position %d", at/size)
		}
	}
	return g.checkEdges()
}

// firstDifference returns the first index at which two slices of one length differ, or -1.
func firstDifference(a, b []byte) int {
	if bytes.Equal(a, b) {
		return -1
	}
	at := 0
	for a[at] == b[at] {
		at++
	}
	return at
}
