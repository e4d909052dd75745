package plugin

import (
	"fmt"
	"iter"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
)

func describe(backend api.Backend) *pb.Description {
	info := backend.Info()
	description := &pb.Description{
		Name: info.Name, Description: info.Description,
		Stores: names(info.Stores.All()), Computes: names(info.Computes.All()),
		Operations: map[string]*pb.Support{}, KeepsWeights: true,
	}
	for op := range api.Ops() {
		if s := backend.Supports(op); s.DTypes != 0 {
			description.Operations[op.String()] = &pb.Support{
				Dtypes: names(s.DTypes.All()), OptionalInputs: uint32(s.Optional), Attributes: names(s.Attrs.All()),
				Strided: s.Strided, Mixed: s.Mixed, Quantized: s.Quantized, InPlace: s.InPlace,
			}
		}
	}
	return description
}

func infoOf(d *pb.Description) api.Info {
	return api.Info{
		Name: displayable(d.GetName()), Description: displayable(d.GetDescription()),
		Stores: dtypesNamed(d.GetStores()), Computes: dtypesNamed(d.GetComputes()),
	}
}

func supportOf(s *pb.Support) api.Support {
	support := api.Support{
		DTypes: dtypesNamed(s.GetDtypes()), Optional: int(s.GetOptionalInputs()),
		Strided: s.GetStrided(), Mixed: s.GetMixed(), Quantized: s.GetQuantized() && s.GetStrided(),
		InPlace: s.GetInPlace() && s.GetStrided(),
	}
	for _, name := range s.GetAttributes() {
		if attr, err := api.ParseAttr(name); err == nil {
			support.Attrs |= api.AttrsOf(attr)
		}
	}
	return support
}

func names[T fmt.Stringer](items iter.Seq[T]) (names []string) {
	for item := range items {
		names = append(names, item.String())
	}
	return names
}

// dtypesNamed leaves out the names that only a later Kiln knows.
func dtypesNamed(names []string) (set api.DTypeSet) {
	for _, name := range names {
		if dtype, err := api.ParseDType(name); err == nil {
			set |= api.DTypesOf(dtype)
		}
	}
	return set
}
