package peer

import "path/filepath"

// The contestants that reports single out.
const (
	Kiln = "kiln"
	// KilnCollected is Kiln with its results left to the garbage collector.
	KilnCollected = "kiln-collected"
	PyTorch       = "pytorch"
	ONNXRuntime   = "onnxruntime"
	BurnFlex      = "burn-flex"
	LlamaCpp      = "llama_cpp"
	GoMLXSIMD     = "gomlx-simd"
)

// Catalogue returns every peer, given the directory of the bench module.
func Catalogue(dir string) (all []Program) {
	python := func(venv, name string) Program {
		return Program{name, []string{filepath.Join(dir, ".peers", venv, "bin/python"), filepath.Join(dir, "peers/python/serve.py"), name}}
	}
	all = []Program{python("venv", PyTorch), python("venv", "numpy"), python("venv", ONNXRuntime), python("llama", LlamaCpp)}
	for _, name := range []string{BurnFlex, GoMLXSIMD, "gomlx", "gonum"} {
		all = append(all, Program{name, []string{filepath.Join(dir, ".peers/bin", name)}})
	}
	return all
}
