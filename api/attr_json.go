package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
)

// MarshalJSON writes the attributes that have values, as case files spell them.
func (s Attrs) MarshalJSON() ([]byte, error) {
	object := map[string]any{}
	for a := range s.present.All() {
		var value any
		switch attrTable[a].kind {
		case intAttr:
			value = s.Int(a)
		case floatAttr:
			value = jsonFloat(s.Float(a))
		case boolAttr:
			value = s.Bool(a)
		case textAttr:
			value = s.Text(a)
		case intsAttr:
			value = append([]int{}, s.Ints(a)...)
		case dtypeAttr:
			value = s.DType(a)
		case pairsAttr:
			value = slices.AppendSeq([][]int{}, slices.Chunk(s.Ints(a), 2))
		case numberAttr:
			value = s.Number(a)
		case schemeAttr:
			value = s.scheme
		}
		object[a.String()] = value
	}
	return json.Marshal(object)
}

// UnmarshalJSON reads an object of attributes. A null leaves one at its default.
func (s *Attrs) UnmarshalJSON(data []byte) error {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err != nil {
		return err
	}
	s.present = 0
	for _, name := range slices.Sorted(maps.Keys(object)) {
		a, err := ParseAttr(name)
		if err != nil {
			return err
		}
		if err := s.decode(a, object[name]); err != nil {
			return Errorf(ErrArgument, "attribute %v: %v", a, err)
		}
	}
	return nil
}

func (s *Attrs) decode(a Attr, data []byte) error {
	switch attrTable[a].kind {
	case intAttr:
		return decodeInto(s.SetInt, a, data)
	case floatAttr:
		return decodeInto(func(a Attr, x jsonFloat) { s.SetFloat(a, float64(x)) }, a, data)
	case boolAttr:
		return decodeInto(s.SetBool, a, data)
	case textAttr:
		return decodeInto(s.SetText, a, data)
	case intsAttr:
		return decodeInto(s.SetInts, a, data)
	case pairsAttr:
		return decodeInto(func(a Attr, pairs []jsonPair) { s.SetInts(a, slices.Concat(pairs...)) }, a, data)
	case numberAttr:
		return decodeInto(s.SetNumber, a, data)
	case schemeAttr:
		return decodeInto(func(_ Attr, value Scheme) { s.SetScheme(value) }, a, data)
	default:
		return decodeInto(s.SetDType, a, data)
	}
}

// jsonPair is a list of exactly two integers.
type jsonPair []int

func (p *jsonPair) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[]int)(p)) != nil || len(*p) != 2 {
		return fmt.Errorf("%s is not a pair of integers", data)
	}
	return nil
}

func decodeInto[T any](set func(Attr, T), a Attr, data []byte) error {
	var value *T
	err := json.Unmarshal(data, &value)
	if err == nil && value != nil {
		set(a, *value)
	}
	return err
}

// jsonFloat spells the values that JSON has no number for as "nan", "inf" and "-inf".
type jsonFloat float64

func (x jsonFloat) MarshalJSON() ([]byte, error) {
	switch {
	case x != x:
		return []byte(`"nan"`), nil
	case math.IsInf(float64(x), 1):
		return []byte(`"inf"`), nil
	case math.IsInf(float64(x), -1):
		return []byte(`"-inf"`), nil
	}
	return json.Marshal(float64(x))
}

func (x *jsonFloat) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	*x = jsonFloat(value)
	return err
}
