"""Records Kiln's built-in conformance cases: python record.py [FAMILY...]."""

import argparse
import importlib
import importlib.metadata
import pkgutil
import tomllib
from pathlib import Path

import torch

from kiln_torch import families

HERE = Path(__file__).resolve().parent


def check_versions() -> None:
    """Exits unless the installed packages are the pinned ones."""
    for pin in tomllib.loads((HERE / "pyproject.toml").read_text())["project"]["dependencies"]:
        package, wanted = pin.split("==")
        installed = importlib.metadata.version(package).partition("+")[0]
        if installed != wanted:
            raise SystemExit(f"{package} is {installed}, but reference values come from {pin}")


def main() -> None:
    """Writes one case file for each family."""
    known = [module.name for module in pkgutil.iter_modules(families.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", nargs="*", help=f"one of {', '.join(known)}; all by default")
    parser.add_argument("--output", type=Path, default=HERE.parent / "cases", help="the folder to write to")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.family) - set(known)):
        parser.error(f"unknown family {', '.join(unknown)}; the families are {', '.join(known)}")
    check_versions()
    torch.set_num_threads(1)  # so that sums keep their order
    for family in arguments.family or known:
        lines = [case.record() for case in importlib.import_module(f"{families.__name__}.{family}").cases()]
        path = arguments.output / f"{family}.jsonl"
        path.write_text("".join(f"{line}\n" for line in lines), newline="\n")
        print(f"{path.name}: {len(lines)} cases, {path.stat().st_size} bytes")


if __name__ == "__main__":
    main()
