package main

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
)

// absOnly is a registered backend that declines all but abs.
type absOnly struct{ api.Backend }

func (absOnly) Info() api.Info { return api.Info{Name: "absonly"} }

func (b absOnly) Supports(op api.Op) api.Support {
	if op != api.Abs {
		return api.Support{}
	}
	return b.Backend.Supports(op)
}

func init() {
	if err := dispatch.Register("absonly", func() (api.Backend, error) { return absOnly{generic.New()}, nil }); err != nil {
		log.Fatal(err)
	}
}

// kiln runs the command and checks its exit status.
func kiln(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	assert.Equal(t, status, run(args, &out, &messages), "kiln %q\n%s%s", args, &out, &messages)
	require.NoError(t, dispatch.Configure(dispatch.Config{}))
	return out.String(), messages.String()
}

// caseOf is a case on the input [1, -2].
func caseOf(name, op, want string) string {
	return fmt.Sprintf(`{"name":"%s","op":"%s","inputs":[{"dtype":"f32","shape":[2],"data":[1,-2]}],`+
		`"want":[{"dtype":"f32","shape":[2],"data":%s}]}`, name, op, want)
}

func fileOf(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

// mixedFile has a case that passes, one that fails and one that is skipped on absonly.
func mixedFile(t *testing.T) string {
	return fileOf(t, caseOf("good", "abs", "[1,2]"), caseOf(`<bad> \u001b`, "abs", "[1,3]"), caseOf("other", "neg", "[-1,2]"))
}

func TestInfo(t *testing.T) {
	require.NoError(t, dispatch.Configure(dispatch.Config{Backend: "generic"}))
	text, _ := kiln(t, exitOK, "info")
	assert.Regexp(t, `(?s)^backend: +generic \(set by .*features: .*avx2 .*generic +chosen`, text)

	require.NoError(t, dispatch.Configure(dispatch.Config{Backend: "generic"}))
	text, _ = kiln(t, exitOK, "info", "--format", "json")
	var report map[string]any
	require.NoError(t, json.Unmarshal([]byte(text), &report))
	assert.Equal(t, "generic", report["backend"])
}

func TestConformRunsBuiltinCasesOnEveryUsableBackend(t *testing.T) {
	text, _ := kiln(t, exitOK, "conform", "--run", "^expand/(abs|neg)$")
	assert.Contains(t, text, "generic: 2 passed, 0 failed, 0 skipped\n")
	assert.Regexp(t, fmt.Sprintf("\n%d passed, 0 failed, 1 skipped\n$", 2*len(dispatch.Usable())-1), text)
}

func TestConformText(t *testing.T) {
	text, messages := kiln(t, exitFailed, "conform", "--backend", "absonly", "--cases", mixedFile(t))
	assert.Regexp(t, `^FAIL <bad> \\x1b on absonly
    variant: as given
    result 0 at \[1\]: got 2, want 3
    rerun: kiln conform --backend absonly --cases .*cases.jsonl'? --run '\^<bad> \\x\{1b\}\$'
1 passed, 1 failed, 1 skipped
$`, text)
	assert.Empty(t, messages)
}

func TestConformJSON(t *testing.T) {
	text, _ := kiln(t, exitFailed, "conform", "--backend", "absonly", "--cases", mixedFile(t), "--format", "json")
	type result struct{ Name, Op, Status string }
	var report struct {
		Passed, Failed, Skipped int
		Results                 []result
	}
	require.NoError(t, json.Unmarshal([]byte(text), &report))
	assert.Equal(t, []int{1, 1, 1}, []int{report.Passed, report.Failed, report.Skipped})
	assert.Equal(t, []result{{"good", "abs", "passed"}, {"<bad> \x1b", "abs", "failed"}, {"other", "neg", "skipped"}}, report.Results)
}

func TestConformJUnit(t *testing.T) {
	text, _ := kiln(t, exitFailed, "conform", "--backend", "absonly", "--cases", mixedFile(t), "--format", "junit")
	var report struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name    string  `xml:"name,attr"`
			Failure string  `xml:"failure"`
			Skipped *string `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(text), &report))
	assert.Equal(t, []int{3, 1}, []int{report.Tests, report.Failures})
	require.Len(t, report.Cases, 3)
	assert.Equal(t, `<bad> \x1b`, report.Cases[1].Name)
	assert.Contains(t, report.Cases[1].Failure, "got 2, want 3")
	assert.NotNil(t, report.Cases[2].Skipped)
}

func TestConformExitStatus(t *testing.T) {
	abs, neg := fileOf(t, caseOf("a", "abs", "[1,2]")), fileOf(t, caseOf("n", "neg", "[-1,2]"))
	both := []string{"conform", "--backend", "absonly", "--cases", abs, "--cases", neg}
	text, _ := kiln(t, exitOK, append(both, "--require", "abs")...)
	assert.Equal(t, "1 passed, 0 failed, 1 skipped\n", text)
	text, _ = kiln(t, exitFailed, append(both, "--require", "neg")...)
	assert.Contains(t, text, "the backend declines neg(f32[2])")
	for _, names := range []string{"^n$", "nothing"} {
		_, messages := kiln(t, exitFailed, append(both, "--run", names)...)
		assert.Equal(t, "kiln: no case ran\n", messages)
	}
}

func TestWrongCalls(t *testing.T) {
	malformed := fileOf(t, "", `{"nam":"x"}`)
	for message, args := range map[string][]string{
		`unknown command "confrom"`:   {"confrom"},
		`unknown command "extra"`:     {"info", "extra"},
		"unknown flag: --fast":        {"bench", "--fast"},
		"the formats are text, json":  {"bench", "--format", "junit"},
		"matches no operation":        {"conform", "--require", "nosuchop"},
		"missing closing )":           {"conform", "--run", "("},
		`"sse" is unknown; usable`:    {"conform", "--backend", "sse"},
		`"gpu" is unknown; usable`:    {"bench", "--backend", "gpu"},
		"must be positive":            {"bench", "--time", "0s"},
		"absent.jsonl":                {"conform", "--cases", "absent.jsonl"},
		malformed + ":2: not a case,": {"bench", "--cases", malformed},
	} {
		text, messages := kiln(t, exitWrongCall, args...)
		assert.Empty(t, text)
		assert.Contains(t, messages, message)
	}
}

func TestBench(t *testing.T) {
	rows := fileOf(t, caseOf("timed", "abs", "[1,2]"), caseOf("later", "teleport", "[1,2]"), caseOf("wrong", "add", "[1,2]"))
	args := []string{"bench", "--backend", "generic", "--cases", rows, "--time", "1ms"}

	text, _ := kiln(t, exitFailed, args...)
	assert.Regexp(t, `^backend: generic, threads: \d+
row +released +collected
timed +[\d.]+ .s +[\d.]+ .s
later +lacking +lacking
wrong +FAIL .*b is missing.*
$`, text)

	text, _ = kiln(t, exitOK, append(args, "--run", "timed|later", "--format", "json")...)
	assert.Regexp(t, `^{"name":"timed","ns":[\d.]+,"collected_ns":[\d.]+}\n{"name":"later","lacking":true}\n$`, text)

	_, messages := kiln(t, exitFailed, append(args, "--run", "later")...)
	assert.Equal(t, "kiln: no row was timed\n", messages)

	text, _ = kiln(t, exitOK, "bench", "--run", "^matmul/64$", "--time", "1ms", "--format", "json")
	assert.Regexp(t, `^{"name":"matmul/64","ns":`, text)
}

func TestVersionAndCompletion(t *testing.T) {
	text, _ := kiln(t, exitOK, "--version")
	assert.Regexp(t, `^kiln version \S+\n$`, text)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		text, _ = kiln(t, exitOK, "completion", shell)
		assert.Contains(t, text, "__complete", shell)
	}
}
