package conformance

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/kiln/kiln/internal/printable"
)

// Report is the results of a run, backend by backend.
type Report []Result

// Counts is the number of results with each status.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

func (c Counts) String() string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
}

// Counts tallies the results.
func (r Report) Counts() Counts {
	tally := map[Status]int{}
	for i := range r {
		tally[r[i].Status]++
	}
	return Counts{tally[Passed], tally[Failed], tally[Skipped]}
}

// OK reports whether some case passed and none failed.
func (r Report) OK() bool {
	counts := r.Counts()
	return counts.Passed > 0 && counts.Failed == 0
}

func (r Report) byBackend() []Report {
	var groups []Report
	for i, result := range r {
		if i == 0 || result.Backend != r[i-1].Backend {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], result)
	}
	return groups
}

// details explains a failure, in lines that are safe to print.
func (r *Result) details() string {
	var lines []string
	if r.Variant != "" {
		lines = append(lines, "variant: "+r.Variant)
	}
	return strings.Join(append(lines, printable.Text(r.Message), "rerun: "+r.Rerun), "\n")
}

// WriteText writes each failure, each backend's counts, and last the total counts.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	for _, result := range r {
		if result.Status == Failed {
			fmt.Fprintf(&text, "FAIL %s on %s\n    %s\n",
				printable.Text(result.Name), printable.Text(result.Backend), strings.ReplaceAll(result.details(), "\n", "\n    "))
		}
	}
	if groups := r.byBackend(); len(groups) > 1 {
		for _, group := range groups {
			fmt.Fprintf(&text, "%s: %v\n", printable.Text(group[0].Backend), group.Counts())
		}
	}
	_, err := fmt.Fprintf(w, "%s%v\n", &text, r.Counts())
	return err
}

// WriteJSON writes one object with the counts and every result.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Counts
		Results []Result `json:"results"`
	}{r.Counts(), append([]Result{}, r...)})
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Seconds string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

func (r Report) junitCounts() junitCounts {
	counts := r.Counts()
	return junitCounts{len(r), counts.Failed, counts.Skipped}
}

// WriteJUnit writes JUnit XML with one suite per backend.
func (r Report) WriteJUnit(w io.Writer) error {
	root := junitSuites{junitCounts: r.junitCounts()}
	for _, group := range r.byBackend() {
		suite := junitSuite{Name: printable.Text(group[0].Backend), junitCounts: group.junitCounts()}
		for _, result := range group {
			c := junitCase{
				Name: printable.Text(result.Name), Class: suite.Name + "." + result.Op.String(),
				Seconds: fmt.Sprintf("%.6f", result.Duration.Seconds()),
			}
			switch result.Status {
			case Failed:
				c.Failure = &junitNote{printable.Text(result.Message), result.details()}
			case Skipped:
				c.Skipped = &junitNote{Message: printable.Text(result.Message)}
			case Passed:
			}
			suite.Cases = append(suite.Cases, c)
		}
		root.Suites = append(root.Suites, suite)
	}
	text, err := xml.MarshalIndent(root, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
