// Package kerneltest holds only tests. They compare each vector kernel that this
// CPU can run with the generic one, on seeded operands that touch an
// inaccessible page, first at their start and then at their end.
package kerneltest
