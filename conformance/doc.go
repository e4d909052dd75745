// Package conformance checks and times backends.
//
// A backend's author needs two calls:
//
//	func TestConformance(t *testing.T) { conformance.Check(t, mine.New()) }
//	func BenchmarkRows(b *testing.B)   { conformance.Benchmark(b, "mine") }
//
// Cases and benchmark rows share one file format, which docs/conformance.md
// describes. The built-in ones are embedded in the package.
package conformance
