package report

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/bench/machine"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/conformance"
)

// sample has two core rows, an added one that Kiln loses, a failed one, a lacking one and a model.
func sample() *Report {
	timed := func(ns float64) *Outcome { return &Outcome{Status: Timed, NS: ns, Batches: 5} }
	row := func(name string, kiln float64, pytorch, numpy *Outcome) Row {
		return Row{Name: name, Outcomes: map[string]*Outcome{peer.Kiln: timed(kiln), peer.PyTorch: pytorch, "numpy": numpy, "gonum": {Status: Missing}}}
	}
	model := row("model/minilm-1x16", 100, timed(150), &Outcome{Status: Lacking})
	model.Model = true
	return &Report{
		Contestants: []Contestant{{Name: peer.Kiln}, {Name: peer.PyTorch}, {Name: "numpy"}, {Name: "gonum"}},
		Rows: []Row{
			row("matmul/64", 100, timed(800), timed(400)),
			row("elementwise/exp", 100, timed(200), &Outcome{Status: Slow}),
			{Name: "signal/new", Outcomes: map[string]*Outcome{peer.Kiln: {Status: Lacking}}},
			row("matmul/<a|b>", 1600, timed(100), timed(800)),
			row("matmul/256", 100, timed(9000), &Outcome{Status: Differs, Note: "element 3"}),
			model,
		},
	}
}

func TestMeansCountOnlyOperationsThatAgree(t *testing.T) {
	require.Equal(t, [][]string{
		{"core rows", "2.83x (2)", "4.00x (2)", "4.00x (1)", none},
		{"all rows", "0.79x (3)", "1.00x (3)", "1.41x (2)", none},
		{"matmul", "0.50x (2)", "0.71x (2)", "1.41x (2)", none},
		{"elementwise", "2.00x (1)", "2.00x (1)", none, none},
	}, sample().meanTable().lines)
	require.EqualError(t, sample().Err(), "1 of 6 rows failed")
}

func TestRowsComeWorstFirst(t *testing.T) {
	var names []string
	for _, row := range worstFirst(sample().Rows) {
		names = append(names, row.Name)
	}
	require.Equal(t, []string{"matmul/256", "matmul/<a|b>", "model/minilm-1x16", "elementwise/exp", "matmul/64", "signal/new"}, names)
}

func TestMarkdownShowsLossesPlainly(t *testing.T) {
	page := sample().Markdown()
	for _, line := range []string{
		"| core rows against pytorch | 2.00x | 4.00x | mean of 2 | met |",
		"| all rows against pytorch | 2.00x | 1.00x | mean of 3 | MISSED |",
		"| core rows against burn-flex | 3.00x | - |  | not measured |",
		"| f32 models against pytorch | 2.00x | 1.50x | model/minilm-1x16 | MISSED |",
		`| matmul/\<a\|b\> | 1.60 µs ±0% | - | pytorch | 100 ns ±0% | 0.06x |`,
		"| matmul/256 | numpy | differs | element 3 |",
		"| elementwise/exp | 100 ns ±0% | - | - | 2.00x | 2.00x ±0% | slow | missing |",
		"| signal/new | lacking | - | - | - |",
	} {
		require.Contains(t, page, line+"\n")
	}
}

func TestChartIsWellFormed(t *testing.T) {
	r := sample()
	r.Platform = "<&>"
	var svg struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(r.Chart()), &svg))
	require.Subset(t, svg.Texts, []string{"pytorch, core rows (2)", "4.00x", "0.79x"})
}

func TestSavedReportReadsBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	text, err := json.Marshal(sample())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, text, 0o600))
	r, err := Read(path)
	require.NoError(t, err)
	require.Equal(t, sample(), r)
}

func TestLimitIsTheLongerTime(t *testing.T) {
	limits := &machine.Limits{
		Peaks:  []machine.Peak{{Backend: "wide", F32: 400, F64: 200}, {Backend: "narrow", F32: 200, F64: 100}},
		Levels: []machine.Level{{Name: "L1", Bytes: 1000, Read: 100, Copy: 100}, {Name: "memory", Read: 10, Copy: 10}},
	}
	for work, want := range map[Work]Limit{
		{Read: 500, Written: 500}:            {10, "L1"},
		{Read: 2000}:                         {200, "memory"},
		{Flops: 4000, Read: 500}:             {20, "peak"},
		{Flops: 4000, Read: 500, Wide: true}: {40, "peak"},
	} {
		r := Report{Backend: "narrow", Rows: []Row{{Work: &work}}}
		r.SetLimits(limits)
		require.Equal(t, &want, r.Rows[0].Limit, "%+v", work)
	}
}

func TestNoCoreRowIsDropped(t *testing.T) {
	rows, err := conformance.BuiltinRows()
	require.NoError(t, err)
	for name := range strings.FieldsSeq(coreNames) {
		require.True(t, slices.ContainsFunc(rows, func(row *conformance.Case) bool { return row.Name == name }), name)
	}
}

func TestSplitPageDropsOnlyTheFigures(t *testing.T) {
	before, after, err := SplitPage("a" + startMarker + "old" + endMarker + "b")
	require.NoError(t, err)
	require.Equal(t, "a"+startMarker+"\n"+endMarker+"b", before+after)
	_, _, err = SplitPage(endMarker + startMarker)
	require.Error(t, err)
}
