package manual

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// libraries is the packages that a program may import.
var libraries = strings.Fields(`api conformance dispatch quant quant/codec tensor
	formats formats/gguf formats/numpy formats/safetensors
	backends/avx2 backends/avx512 backends/engine backends/generic backends/neon backends/plugin`)

// parse returns the wanted files of a package.
func parse(t *testing.T, library string, wanted func(name string) bool) (files []*ast.File) {
	names, err := filepath.Glob(filepath.Join(rootDir, library, "*.go"))
	require.NoError(t, err)
	for _, name := range names {
		if wanted(name) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
			require.NoError(t, err)
			files = append(files, file)
		}
	}
	return files
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

func TestEveryLibraryHasAnExampleWithOutput(t *testing.T) {
	for _, library := range libraries {
		examples := doc.Examples(parse(t, library, isTest)...)
		assert.True(t, slices.ContainsFunc(examples, func(e *doc.Example) bool { return e.Output != "" }), library)
	}
}

// Fragments do not compile alone, but their qualified names can be looked up.
func TestTheNamesOnThePagesExist(t *testing.T) {
	all := pages(t)
	for _, library := range libraries {
		declared := declarations(parse(t, library, func(name string) bool { return !isTest(name) }))
		qualified := regexp.MustCompile(`\b` + path.Base(library) + `\.([A-Z]\w*)`)
		for name, text := range all {
			for _, match := range qualified.FindAllStringSubmatch(text, -1) {
				assert.True(t, declared[match[1]], "%s names %s", name, match[0])
			}
		}
	}
}

// declarations returns the names at the top level of files.
func declarations(files []*ast.File) map[string]bool {
	names := map[string]bool{}
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				names[node.Name.Name] = names[node.Name.Name] || node.Recv == nil
			case *ast.TypeSpec:
				names[node.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names[name.Name] = true
				}
			default:
				return true
			}
			return false
		})
	}
	return names
}
