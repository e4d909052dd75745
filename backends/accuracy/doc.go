// Package accuracy tests that every backend which this CPU can run keeps the
// documented error bounds of the elementwise float functions.
//
// Flags make it more thorough, and -v prints the worst errors:
//
//	go test ./backends/accuracy -v -run Samples/sin -samples 100000
//	go test ./backends/accuracy -v -run EveryFloat32 -sweep -timeout 0
package accuracy
