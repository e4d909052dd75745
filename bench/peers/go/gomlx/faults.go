package main

import (
	"runtime"
	"slices"
	"strings"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

// requireRightResult refuses the rows that the pinned GoMLX computes wrongly.
func requireRightResult(row peer.Row) {
	isSIMD := strings.Contains(runtime.Version(), "X:simd")
	isTanh := peer.Attr(row, "approximate", "none") == "tanh"
	switch row.Op {
	case "conv_backward", "conv_transpose_backward":
		// convVJPWrtX pads by 2*((size-1)/2) where size-1 is due, which shifts the gradient by a pixel.
		isEven := func(size int) bool { return size%2 == 0 }
		require(!slices.ContainsFunc(row.Inputs[2].Shape[2:], isEven), "right gradient through a kernel of even size")
	case "gelu_backward":
		// vjpGeluApproxFloat32SIMD takes 0.044715x + x³ for x + 0.044715x³.
		require(!isSIMD || !isTanh, "right gradient of gelu's tanh form with SIMD")
	case "erf", "gelu":
		// ErfFloat64 is Abramowitz and Stegun's five-term formula, which is good to 1.5e-7.
		require(!isSIMD || isTanh || row.Inputs[0].DType != "f64", "erf of f64 precision with SIMD")
	}
}
