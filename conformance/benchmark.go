package conformance

import (
	"testing"

	"github.com/kiln/kiln/dispatch"
)

// Benchmark times the built-in rows on a built-in or registered backend, each
// as a sub-benchmark for each [Disposal]. It leaves out the rows that the backend
// declines. Until b ends, that backend is the process's.
func Benchmark(b *testing.B, backendName string) {
	b.Helper()
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	rows, err := BuiltinRows()
	must(err)
	backend, err := dispatch.Open(backendName)
	must(err)
	before, err := dispatch.Inspect()
	must(err)
	threads := dispatch.Threads()
	must(dispatch.Configure(dispatch.Config{Backend: backendName, Threads: threads}))
	b.Cleanup(func() { must(dispatch.Configure(dispatch.Config{Backend: before.Backend, Threads: threads})) })

	for _, row := range rows {
		if call, err := row.planShapes(); err == nil {
			if support := backend.Supports(row.Op); support.Accepts(call) {
				b.Run(row.Name, func(b *testing.B) { benchmarkRow(b, row) })
			}
		}
	}
}

func benchmarkRow(b *testing.B, row *Case) {
	w, err := NewWorkload(row)
	if err != nil {
		b.Fatal(err)
	}
	defer w.Close()
	for _, disposal := range []Disposal{Released, Collected} {
		b.Run(string(disposal), func(b *testing.B) {
			b.ReportAllocs()
			if _, err := w.Repeat(b.N, disposal); err != nil {
				b.Fatal(err)
			}
		})
	}
}
