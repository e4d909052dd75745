package api

import (
	"math"
	"strings"
)

// opTable defines the operations. Each family fills its rows beside its shape rules.
var opTable [NumOps]opSpec

// opSpec is one row of the operation table.
type opSpec struct {
	name        string
	inputs      []string
	required    int
	variadic    bool
	elementwise bool
	dtypes      DTypeSet
	attrs       []attrSpec
	attrSet     AttrSet
	// rule checks the inputs against each other and adds the outputs. It may
	// change c.dtype, which starts as that of the first input.
	rule func(c *Call) error
}

// define reads a signature such as "linear(x, weight, bias?)" or "cat(x...)".
func define(signature string, dtypes DTypeSet, rule func(*Call) error, attrs ...attrSpec) opSpec {
	name, inputs, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	spec := opSpec{name: name, inputs: strings.Split(inputs, ", "), dtypes: dtypes, attrs: attrs, rule: rule}
	spec.required = len(spec.inputs) - strings.Count(inputs, "?")
	spec.variadic = strings.HasSuffix(inputs, "...")
	for _, a := range attrs {
		spec.attrSet |= 1 << a.attr
	}
	return spec
}

func elementwise(spec opSpec) opSpec {
	spec.elementwise = true
	return spec
}

// pointwise defines an elementwise operation whose inputs and result share a dtype.
func pointwise(signature string, dtypes DTypeSet, attrs ...attrSpec) opSpec {
	return elementwise(define(signature, dtypes, planPointwise, attrs...))
}

// attrSpec says how one operation takes an attribute.
type attrSpec struct {
	attr       Attr
	required   bool
	hasDefault bool
	bits       uint64   // the default of a number or boolean
	choices    []string // the values of a text attribute, the default first
}

func required(a Attr) attrSpec { return attrSpec{attr: a, required: true} }

// optional is an attribute whose absence has a meaning of its own, or whose
// default the shape rule works out.
func optional(a Attr) attrSpec { return attrSpec{attr: a} }

func intOr(a Attr, value int) attrSpec {
	return attrSpec{attr: a, hasDefault: true, bits: uint64(value)}
}

func floatOr(a Attr, value float64) attrSpec {
	return attrSpec{attr: a, hasDefault: true, bits: math.Float64bits(value)}
}

func boolOr(a Attr, value bool) attrSpec {
	if value {
		return intOr(a, 1)
	}
	return intOr(a, 0)
}

func oneOf(a Attr, choices ...string) attrSpec { return attrSpec{attr: a, choices: choices} }
