package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

// maxRandomElements keeps a random call to about a millisecond on the generic backend.
const maxRandomElements = 40_000

// A built-in case lends its operation, attributes, ranks and dtypes to a call
// with random sizes, layouts and values, so a new operation is covered as soon
// as it has a case.
func TestVectorBackendsAgreeWithGeneric(t *testing.T) {
	var templates [api.NumOps][]*Case
	for _, c := range builtinCases(t) {
		if !c.Error && (c.Op == api.Dequantize || !slices.ContainsFunc(c.Inputs, func(o Operand) bool { return o.Quant != nil })) {
			templates[c.Op] = append(templates[c.Op], c)
		}
	}
	rounds := 40
	if testing.Short() {
		rounds = 4
	}
	for op := range api.Ops() {
		t.Run(op.String(), func(t *testing.T) {
			t.Parallel()
			require.NotEmpty(t, templates[op])
			source := rand.New(rand.NewPCG(1, uint64(len(op.Signature()))))
			for done, tries := 0, 0; done < rounds; tries++ {
				require.Less(t, tries, 1000*rounds, "too few random calls are valid")
				template := templates[op][source.IntN(len(templates[op]))]
				if inputs := randomInputs(template, source); inputs != nil {
					requireAgreement(t, template, inputs)
					done++
				}
			}
		})
	}
}

// randomInputs returns nil if the sizes that it drew do not suit the operation.
func randomInputs(template *Case, source *rand.Rand) []api.View {
	if template.Op == api.Dequantize {
		return viewsOf(template.Inputs)
	}
	// Sizes that were equal stay equal, and 0 and 1 keep their meaning.
	sizes := map[int]int{0: 0, 1: 1}
	inputs := make([]api.View, len(template.Inputs))
	for i, in := range template.Inputs {
		if !in.Present() {
			continue
		}
		shape := slices.Clone(in.Shape)
		for axis, size := range shape {
			if _, drawn := sizes[size]; !drawn {
				sizes[size] = []int{size, 2 + source.IntN(8), 2 + source.IntN(70), 2 + source.IntN(600)}[source.IntN(4)]
			}
			shape[axis] = sizes[size]
		}
		inputs[i] = api.View{DType: in.DType, Layout: api.RowMajor(shape...)}
	}
	call, err := template.plan(inputs)
	if err != nil || countElements(inputs)+countElements(call.Out) > maxRandomElements {
		return nil
	}
	for i := range inputs {
		if in := &inputs[i]; in.Present() {
			given := template.Inputs[i].View()
			fillRandomly(in, rowMajor.arrange(&given), call, source)
			*in = arrangements[source.IntN(len(arrangements))].arrange(in)
			if in.Rank() > 0 && source.IntN(8) == 0 {
				in.Strides[source.IntN(in.Rank())] = 0
			}
		}
	}
	return inputs
}

// fillRandomly draws indices and masks from the template's values, and data
// from moderate numbers, with special ones in half of the operands.
func fillRandomly(v *api.View, template api.View, call *api.Call, source *rand.Rand) {
	v.Data = allocate(v.Len() * v.DType.Size())
	specials := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1)}
	special := source.IntN(2) == 0
	for i := range v.Len() {
		var bits uint64
		switch {
		case v.DType == api.Bool:
			bits = source.Uint64N(2)
		case !api.Floats.Has(v.DType):
			bits = bitsAt(&template, source.IntN(template.Len()))
			if special && v.DType == call.DType() {
				bits = uint64(int64(source.Uint64()) >> source.IntN(64))
			}
		case special && source.IntN(max(v.Len()/3, 8)) == 0:
			bits = encodeFloat(v.DType, specials[source.IntN(len(specials))])
		case special && call.Op.Elementwise():
			bits = source.Uint64()
		default:
			bits = encodeFloat(v.DType, 4*source.Float64()-2)
		}
		setBits(v, i, bits)
	}
}

func runOn(t *testing.T, name string, template *Case, inputs []api.View) (*api.Call, error) {
	t.Helper()
	backend, err := dispatch.Open(name)
	require.NoError(t, err)
	call, err := template.plan(inputs)
	require.NoError(t, err)
	for i := range call.Out {
		out := &call.Out[i]
		out.Data = allocate(out.Len() * out.DType.Size())
		tile(out.Data, []byte{poisonLarge})
	}
	return call, backend.Run(call)
}

func requireAgreement(t *testing.T, template *Case, inputs []api.View) {
	t.Helper()
	reference, failure := runOn(t, "generic", template, inputs)
	for _, name := range slices.DeleteFunc(dispatch.Usable(), func(name string) bool { return name == "generic" }) {
		call, err := runOn(t, name, template, inputs)
		about := fmt.Sprintf("%s on %s, after %s", call, name, template.Name)
		require.Equal(t, failure != nil, err != nil, "%s: generic says %v, and this one %v", about, failure, err)
		if failure != nil {
			require.NoError(t, checkCause(err), about)
			continue
		}
		for i := range call.Out {
			got, want := rowMajor.arrange(&call.Out[i]), rowMajor.arrange(&reference.Out[i])
			allowed, err := allowanceFor(nil, reference, &want)
			require.NoError(t, err)
			require.NoError(t, compare(&got, &want, bothWays(allowed), poisonLarge), about)
		}
	}
}

// bothWays allows for two results that are each within a bound of the true value.
func bothWays(allowed allowance) allowance {
	if allowed == nil {
		return nil
	}
	return func(i int, want float64) float64 { return 2 * allowed(i, want) }
}
