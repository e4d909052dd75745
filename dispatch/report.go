package dispatch

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/cpu"
)

// Report says what this machine offers and what was chosen.
type Report struct {
	// Backend is the chosen backend's name.
	Backend string `json:"backend"`
	Reason  string `json:"reason"`
	// Threads is the most goroutines that work on one call.
	Threads       int    `json:"threads"`
	ThreadsReason string `json:"threads_reason"`
	// MemoryLimit is in bytes.
	MemoryLimit int64           `json:"memory_limit"`
	Platform    string          `json:"platform"`
	Features    []string        `json:"features"`
	Backends    []BackendReport `json:"backends"`
}

// BackendReport describes one built-in or registered backend.
type BackendReport struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Builtin     bool   `json:"builtin"`
	Usable      bool   `json:"usable"`
	// Problem says why the backend is not usable.
	Problem string `json:"problem,omitempty"`
}

// Inspect opens every backend and reports on them. If the settings are wrong it
// returns that error beside a report with no chosen backend.
func Inspect() (Report, error) {
	s := currentSettings()
	r := Report{
		Threads: runtime.GOMAXPROCS(0), ThreadsReason: "GOMAXPROCS", MemoryLimit: MemoryLimit(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH, Features: cpuFeatures(),
	}
	if s.Threads != 0 && s.Threads <= r.Threads {
		r.Threads, r.ThreadsReason = s.Threads, "set by "+s.threadsFrom
	}
	d, err := s.open()
	for _, e := range entries() {
		b := BackendReport{Name: e.name, Builtin: IsBuiltin(e.name)}
		if t, err := e.open(); err != nil {
			b.Problem = err.Error()
		} else {
			b.Usable, b.Description = true, t.backend.Info().Description
		}
		r.Backends = append(r.Backends, b)
	}
	switch {
	case err != nil:
		r.Reason = err.Error()
	case s.Backend == "":
		r.Backend, r.Reason = d.chosen.name, "the fastest built-in backend that can run here"
	default:
		r.Backend, r.Reason = foldName(s.Backend), "set by "+s.backendFrom
	}
	return r, err
}

// String lays the report out for a terminal.
func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "backend:  %s (%s)\nthreads:  %d (%s)\nmemory:   up to %s\nplatform: %s\nfeatures: %s\n\n",
		cmp.Or(r.Backend, "none"), r.Reason, r.Threads, r.ThreadsReason,
		humanize.IBytes(uint64(r.MemoryLimit)), r.Platform, strings.Join(r.Features, " "))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, b := range r.Backends {
		state := "usable"
		if !b.Usable {
			state = "unusable"
		} else if b.Name == r.Backend {
			state = "chosen"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", b.Name, state, cmp.Or(b.Problem, b.Description))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return text.String()
}

// cpuFeatures names the flags that x/sys/cpu has found, after GODEBUG has had its say.
func cpuFeatures() []string {
	flags := reflect.ValueOf(cpu.X86)
	if runtime.GOARCH == "arm64" {
		flags = reflect.ValueOf(cpu.ARM64)
	}
	features := []string{}
	for field, value := range flags.Fields() {
		if name, ok := strings.CutPrefix(field.Name, "Has"); ok && value.Bool() {
			features = append(features, strings.ToLower(name))
		}
	}
	return features
}
