package conformance

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
)

const sumCase = `{"name":"sum/flipped","op":"sum","attrs":{"dims":[1]},` +
	`"inputs":[{"dtype":"f32","shape":[2,2],"strides":[2,-1],"offset":1,"data":[1,2,3,4]}],` +
	`"want":[{"dtype":"f32","shape":[2],"data":[3,7]}],"rtol":0,"atol":0}`

func readText(text string) ([]*Case, error) {
	return readLines("my.jsonl", strings.NewReader(text), parseCase)
}

func mustParse(t *testing.T, line string) *Case {
	t.Helper()
	c, err := parseCase([]byte(line))
	require.NoError(t, err)
	return c
}

func inputOf(t *testing.T, tensor string) api.View {
	t.Helper()
	row, err := parseRow([]byte(`{"name":"row","op":"contiguous","inputs":[` + tensor + `]}`))
	require.NoError(t, err)
	return row.Inputs[0].View()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean, err := readText(sumCase + "\n" + sumCase + "\n")
	require.NoError(t, err)
	require.Len(t, clean, 2)
	assert.Equal(t, []float64{2, 1, 4, 3}, floatsOf(new(clean[0].Inputs[0].View())))
	for _, text := range []string{
		"\uFEFF" + sumCase + "\n" + sumCase,
		sumCase + "\r\n" + sumCase + "\r\n",
		"\n \t\r\n  " + sumCase + " \n\n" + sumCase + "\n\n",
	} {
		cases, err := readText(text)
		require.NoError(t, err)
		assert.Equal(t, clean, cases)
	}
}

func TestMistakesNameTheFileAndLine(t *testing.T) {
	for _, mistake := range []struct{ old, new, message string }{
		{`"rtol"`, `"rtoll"`, `unknown field "rtoll"`},
		{`"offset"`, `"ofset"`, `unknown field "ofset"`},
		{`"op":"sum"`, `"op":"summ"`, `unknown operation "summ"`},
		{`"dims"`, `"dimz"`, `unknown attribute "dimz"`},
		{`"dims":[1]`, `"dim":1`, `has no attribute "dim"`},
		{`"dims":[1]`, `"dims":"all"`, `attribute dims`},
		{`"f32"`, `"f31"`, `"f31"`},
		{`"name":"sum/flipped",`, ``, `needs a "name"`},
		{`[1,2,3,4]`, `[1,2,3]`, `inputs[0]`},
		{`[1,2,3,4]`, `[1,2,"x",4]`, `data[2]: "x" is not a value of f32`},
		{`[1,2,3,4]`, `[1,2,1e39,4]`, `1e39 is not a value of f32`},
		{`[2,-1]`, `[2]`, `inputs[0]`},
		{`"shape":[2,2]`, `"shape":[2,-2]`, `inputs[0]`},
		{`"data":[1,2,3,4]`, `"random":[1,1]`, `is not a range of f32`},
		{`"data":[3,7]`, `"random":[0,1]`, `each of "want" needs "data"`},
		{`"rtol":0`, `"rtol":-1`, `cannot be negative`},
		{`"rtol":0`, `"error":true`, `either "want" or "error"`},
		{`"atol":0}`, `"atol":0},`, `text follows the case`},
		{`"atol":0}`, `"atol":0`, `one JSON object on one line`},
	} {
		_, err := readText(sumCase + "\n\n" + strings.Replace(sumCase, mistake.old, mistake.new, 1))
		assert.ErrorContains(t, err, "my.jsonl:3: ", mistake.new)
		assert.ErrorContains(t, err, mistake.message)
	}
}

func TestLimits(t *testing.T) {
	for _, inputs := range []string{
		`{"dtype":"u8","shape":[1],"data":[1,2],"repeat":2000000000}`,
		`{"dtype":"u8","shape":[260000000],"random":[0,2]}`,
		`{"dtype":"u8","shape":[260000000],"strides":[0],"data":[1]}`,
		`{"dtype":"u8","shape":[200000000],"random":[0,2]},{"dtype":"u8","shape":[200000000],"random":[0,2]}`,
		`{"dtype":"u8","shape":[16000,1],"random":[0,2]},{"dtype":"u8","shape":[16000],"random":[0,2]}`,
	} {
		_, err := parseRow([]byte(`{"name":"huge","op":"add","inputs":[` + inputs + `]}`))
		assert.ErrorIs(t, err, api.ErrTooLarge, inputs)
	}
	_, err := readLines("my.jsonl", endlessLine{}, parseCase)
	assert.ErrorContains(t, err, "my.jsonl:1: the line is longer than the limit")
}

type endlessLine struct{}

func (endlessLine) Read(p []byte) (int, error) {
	tile(p, []byte{' '})
	return len(p), nil
}

func TestValues(t *testing.T) {
	v := inputOf(t, `{"dtype":"i64","shape":[3],"data":[9223372036854775807,-9007199254740993,1e3]}`)
	assert.Equal(t, []int64{math.MaxInt64, -9007199254740993, 1000}, api.Elements[int64](&v))
	v = inputOf(t, `{"dtype":"BF16","shape":[4],"data":["-inf",1.5],"repeat":2}`)
	assert.Equal(t, []uint16{0xFF80, 0x3FC0, 0xFF80, 0x3FC0}, api.Storage[uint16](&v))
	v = inputOf(t, `{"dtype":"bool","shape":[3],"data":[true,false,1]}`)
	assert.Equal(t, []byte{1, 0, 1}, v.Data)
}

func TestRandomValuesAreSeededAndFillTheirRange(t *testing.T) {
	const tensor = `{"dtype":"i8","shape":[100],"strides":[2],"random":[-2,2]}`
	v := inputOf(t, tensor)
	assert.Equal(t, v, inputOf(t, tensor))
	seen := map[int8]bool{}
	for _, x := range api.Storage[int8](&v) {
		seen[x] = true
	}
	assert.Equal(t, map[int8]bool{-2: true, -1: true, 0: true, 1: true}, seen)
}

// A line either is refused or can be run, and the generic backend never crashes on it.
func FuzzParseCase(f *testing.F) {
	f.Add([]byte(sumCase))
	var seen [api.NumOps]bool
	for _, c := range builtinCases(f) {
		if len(c.JSON) < 600 && !seen[c.Op] {
			seen[c.Op] = true
			f.Add(c.JSON)
		}
	}
	backend := generic.New()
	f.Fuzz(func(t *testing.T, text []byte) {
		cases, err := readLines("fuzz", bytes.NewReader(text), parseCase)
		if err != nil {
			require.Regexp(t, `^fuzz:\d+: `, err.Error())
		}
		for _, c := range cases {
			if call, _ := c.planShapes(); isSmall(c.Inputs) && isSmall(c.Want) && countElements(call.Out) < 1<<12 {
				runner := Runner{Backend: backend}
				runner.seen[c.Op] = api.AllDTypes
				require.NotRegexp(t, `^panic: |a task panicked`, runner.Run(c).Message)
			}
		}
	})
}

func isSmall(operands []Operand) bool {
	for _, o := range operands {
		if max(o.storage, o.Len()) > 1<<12 {
			return false
		}
	}
	return true
}
