// Package tensor is Kiln's public face: tensors, views, scopes and operations.
//
// Operations never change their inputs and never panic. One that fails returns
// a tensor that carries the error. Later operations pass it on, and it comes out
// of [Tensor.Err] and of every read, so a chain needs one check, at its end.
//
// A tensor that nobody releases is collected like any Go value. For speed, call
// [Tensor.Release] or work in a [Scope], so that memory is reused while it is
// still in cache.
//
// Tensors and scopes are safe for concurrent use. Only a write, such as
// [Tensor.CopyFrom], must not run beside another use of the same elements.
//
// A negative dim counts from the last axis, and shapes broadcast from the right.
package tensor
