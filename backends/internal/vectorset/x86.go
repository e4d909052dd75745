package vectorset

import "golang.org/x/sys/cpu"

// Haswell is the features that every x86 kernel may use.
var Haswell = []Feature{
	{Name: "avx", Present: cpu.X86.HasAVX},
	{Name: "avx2", Present: cpu.X86.HasAVX2},
	{Name: "fma", Present: cpu.X86.HasFMA},
	{Name: "f16c", Present: cpu.X86.HasF16C},
	{Name: "bmi2", Present: cpu.X86.HasBMI2},
	{Name: "popcnt", Present: cpu.X86.HasPOPCNT},
}
