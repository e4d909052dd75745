//go:build !unix

package kerneltest

import "testing"

// fenced returns plain memory, since only Unix has the fence.
func fenced(_ *testing.T, bytes int) []byte { return make([]byte, bytes) }
