// Command optable rewrites the table at the end of docs/operations.md from the
// operation table and the bounds that the conformance suite tests.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/conformance"
)

//go:generate go run .

const (
	page   = "../../../docs/operations.md"
	marker = "<!-- The rest is written by go generate. -->\n"
)

func main() {
	text, err := os.ReadFile(page)
	if err == nil {
		err = os.WriteFile(page, withTable(text), 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func withTable(text []byte) []byte {
	prose, _, _ := bytes.Cut(text, []byte(marker))
	return fmt.Appendf(nil, "%s%s\n| Operations | Inputs and attributes | Dtypes | Largest error |\n|---|---|---|---|\n%s", prose, marker, rows())
}

// rows gives neighbours that differ in name alone one row.
func rows() string {
	var table strings.Builder
	var names []string
	for op := range api.Ops() {
		names = append(names, op.String())
		if next := op + 1; int(next) == api.NumOps || describe(next) != describe(op) {
			fmt.Fprintf(&table, "| `%s` | %s |\n", strings.Join(names, " "), describe(op))
			names = nil
		}
	}
	return table.String()
}

func describe(op api.Op) string {
	dtypes := map[api.DTypeSet]string{
		api.AllDTypes: "all", api.Numbers: "numbers", api.Floats: "floats", api.Integers: "integers",
		api.Integers | api.DTypesOf(api.Bool): "integers, `bool`",
	}[op.DTypes()]
	return fmt.Sprintf("`%s` | %s | %s", strings.TrimPrefix(op.Signature(), op.String()),
		cmp.Or(dtypes, op.DTypes().String()), cmp.Or(conformance.Bound(op), "none"))
}
