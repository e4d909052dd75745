package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["bits"] = func(s *Family) {
		const withBool = api.Integers | 1<<api.Bool
		s.signless("BitwiseAnd", withBool, 2, func(x []vec.Vec) vec.Vec { return x[0].And(x[1]) })
		s.signless("BitwiseOr", withBool, 2, func(x []vec.Vec) vec.Vec { return x[0].Or(x[1]) })
		s.signless("BitwiseXor", withBool, 2, func(x []vec.Vec) vec.Vec { return x[0].Xor(x[1]) })
		s.signless("BitwiseNot", api.Integers, 1, func(x []vec.Vec) vec.Vec { return x[0].Xor(-1) })
		s.unary("BitwiseNot", 1<<api.Bool, func(x vec.Vec) vec.Vec { return x.Xor(1) })
		s.signless("ShiftLeft", api.Integers, 2, func(x []vec.Vec) vec.Vec { return x[0].ShiftLeftBy(x[1]) })
		s.binary("ShiftRight", api.Integers, vec.Vec.ShiftRightBy)
	}
}
