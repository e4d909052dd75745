package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// The environment variables.
const (
	envBackend     = "KILN_BACKEND"
	envThreads     = "KILN_THREADS"
	envMemoryLimit = "KILN_MEMORY_LIMIT"
	envConfig      = "KILN_CONFIG"
)

// ErrConfig is the cause when a setting or the configuration file is wrong.
var ErrConfig = errors.New("wrong configuration")

// Config holds the process's settings. A zero field is taken from the
// environment, then from the file that KILN_CONFIG names, then from the machine.
type Config struct {
	// Backend names the backend that gets each call first.
	Backend string
	// Threads limits the goroutines that work on one call.
	Threads int
	// MemoryLimit is the most bytes that tensors and scratch space may take at
	// once. The default is nine tenths of the machine's or the container's memory.
	MemoryLimit int64
}

// settings is a Config with the source of each value, or what is wrong with it.
type settings struct {
	Config
	backendFrom, threadsFrom string
	// plugins is those of the file, by name.
	plugins map[string]*Plugin
	err     error
	// dispatcher is set once the backend has been opened.
	dispatcher atomic.Pointer[Dispatcher]
}

var current atomic.Pointer[settings]

// Configure replaces the settings made in code, and reads the environment and
// the file again. After an error the earlier settings stay.
func Configure(config Config) error {
	if config.Threads < 0 {
		return api.Errorf(ErrConfig, "the thread limit is %d but must not be negative", config.Threads)
	}
	if config.MemoryLimit != 0 && config.MemoryLimit < leastMemoryLimit {
		return api.Errorf(ErrConfig, "the memory limit is %d bytes but must be at least %d", config.MemoryLimit, leastMemoryLimit)
	}
	s := resolve(config)
	if _, err := s.open(); err != nil {
		return err
	}
	current.Store(s)
	bufpool.SetLimit(s.MemoryLimit)
	return nil
}

// Default returns the dispatcher that the settings choose.
func Default() (*Dispatcher, error) {
	s := currentSettings()
	if d := s.dispatcher.Load(); d != nil {
		return d, nil
	}
	return s.open()
}

// Threads returns the thread limit that the settings choose, or 0 for none.
func Threads() int { return currentSettings().Threads }

// MemoryLimit returns the most bytes that tensors and scratch space may take at once.
func MemoryLimit() int64 {
	currentSettings()
	return bufpool.Limit()
}

// CheckMemory returns [api.ErrTooLarge] if that many more bytes would pass [MemoryLimit].
func CheckMemory(bytes int) error {
	currentSettings()
	return bufpool.CheckSize(bytes)
}

// leastMemoryLimit catches a size whose unit was forgotten.
const leastMemoryLimit = 1 << 20

func parseMemoryLimit(text string) (int64, error) {
	bytes, err := humanize.ParseBytes(strings.TrimSpace(text))
	// ParseBytes would read "1,5GB" as 15 GB.
	if err != nil || bytes != 0 && bytes < leastMemoryLimit || bytes > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a size of at least 1MiB, such as 512MiB or 1.5GB", text)
	}
	return int64(bytes), nil
}

func currentSettings() *settings {
	if s := current.Load(); s != nil {
		return s
	}
	if s := resolve(Config{}); current.CompareAndSwap(nil, s) {
		bufpool.SetLimit(s.MemoryLimit)
	}
	return current.Load()
}

// open keeps no failure, since the backend may yet be registered.
func (s *settings) open() (*Dispatcher, error) {
	if err := s.registerPlugins(); err != nil {
		return nil, err
	}
	d := &Dispatcher{fallback: bestBuiltin()}
	d.chosen = d.fallback
	if s.Backend != "" {
		var err error
		if d.chosen, err = openTarget(s.Backend); err != nil {
			return nil, fmt.Errorf("%s: %w", s.backendFrom, err)
		}
	}
	s.dispatcher.Store(d)
	return d, nil
}

func resolve(code Config) *settings {
	s := new(settings)
	s.fill(code, "dispatch.Configure", "dispatch.Configure")
	env := Config{Backend: os.Getenv(envBackend)}
	if text := strings.TrimSpace(os.Getenv(envThreads)); text != "" && s.Threads == 0 {
		var err error
		if env.Threads, err = strconv.Atoi(text); err != nil || env.Threads < 0 {
			s.err = api.Errorf(ErrConfig, "%s is %q but must be a number of threads, or 0", envThreads, text)
			return s
		}
	}
	if text := os.Getenv(envMemoryLimit); strings.TrimSpace(text) != "" && s.MemoryLimit == 0 {
		var err error
		if env.MemoryLimit, err = parseMemoryLimit(text); err != nil {
			s.err = api.Errorf(ErrConfig, "%s: %v", envMemoryLimit, err)
			return s
		}
	}
	s.fill(env, envBackend, envThreads)
	if path := os.Getenv(envConfig); path != "" {
		file, err := readConfig(path)
		if err != nil {
			s.err = fmt.Errorf("%w: %s: %w", ErrConfig, envConfig, err)
			return s
		}
		source := fmt.Sprintf("the file %q", path)
		s.fill(file.Config, source, source)
		s.plugins = file.plugins
	}
	return s
}

// fill takes from config the values that are not set yet.
func (s *settings) fill(config Config, backendFrom, threadsFrom string) {
	if name := strings.TrimSpace(config.Backend); s.Backend == "" && name != "" {
		s.Backend, s.backendFrom = name, backendFrom
	}
	if s.Threads == 0 && config.Threads != 0 {
		s.Threads, s.threadsFrom = config.Threads, threadsFrom
	}
	s.MemoryLimit = cmp.Or(s.MemoryLimit, config.MemoryLimit)
}
