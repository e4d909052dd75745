package dispatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx2"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/backends/neon"
)

// ErrBackend is the cause when a backend is unknown or cannot run here.
var ErrBackend = errors.New("backend not available")

// retryAfter is how long a failure to open a backend stands. Its device may only have been busy.
var retryAfter = time.Second

// entry is a backend that is built when it is first needed, and then kept.
type entry struct {
	name string
	// check says why a built-in backend cannot run, without building it. It is nil for others.
	check func() error
	build func() (api.Backend, error)

	opening  sync.Mutex
	target   *target
	err      error
	failedAt time.Time
}

func newEntry(name string, check func() error, build func() (api.Backend, error)) *entry {
	return &entry{name: name, check: check, build: build}
}

func (e *entry) open() (*target, error) {
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.target == nil && (e.err == nil || time.Since(e.failedAt) >= retryAfter) {
		if e.target, e.err = e.buildTarget(); e.err != nil {
			e.failedAt = time.Now()
		}
	}
	return e.target, e.err
}

func (e *entry) buildTarget() (_ *target, err error) {
	defer catchPanic(e.name, &err)
	backend, err := e.build()
	if err != nil {
		return nil, err
	}
	return newTarget(backend)
}

// builtins is ranked, the fastest first.
var builtins = []*entry{
	newEntry(avx512.Name, avx512.Check, avx512.New),
	newEntry(avx2.Name, avx2.Check, avx2.New),
	newEntry(neon.Name, neon.Check, neon.New),
	newEntry(generic.Name, func() error { return nil }, func() (api.Backend, error) { return generic.New(), nil }),
}

var registry = struct {
	sync.Mutex
	entries []*entry
}{entries: slices.Clone(builtins)}

// Register makes a backend available by name, usually from an init function.
// It runs calls only when it is chosen by that name. After open has succeeded it is
// not called again. After it has failed, a use at least a second later tries again.
func Register(name string, open func() (api.Backend, error)) error {
	name = foldName(name)
	if name == "" || open == nil {
		return api.Errorf(api.ErrArgument, "a backend needs a name and a function that opens it")
	}
	registry.Lock()
	defer registry.Unlock()
	if findEntry(registry.entries, name) != nil {
		return api.Errorf(api.ErrArgument, "a backend named %q is already registered", name)
	}
	registry.entries = append(registry.entries, newEntry(name, nil, open))
	return nil
}

// Open returns the backend with the given name, in any letter case. The process
// shares it, so do not close it.
func Open(name string) (api.Backend, error) {
	t, err := openConfigured(name)
	if err != nil {
		return nil, err
	}
	return t.backend, nil
}

// Usable returns the names of the backends that can run here: the built-in ones,
// fastest first, and then the registered ones, which it opens to find out.
func Usable() []string {
	_ = currentSettings().registerPlugins() // Default reports what is wrong with the settings.
	return usable(entries())
}

// choices is for messages. It opens nothing, so a misspelt name starts no plugin.
func choices() string {
	text := "usable backends: " + strings.Join(usable(builtins), ", ")
	var registered []string
	for _, e := range entries()[len(builtins):] {
		registered = append(registered, e.name)
	}
	if registered != nil {
		text += "; registered: " + strings.Join(registered, ", ")
	}
	return text
}

func usable(among []*entry) (names []string) {
	for _, e := range among {
		if e.problem() == nil {
			names = append(names, e.name)
		}
	}
	return names
}

// IsBuiltin reports whether the named backend comes with Kiln.
func IsBuiltin(name string) bool { return findEntry(builtins, foldName(name)) != nil }

// problem says why the backend cannot run here.
func (e *entry) problem() error {
	if e.check != nil {
		return e.check()
	}
	_, err := e.open()
	return err
}

// openConfigured also knows the plugins of the configuration file.
func openConfigured(name string) (*target, error) {
	if err := currentSettings().registerPlugins(); err != nil && findEntry(entries(), foldName(name)) == nil {
		return nil, err
	}
	return openTarget(name)
}

func openTarget(name string) (*target, error) {
	e := findEntry(entries(), foldName(name))
	if e == nil {
		return nil, fmt.Errorf("%w: %q is unknown; %s", ErrBackend, name, choices())
	}
	t, err := e.open()
	if err != nil {
		return nil, fmt.Errorf("%w: %q cannot run: %w; %s", ErrBackend, e.name, err, choices())
	}
	return t, nil
}

// bestBuiltin opens the fastest built-in backend that can run here. Generic always can.
var bestBuiltin = sync.OnceValue(func() (best *target) {
	for i := 0; best == nil; i++ {
		best, _ = builtins[i].open()
	}
	return best
})

func entries() []*entry {
	registry.Lock()
	defer registry.Unlock()
	return registry.entries
}

func findEntry(among []*entry, name string) *entry {
	if i := slices.IndexFunc(among, func(e *entry) bool { return e.name == name }); i >= 0 {
		return among[i]
	}
	return nil
}

func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
