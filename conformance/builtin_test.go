package conformance

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

func builtinCases(t testing.TB) []*Case {
	t.Helper()
	cases, err := BuiltinCases()
	require.NoError(t, err)
	return cases
}

func TestBuiltinCasesPassOnEveryUsableBackend(t *testing.T) {
	cases := builtinCases(t)
	for rank, name := range dispatch.Usable() {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && rank > 0 {
				t.Skip("a short run checks the fastest backend only")
			}
			t.Parallel()
			backend, err := dispatch.Open(name)
			require.NoError(t, err)
			runner := Runner{Backend: backend, Require: regexp.MustCompile(""), Quick: testing.Short()}
			for _, c := range cases {
				if result := runner.Run(c); result.Status != Passed {
					t.Errorf("%s\n%s", c.Name, result.details())
				}
			}
		})
	}
}

func TestEveryOperationHasACaseOfEachDType(t *testing.T) {
	var covered [api.NumOps]api.DTypeSet
	for _, c := range builtinCases(t) {
		if call, err := c.planShapes(); err == nil && !c.Error {
			covered[c.Op] |= api.DTypesOf(call.DType())
		}
	}
	for op := range api.Ops() {
		assert.Empty(t, (op.DTypes() &^ covered[op]).String(), "dtypes of %v without a case", op)
	}
}

func TestBuiltinNamesAreUnique(t *testing.T) {
	rows, err := BuiltinRows()
	require.NoError(t, err)
	for _, list := range [][]*Case{builtinCases(t), rows} {
		seen := map[string]bool{}
		for _, c := range list {
			assert.False(t, seen[c.Name], "%s appears twice", c.Name)
			seen[c.Name] = true
		}
	}
}

func TestBuiltinRowsAreValidCalls(t *testing.T) {
	rows, err := BuiltinRows()
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(rows), 89)
	for _, row := range slices.DeleteFunc(rows, (*Case).Lacking) {
		_, err := row.planShapes()
		assert.NoError(t, err, row.Name)
		assert.True(t, strings.Contains(row.Name, "/"), "%s names no family", row.Name)
	}
}

func TestEveryOperationHasASmallAndALargeRow(t *testing.T) {
	const apart = 32
	rows, err := BuiltinRows()
	require.NoError(t, err)
	var sizes [api.NumOps][]int
	for _, row := range slices.DeleteFunc(rows, (*Case).Lacking) {
		call, err := row.planShapes()
		require.NoError(t, err, row.Name)
		elements := 0
		for _, operand := range slices.Concat(call.In, call.Out) {
			elements += operand.Len()
		}
		sizes[row.Op] = append(sizes[row.Op], elements)
	}
	for op := range api.Ops() {
		if assert.NotEmpty(t, sizes[op], "%v has no row", op) {
			assert.GreaterOrEqual(t, slices.Max(sizes[op]), apart*slices.Min(sizes[op]), "elements in the rows of %v", op)
		}
	}
}
