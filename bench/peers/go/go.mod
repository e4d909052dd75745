module github.com/kiln/kiln/bench/peers/go

go 1.27.3

require (
	github.com/gomlx/compute v0.1.47
	github.com/gomlx/gomlx v0.28.52
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/go-logr/logr v1.4.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/exp v0.0.0-20260908205506-85c1c2202aba // indirect
	k8s.io/klog/v2 v2.140.0 // indirect
)
