package gguf

import (
	"fmt"
	"math"
	"reflect"

	"github.com/kiln/kiln/api"
)

// Metadata is a file's keys and values. A value is a string, a bool, a number of
// a stated width such as uint32, a slice of one of these, or a []any of such slices.
type Metadata map[string]any

// Get returns the value of a key, which must have exactly the type T.
func Get[T any](m Metadata, key string) (T, error) {
	value, ok := m[key].(T)
	if !ok {
		return value, m.isNot(key, reflect.TypeFor[T]().String())
	}
	return value, nil
}

// Int returns an integer of any width, since writers differ in which they choose.
func (m Metadata) Int(key string) (int, error) {
	switch v := reflect.ValueOf(m[key]); {
	case v.CanInt() && int64(int(v.Int())) == v.Int():
		return int(v.Int()), nil
	case v.CanUint() && v.Uint() <= math.MaxInt:
		return int(v.Uint()), nil
	}
	return 0, m.isNot(key, "an integer that fits an int")
}

// Float returns a float of either width.
func (m Metadata) Float(key string) (float64, error) {
	if v := reflect.ValueOf(m[key]); v.CanFloat() {
		return v.Float(), nil
	}
	return 0, m.isNot(key, "a float")
}

func (m Metadata) isNot(key, wanted string) error {
	if value, ok := m[key]; ok {
		return api.Errorf(api.ErrDType, "metadata %.200q is a %T, not %s", key, value, wanted)
	}
	return fmt.Errorf("the metadata has no %.200q", key)
}

func (m Metadata) alignment() (int64, error) {
	value, present := m[alignmentKey]
	if !present {
		return defaultAlignment, nil
	}
	if alignment, _ := value.(uint32); alignment > 0 {
		return int64(alignment), nil
	}
	return 0, api.Errorf(api.ErrArgument, "%s must be a uint32 above 0", alignmentKey)
}
