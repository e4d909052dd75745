// Package api is the contract between Kiln and its backends. Programs that
// only compute import package tensor instead.
//
// A [Call] is data: an [Op], its [Attrs], input views and output views.
// [Call.Plan] validates it and decides the results' dtypes and layouts from one
// table, so a [Backend] only ever sees calls that are well formed.
//
// There are two ways to write a backend. Implement [Backend] to run whole
// calls, or fill a [Kernels] table with inner loops and let package engine
// drive them.
package api
