package api

func init() {
	opTable[Sort] = define("sort(x)", AllDTypes, planOrder, intOr(AttrDim, -1), boolOr(AttrDescending, false))
	opTable[TopK] = define("topk(x)", AllDTypes, planOrder, required(AttrK), intOr(AttrDim, -1), boolOr(AttrLargest, true))
}

// planOrder adds values and indices, which share a layout. As in PyTorch, a
// rank-0 tensor is one line of one element.
func planOrder(c *Call) error {
	x := &c.In[0]
	dim, err := c.resolveDim(max(x.Rank(), 1))
	if err != nil {
		return err
	}
	keep := 1
	if x.Rank() > 0 {
		keep = x.Shape[dim]
	}
	if c.Op == TopK {
		switch k := c.Attrs.Int(AttrK); {
		case x.Rank() == 0 && k != 1:
			return Errorf(ErrArgument, "k is %d, but must be 1 for a tensor of rank 0", k)
		case k < 0 || k > keep:
			return Errorf(ErrArgument, "k is %d, but must be from 0 to %d, the size of axis %d", k, keep, dim)
		default:
			keep = k
		}
	}
	for _, dtype := range [...]DType{c.dtype, I64} {
		out := c.result(dtype, x.Shape)
		if x.Rank() > 0 {
			out.Shape[dim] = keep
		}
		layOutLike(out, x)
	}
	return nil
}
