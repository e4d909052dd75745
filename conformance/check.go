package conformance

import (
	"regexp"
	"strings"
	"testing"

	"github.com/kiln/kiln/api"
)

// Check runs the built-in cases on a backend, each as a subtest. A case that
// the backend declines is skipped, unless its operation is among the required
// ones. A backend that declines everything fails.
func Check(t *testing.T, backend api.Backend, required ...api.Op) {
	t.Helper()
	cases, err := BuiltinCases()
	if err != nil {
		t.Fatal(err)
	}
	names := make([]string, len(required))
	for i, op := range required {
		names[i] = op.String()
	}
	runner := Runner{Backend: backend, Require: regexp.MustCompile("^(" + strings.Join(names, "|") + ")$")}
	computed, declined := false, false
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			switch result := runner.Run(c); result.Status {
			case Skipped:
				declined = true
				t.Skip(result.Message)
			case Failed:
				computed = true
				result.Rerun = goTestCommand(t.Name())
				t.Error(result.details())
			case Passed:
				computed = computed || !c.Error
			}
		})
	}
	if declined && !computed {
		t.Errorf("backend %q declined every case", backend.Info().Name)
	}
}

func goTestCommand(testName string) string {
	levels := strings.Split(testName, "/")
	for i, level := range levels {
		levels[i] = matchOnly(level)
	}
	return shellCommand("go", "test", "-run", strings.Join(levels, "/"))
}
