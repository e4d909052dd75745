package report

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kiln/kiln/internal/printable"
)

// Text returns the report for a terminal, without the targets that the run did not measure.
func (r *Report) Text() string {
	targets := r.targets()
	targets.lines = slices.DeleteFunc(targets.lines, func(cells []string) bool { return slices.Contains(cells, none) })
	rows := rowTable("Rows, worst first (above 1x, Kiln is faster)", r.Rows, r.peers())
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, printable.Text(r.setting()))
	for _, t := range []table{r.limitTable(), rows, r.modelTable(), r.meanTable(), targets, r.failureTable()} {
		if len(t.lines) > 0 {
			fmt.Fprintf(columns, "\n%s\n", t.title)
			for _, cells := range append([][]string{t.head}, t.lines...) {
				fmt.Fprintln(columns, join(cells, "\t", printable.Text))
			}
		}
	}
	_ = columns.Flush() // a Builder never fails
	return text.String()
}

// Markdown returns the generated part of docs/benchmarks.md.
func (r *Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s. Measured by:\n\n    %s\n\n![Kiln's speed against each peer](benchmarks.svg)\n\n",
		escapeMarkdown(r.setting()), printable.Text(r.Command))
	for _, t := range []table{r.targets(), r.meanTable(), r.modelTable(), r.failureTable(), r.lossTable(), r.limitTable(), r.versionTable()} {
		if len(t.lines) > 0 {
			fmt.Fprintf(&text, "### %s\n\n%s\n", t.title, t.markdown())
		}
	}
	fmt.Fprint(&text, "### Every row\n\nWorst first; above 1x, Kiln is faster. A peer that lacks a whole family has no column in it.\n\n")
	for _, f := range families(r.Rows) {
		peers := slices.DeleteFunc(r.peers(), func(name string) bool {
			return !slices.ContainsFunc(f.rows, func(row Row) bool { return row.Outcomes[name] != nil && row.Outcomes[name].Status != Lacking })
		})
		t := rowTable(fmt.Sprintf("%s (%d)", f.name, len(f.rows)), f.rows, peers)
		fmt.Fprintf(&text, "<details><summary>%s</summary>\n\n%s\n</details>\n\n", html.EscapeString(printable.Text(t.title)), t.markdown())
	}
	return text.String()
}

func (t table) markdown() string {
	var text strings.Builder
	for _, cells := range append([][]string{t.head, slices.Repeat([]string{"---"}, len(t.head))}, t.lines...) {
		fmt.Fprintf(&text, "| %s |\n", join(cells, " | ", escapeMarkdown))
	}
	return text.String()
}

func join(cells []string, separator string, escape func(string) string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escape(cell)
	}
	return strings.Join(escaped, separator)
}

var markup = regexp.MustCompile("[\\\\|*_`<>&~$\\[\\]]")

func escapeMarkdown(text string) string {
	return markup.ReplaceAllString(printable.Text(text), `\$0`)
}

const startMarker, endMarker = "<!-- begin generated -->", "<!-- end generated -->"

// SplitPage returns the parts of a page before and after its figures.
func SplitPage(page string) (before, after string, err error) {
	before, rest, _ := strings.Cut(page, startMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return "", "", fmt.Errorf("the page needs %s and then %s", startMarker, endMarker)
	}
	return before + startMarker + "\n", endMarker + after, nil
}
