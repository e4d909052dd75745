"""Prints what llvm-mca predicts for the hot loops of the NEON kernels.

Needs Go, llvm-mca and llvm-objdump. LLVM_SUFFIX, such as -19, picks their version.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

SUFFIX = os.environ.get("LLVM_SUFFIX", "")
CORES = ["neoverse-n1", "neoverse-v2", "apple-m1"]
# A kernel's hot loop is the shortest of the innermost ones with most of this instruction.
KERNELS = {
    "strip6F32": "fmla",
    "strip6F64": "fmla",
    "dots4F32": "fmla",
    "windows6F32": "fmla",
    "quads6Q8": "sdot",
    "quads1Q4": "sdot",
    "floats1Q4": "fmla",
    "addF32": "fadd",
    "rowsSumF32": "fadd",
    "expF32": "fmla",
    "geluF32": "fmla",
    "expRowsF32": "fmla",
}
INSTRUCTION = re.compile(r"^\s*([0-9a-f]+):\s+(.*?)\s*(?://.*|<.*)?$", re.MULTILINE)
BRANCH = re.compile(r"(?:b|b\.\w+|[ct]bn?z)\s.*?0x([0-9a-f]+)$")


def run(*command: str, text: str = "") -> str:
    env = {**os.environ, "GOOS": "linux", "GOARCH": "arm64"}
    return subprocess.run(
        command, input=text, env=env, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def innermost_loops(program: str, kernel: str) -> list[list[str]]:
    symbol = f"github.com/kiln/kiln/backends/neon.{kernel}.abi0"
    listing = run(
        f"llvm-objdump{SUFFIX}", "--no-show-raw-insn", f"--disassemble-symbols={symbol}", program
    )
    code = {int(address, 16): text for address, text in INSTRUCTION.findall(listing)}
    jumps = {
        address: int(branch[1], 16)
        for address, text in code.items()
        if (branch := BRANCH.match(text))
    }
    return [
        [code[address] for address in range(start, end, 4) if address not in jumps]
        for end, start in jumps.items()
        if start < end
        and not any(start <= target < address < end for address, target in jumps.items())
    ]


def cycles(loop: list[str], core: str) -> float:
    iterations = 100
    options = ["-mtriple=aarch64", f"-mcpu={core}", f"-iterations={iterations}"]
    report = run(f"llvm-mca{SUFFIX}", *options, text="\n".join(loop))
    return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / iterations


def count(loop: list[str], pattern: str) -> int:
    return sum(re.match(pattern, text) is not None for text in loop)


def main() -> None:
    print("| kernel | vector arithmetic | other instructions |", " | ".join(CORES), "|")
    print("|---" * (3 + len(CORES)) + "|")
    with tempfile.TemporaryDirectory() as directory:
        program = str(Path(directory, "kiln"))
        run(
            "go",
            "build",
            "-o",
            program,
            str(Path(__file__).resolve().parent.parent / "examples/quickstart"),
        )
        for kernel, marker in KERNELS.items():
            loops = innermost_loops(program, kernel)
            _, _, loop = min((-count(loop, marker), len(loop), loop) for loop in loops)
            arithmetic = count(loop, r"(?!ld|st)\w+\s+v\d")
            times = " | ".join(f"{cycles(loop, core):.1f}" for core in CORES)
            print(f"| `{kernel}` | {arithmetic} | {len(loop) - arithmetic} | {times} |")


if __name__ == "__main__":
    main()
