module github.com/kiln/kiln/bench

go 1.26.0

require (
	github.com/kiln/kiln v0.0.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/sys v0.50.0
)

require github.com/edsrzf/mmap-go v1.2.0 // indirect

require (
	github.com/KimMachineGun/automemlimit v1.0.2 // indirect
	github.com/dustin/go-humanize v1.1.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)

require (
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/klauspost/cpuid/v2 v2.4.2
	github.com/kiln/kiln/examples/internal v0.0.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

require (
	github.com/BurntSushi/toml v1.6.0 // indirect
	github.com/mitchellh/colorstring v0.0.0-20190213212951-d06e56a500db // indirect
	github.com/pbnjay/memory v0.0.0-20210728143218-7b4eea64cf58 // indirect
	github.com/rivo/uniseg v0.4.7 // indirect
	github.com/schollz/progressbar/v3 v3.19.1 // indirect
	github.com/kiln/kiln/examples/classify v0.0.0
	github.com/kiln/kiln/examples/embed v0.0.0
	github.com/kiln/kiln/examples/generate v0.0.0
	github.com/spf13/cobra v1.10.2
	github.com/spf13/pflag v1.0.9 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/term v0.46.0 // indirect
)

replace (
	github.com/kiln/kiln => ..
	github.com/kiln/kiln/examples/classify => ../examples/classify
	github.com/kiln/kiln/examples/embed => ../examples/embed
	github.com/kiln/kiln/examples/generate => ../examples/generate
	github.com/kiln/kiln/examples/internal => ../examples/internal
)
