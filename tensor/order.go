package tensor

import "github.com/kiln/kiln/api"

// Sort orders each line along dim, and returns the elements and their indices, as I64.
// It is stable: equal elements, such as -0 and 0, keep their order. NaN is largest.
func (t *Tensor) Sort(dim int, descending bool) (values, indices *Tensor) {
	return begin(api.Sort, t).withInt(api.AttrDim, dim).withBool(api.AttrDescending, descending).twoResults()
}

// ArgSort returns the indices of [Tensor.Sort].
func (t *Tensor) ArgSort(dim int, descending bool) *Tensor {
	values, indices := t.Sort(dim, descending)
	values.Release()
	return indices
}

// TopK returns the k largest or smallest elements along dim, and their indices:
// the first k of [Tensor.Sort], found without sorting the rest.
func (t *Tensor) TopK(k, dim int, largest bool) (values, indices *Tensor) {
	return begin(api.TopK, t).withInt(api.AttrK, k).withInt(api.AttrDim, dim).withBool(api.AttrLargest, largest).twoResults()
}

// Median returns the middle element along dim, the lower of two, and its index.
// A line that holds a NaN gives its first NaN.
func (t *Tensor) Median(dim int) (values, indices *Tensor) {
	indices = t.composed("median", func(x *Tensor) *Tensor {
		if x.Rank() == 0 {
			return x.ArgSort(dim, false)
		}
		if _, err := api.ResolveAxis(dim, x.Rank()); err != nil {
			return Failed(err)
		}
		if x.Dim(dim) == 0 {
			return Failed(api.Errorf(ErrShape, "axis %d is empty, so there is no median", dim))
		}
		half := (x.Dim(dim) + 1) / 2
		_, lower := x.TopK(half, dim, false)
		middle := lower.Narrow(dim, half-1, 1)
		if x.dtype.Kind() == KindFloat {
			largest, first := x.TopK(1, dim, true)
			middle = begin(api.Where, largest.Ne(largest), first, middle).result()
		}
		return middle.Squeeze(dim).Clone()
	})
	return t.picked("median", dim, indices), indices
}
