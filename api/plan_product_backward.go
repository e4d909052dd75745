package api

func init() {
	spec := backwardOf(Linear)
	planGradients := spec.rule
	// Like every product's results, these are row-major.
	spec.rule = func(c *Call) error {
		err := planGradients(c)
		for i := range c.Out {
			c.Out[i].SetRowMajor()
		}
		return err
	}
	opTable[LinearBackward] = spec
}
