module github.com/kiln/kiln/examples/embed

go 1.26.0

require (
	github.com/kiln/kiln v0.0.0
	github.com/kiln/kiln/examples/hub v0.0.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/text v0.45.0
)

replace (
	github.com/kiln/kiln => ../..
	github.com/kiln/kiln/examples/hub => ../hub
)
