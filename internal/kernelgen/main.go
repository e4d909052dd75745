// Kernelgen writes the assembly of the vector backends, and the Go that
// installs it, from the source in package kernels.
//
//	go generate ./internal/kernelgen               every family
//	go -C internal/kernelgen run . FAMILY...       some
package main

//go:generate go run .

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kiln/kiln/internal/kernelgen/arm64"
	"github.com/kiln/kiln/internal/kernelgen/kernels"
	"github.com/kiln/kiln/internal/kernelgen/vec"
	"github.com/kiln/kiln/internal/kernelgen/x86"
)

// backendsDir is where the targets' packages lie, seen from this one.
const backendsDir = "../../backends"

var targets = []*vec.Target{x86.AVX2, x86.AVX512, arm64.NEON}

func main() {
	log.SetFlags(0)
	families := os.Args[1:]
	if len(families) == 0 {
		families = allFamilies()
	}
	files, err := generate(families)
	if err != nil {
		log.Fatal("kernelgen: ", err)
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			log.Fatal("kernelgen: ", err)
		}
	}
}

func allFamilies() []string { return slices.Sorted(maps.Keys(kernels.Families)) }

// generate returns the families' files for every target, by path.
func generate(families []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range families {
		if kernels.Families[name] == nil {
			return nil, fmt.Errorf("unknown family %q; the families are %v", name, allFamilies())
		}
		for _, target := range targets {
			assembly, glue, err := writeFamily(name, target)
			if err != nil {
				return nil, err
			}
			stem := filepath.Join(backendsDir, target.Name, name+"_"+target.Arch)
			files[stem+".s"], files[stem+".go"] = assembly, glue
		}
	}
	return files, nil
}
