// Package loadtest has only tests and benchmarks. They use Kiln as a long-running
// server would, and hold it to docs/limits.md.
package loadtest
