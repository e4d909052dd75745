package conformance

import (
	"bytes"
	"embed"
	"io/fs"
)

//go:embed cases/*.jsonl rows/*.jsonl
var builtinFiles embed.FS

// BuiltinCases returns the conformance cases that come with Kiln.
func BuiltinCases() ([]*Case, error) { return readBuiltin("cases/*.jsonl", parseCase) }

// BuiltinRows returns the benchmark rows that come with Kiln.
func BuiltinRows() ([]*Case, error) { return readBuiltin("rows/*.jsonl", parseRow) }

func readBuiltin(pattern string, parse lineParser) ([]*Case, error) {
	names, err := fs.Glob(builtinFiles, pattern)
	if err != nil {
		return nil, err
	}
	var all []*Case
	for _, name := range names {
		text, err := builtinFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		cases, err := readLines(name, bytes.NewReader(text), parse)
		if err != nil {
			return nil, err
		}
		all = append(all, cases...)
	}
	return all, nil
}
