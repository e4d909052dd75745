package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addIndexKernels) }

func addIndexKernels(k *api.Kernels) {
	addIndexedMoves[uint8](k)
	addIndexedMoves[uint16](k)
	addIndexedMoves[uint32](k)
	addIndexedMoves[uint64](k)

	addScatters[float64](k)
	addScatters[float32](k)
	addScatters[int64](k)
	addScatters[int32](k)
	addScatters[int16](k)
	addScatters[int8](k)
	addScatters[uint64](k)
	addScatters[uint32](k)
	addScatters[uint16](k)
	addScatters[uint8](k)
}

func addIndexedMoves[T integer](k *api.Kernels) {
	for d := range api.AllDTypes.All() {
		if d.Size() == api.DTypeOf[T]().Size() {
			k.Gather[d], k.GatherRows[d], k.Scatter[d] = gather[T], gatherRows[T], scatter[T]
		}
	}
}

func addScatters[T number](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.ScatterWith[api.Add][d], k.ScatterWith[api.Mul][d] = scatterAdd[T], scatterMul[T]
	k.ScatterWith[api.Minimum][d], k.ScatterWith[api.Maximum][d] = scatterMin[T], scatterMax[T]
}

// eachIndex is the loop of an [api.IndexedKernel]. It is small enough to be inlined with its visitor.
func eachIndex(index unsafe.Pointer, n, size int, visit func(i, position int)) bool {
	for i, position := range unsafe.Slice((*int64)(index), n) {
		if uint64(position) >= uint64(size) {
			return false
		}
		visit(i, int(position))
	}
	return true
}

func gather[T any](table, line, index unsafe.Pointer, n, size, stride, step, lineStep int) bool {
	return eachIndex(index, n, size, func(i, j int) { *(*T)(at[T](line, i*lineStep)) = *(*T)(at[T](table, i*step+j*stride)) })
}

func gatherRows[T any](table, line, index unsafe.Pointer, n, size, stride, step, lineStep, cols int) bool {
	return eachIndex(index, n, size, func(i, j int) {
		copy(span[T](at[T](line, i*lineStep), cols), span[T](at[T](table, i*step+j*stride), cols))
	})
}

func scatter[T any](table, line, index unsafe.Pointer, n, size, stride, step, lineStep int) bool {
	return eachIndex(index, n, size, func(i, j int) { *(*T)(at[T](table, i*step+j*stride)) = *(*T)(at[T](line, i*lineStep)) })
}

func scatterAdd[T number](table, line, index unsafe.Pointer, n, size, stride, step, lineStep int) bool {
	return eachIndex(index, n, size, func(i, j int) { *(*T)(at[T](table, i*step+j*stride)) += *(*T)(at[T](line, i*lineStep)) })
}

func scatterMul[T number](table, line, index unsafe.Pointer, n, size, stride, step, lineStep int) bool {
	return eachIndex(index, n, size, func(i, j int) { *(*T)(at[T](table, i*step+j*stride)) *= *(*T)(at[T](line, i*lineStep)) })
}

func scatterMin[T number](table, line, index unsafe.Pointer, n, size, stride, step, lineStep int) bool {
	return eachIndex(index, n, size, func(i, j int) {
		old := (*T)(at[T](table, i*step+j*stride))
		*old = min(*old, *(*T)(at[T](line, i*lineStep)))
	})
}

func scatterMax[T number](table, line, index unsafe.Pointer, n, size, stride, step, lineStep int) bool {
	return eachIndex(index, n, size, func(i, j int) {
		old := (*T)(at[T](table, i*step+j*stride))
		*old = max(*old, *(*T)(at[T](line, i*lineStep)))
	})
}
