// Package vectorset holds what the built-in vector backends have in common.
package vectorset

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
)

// Set describes the generated kernels of one instruction set.
type Set struct {
	Name, Description string
	// Arch is the GOARCH that the kernels are for.
	Arch string
	// Needs is every CPU feature that the kernels use unconditionally.
	Needs []Feature

	// families is empty in a build without the assembly.
	families []func(*api.Kernels)
}

// Add takes a function that overrides entries of the generic table.
func (s *Set) Add(install func(*api.Kernels)) { s.families = append(s.families, install) }

// Feature is a CPU feature, and whether this CPU has it.
type Feature struct {
	Name    string
	Present bool
}

// Check returns why this program cannot run the set here, or nil if it can.
func (s *Set) Check() error {
	if runtime.GOARCH != s.Arch {
		return fmt.Errorf("it is for %s, and this program is built for %s", s.Arch, runtime.GOARCH)
	}
	if s.families == nil {
		return fmt.Errorf("this program is built with the purego tag, which leaves out %s's assembly", s.Name)
	}
	var missing []string
	for _, feature := range s.Needs {
		if !feature.Present {
			missing = append(missing, feature.Name)
		}
	}
	if missing != nil {
		return fmt.Errorf("this CPU lacks %s", strings.Join(missing, ", "))
	}
	return nil
}

// Kernels returns a new table, or the error of Check.
func (s *Set) Kernels() (*api.Kernels, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	kernels := generic.Kernels()
	for _, install := range s.families {
		install(kernels)
	}
	return kernels, nil
}

// New returns the backend, or the error of Check.
func (s *Set) New() (api.Backend, error) {
	kernels, err := s.Kernels()
	if err != nil {
		return nil, err
	}
	return engine.New(s.Name, s.Description, kernels), nil
}
