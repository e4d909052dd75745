package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["cast"] = func(s *Family) {
		for other := range (api.Floats &^ api.DTypesOf(api.F32)).All() {
			s.cast(api.F32, other)
			s.cast(other, api.F32)
		}
	}
}

func (s *Family) cast(from, to api.DType) {
	body := unaryBody(to, from, func(x vec.Vec) vec.Vec { return x.To(to) })
	s.add("cast"+dtypeName(from)+"To", to, mapSignature, body, entry("Cast[%s][%s]", from, to))
}
