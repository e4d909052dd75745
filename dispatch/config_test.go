package dispatch_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx2"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/neon"
	"github.com/kiln/kiln/dispatch"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var registerOutsiders = sync.OnceValue(func() error {
	return errors.Join(
		dispatch.Register("Partial", func() (api.Backend, error) { return newPartial(nil), nil }),
		dispatch.Register("absent", func() (api.Backend, error) { return nil, errors.New("no device") }),
		dispatch.Register("broken", func() (api.Backend, error) { panic("at start") }))
})

// setUp gives the test the named environment and file, and nothing of the user's.
func setUp(t *testing.T, backend, threads, file string) (path string) {
	require.NoError(t, registerOutsiders())
	if file != "" {
		path = filepath.Join(t.TempDir(), "kiln.toml")
		require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
	}
	t.Setenv("KILN_BACKEND", backend)
	t.Setenv("KILN_THREADS", threads)
	t.Setenv("KILN_CONFIG", path)
	dispatch.Forget()
	t.Cleanup(dispatch.Forget)
	return path
}

func chosen(t *testing.T) string {
	d, err := dispatch.Default()
	require.NoError(t, err)
	return d.Backend().Info().Name
}

func TestTheDefaultIsTheFastestBuiltin(t *testing.T) {
	setUp(t, "", "", "")
	want := "generic"
	switch {
	case avx512.Check() == nil:
		want = "avx512"
	case avx2.Check() == nil:
		want = "avx2"
	case neon.Check() == nil:
		want = "neon"
	}
	assert.Equal(t, want, chosen(t))
	assert.Zero(t, dispatch.Threads())
}

func TestCodeBeatsEnvironmentBeatsFile(t *testing.T) {
	const file = "backend = 'partial'\nthreads = 5\n"
	setUp(t, "", "", file)
	assert.Equal(t, []any{"partial", 5}, []any{chosen(t), dispatch.Threads()})
	setUp(t, " GENERIC\r", "", file)
	assert.Equal(t, []any{"generic", 5}, []any{chosen(t), dispatch.Threads()})
	setUp(t, "cuda", " 4", file)
	require.NoError(t, dispatch.Configure(dispatch.Config{Backend: "generic"}))
	assert.Equal(t, []any{"generic", 4}, []any{chosen(t), dispatch.Threads()})
	require.NoError(t, dispatch.Configure(dispatch.Config{Backend: "partial", Threads: 3}))

	assert.ErrorIs(t, dispatch.Configure(dispatch.Config{Backend: "tpu"}), dispatch.ErrBackend)
	assert.ErrorIs(t, dispatch.Configure(dispatch.Config{Threads: -1}), dispatch.ErrConfig)
	assert.Equal(t, []any{"partial", 3}, []any{chosen(t), dispatch.Threads()})
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	for _, file := range []string{
		"\ufeffbackend = \"partial\"\r\n\r\nthreads = 2\r\n", "# Kiln\n\n\tBackend = 'PARTIAL' # fast\nTHREADS=2",
	} {
		setUp(t, "", "", file)
		assert.Equal(t, []any{"partial", 2}, []any{chosen(t), dispatch.Threads()})
	}
}

func TestAWrongFileIsAnErrorWithItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"threads = 1\r\n\r\nbakend = 'x'\r\n": `:3: unknown key "bakend"`,
		"\ufeff\n[kiln]\nthreads = 1":         `:2: unknown key "kiln"`,
		"\n\ncpu.threads = 1":                 `:3: unknown key "cpu.threads"`,
		"\n[[plugin]]\npath = 'x'":            `:2: unknown key "plugin"`,
		"\nthreads = '2'":                     ":2: threads must be a number",
		"threads = -1":                        ":1: threads must be a number",
		"backend = 3":                         ":1: backend must be a name",
		"\nbackend = avx2":                    ":2: expected value",
		"\xff\xfet\x00h\x00":                  ":1: files cannot contain NULL bytes; probably using UTF-16",
		strings.Repeat("#", 1<<20):            " is larger than the limit",
	} {
		path := setUp(t, "", "", file)
		_, err := dispatch.Default()
		assert.ErrorIs(t, err, dispatch.ErrConfig)
		assert.ErrorContains(t, err, path+want)
	}
}

func TestAWrongEnvironmentIsAnError(t *testing.T) {
	setUp(t, "", "many", "")
	_, err := dispatch.Named("generic")
	assert.ErrorContains(t, err, `KILN_THREADS is "many"`)

	require.NoError(t, os.Remove(setUp(t, "", "", "\n")))
	_, err = dispatch.Default()
	assert.ErrorIs(t, err, os.ErrNotExist)

	foreign := map[bool]string{true: "neon", false: "avx2"}[neon.Check() != nil]
	for name, why := range map[string]string{"cuda": "is unknown", foreign: "cannot run", "absent": "no device", "broken": "at start"} {
		setUp(t, name, "", "")
		_, err = dispatch.Default()
		assert.ErrorIs(t, err, dispatch.ErrBackend)
		assert.Regexp(t, `(?s)^KILN_BACKEND: .*`+name+`.*`+why+`.*usable backends: .*generic; registered: partial, absent, broken`, err)
	}
}

func TestRegistry(t *testing.T) {
	setUp(t, "", "", "")
	assert.ErrorContains(t, dispatch.Register("AVX2", avx2.New), "already registered")
	assert.ErrorIs(t, dispatch.Register(" ", avx2.New), api.ErrArgument)
	first, err := dispatch.Open("partial")
	require.NoError(t, err)
	second, _ := dispatch.Open("PARTIAL")
	assert.Same(t, first, second)
	assert.True(t, dispatch.IsBuiltin("Neon"))
	assert.False(t, dispatch.IsBuiltin("partial"))
}

func TestInspect(t *testing.T) {
	setUp(t, "Generic", "1", "")
	report, err := dispatch.Inspect()
	require.NoError(t, err)
	assert.Contains(t, report.String(), "backend:  generic (set by KILN_BACKEND)\nthreads:  1 (set by KILN_THREADS)\n")
	assert.Regexp(t, `absent +unusable +no device`, report)
	text, err := json.Marshal(report)
	require.NoError(t, err)
	assert.Contains(t, string(text), `{"backend":"generic",`)
	if avx2.Check() == nil {
		assert.Subset(t, report.Features, []string{"avx2", "fma"})
	}

	setUp(t, "cuda", "", "")
	report, err = dispatch.Inspect()
	assert.ErrorIs(t, err, dispatch.ErrBackend)
	assert.Empty(t, report.Backend)
	assert.Len(t, report.Backends, 7)
}

func FuzzConfigFile(f *testing.F) {
	f.Add("backend = 'avx2'\nthreads = 2")
	f.Add("a.b = {c = [1]}\n[[d.e]]\n")
	f.Fuzz(func(t *testing.T, text string) {
		if config, err := dispatch.ParseConfig(text); err == nil {
			assert.GreaterOrEqual(t, config.Threads, 0)
		}
	})
}

func TestTheMemoryLimit(t *testing.T) {
	setUp(t, "", "", "Memory_Limit = '1.5 gib'")
	t.Setenv("KILN_MEMORY_LIMIT", "")
	assert.EqualValues(t, min(3<<29, math.MaxInt/2), dispatch.MemoryLimit())
	t.Setenv("KILN_MEMORY_LIMIT", " 200MB ")
	require.NoError(t, dispatch.Configure(dispatch.Config{}))
	assert.EqualValues(t, 200e6, dispatch.MemoryLimit())
	require.NoError(t, dispatch.Configure(dispatch.Config{MemoryLimit: 1 << 28}))
	assert.EqualValues(t, 1<<28, dispatch.MemoryLimit())

	assert.ErrorIs(t, dispatch.Configure(dispatch.Config{MemoryLimit: 512}), dispatch.ErrConfig)
	for _, wrong := range []string{"512", "-1GB", "1,5GB", "much", "99EB"} {
		t.Setenv("KILN_MEMORY_LIMIT", wrong)
		assert.ErrorContains(t, dispatch.Configure(dispatch.Config{}), "is not a size", wrong)
	}
}
