package conformance

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/internal/printable"
)

func TestFailureShowsWhereAndHowToRerun(t *testing.T) {
	c := mustParse(t, strings.Replace(sumCase, "[3,7]", "[3,8]", 1))
	c.File = "my cases.jsonl"
	runner := Runner{Backend: generic.New()}
	var text strings.Builder
	require.NoError(t, Report{runner.Run(c)}.WriteText(&text))
	assert.Equal(t, `FAIL sum/flipped on generic
    variant: as given
    result 0 at [1]: got 7, want 8 (off by 1, allowed 0)
    rerun: kiln conform --backend generic --cases 'my cases.jsonl' --run '^sum/flipped$'
0 passed, 1 failed, 0 skipped
`, text.String())
}

func TestDeclinedCaseIsSkippedUnlessRequired(t *testing.T) {
	declining := withRun(func(api.Backend, *api.Call) error { return api.ErrUnsupported })
	for pattern, want := range map[string]Status{"^add$": Skipped, "^sum$": Failed} {
		runner := Runner{Backend: declining, Require: regexp.MustCompile(pattern)}
		assert.Equal(t, want, runner.Run(mustParse(t, sumCase)).Status, pattern)
	}
}

func TestRerunCommandSurvivesTheShell(t *testing.T) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		t.Skip(err)
	}
	for _, name := range []string{"plain", "it's a $HOME `x` (1+1)*", "a\x1b[2J\nb", "é\u202e"} {
		pattern := matchOnly(name)
		assert.Regexp(t, pattern, name)
		assert.NotRegexp(t, pattern, name+"x")
		command := shellCommand("printf", "%s|", name, pattern)
		assert.Equal(t, printable.Text(command), command)
		echoed, err := exec.Command(shell, "-c", command).Output()
		require.NoError(t, err)
		assert.Equal(t, name+"|"+pattern+"|", string(echoed))
	}
}
