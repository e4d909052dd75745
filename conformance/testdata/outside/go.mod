module example.com/outside

go 1.26.0

require github.com/kiln/kiln v0.0.0

replace github.com/kiln/kiln => ../../..
