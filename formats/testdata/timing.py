"""Times Python's libraries on the files of BenchmarkFiles, and prints mean milliseconds."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from exchange import Arrays, read, write

REPEATS = 3


def save(path: Path, arrays: Arrays, sync: bool) -> None:
    """Saves without compression, and may wait for the disk as Kiln does."""
    if path.suffix == ".npz":
        np.savez(path, **arrays)
    else:
        write(path, arrays)
    if sync:
        with path.open("rb") as file:
            os.fsync(file.fileno())


def milliseconds(work: Callable[[], object]) -> str:
    """Returns the mean time of work, without that of freeing its results."""
    start = time.perf_counter()
    results = [work() for _ in range(REPEATS)]
    return f"{(time.perf_counter() - start) * 1000 / len(results):.1f}"


def main() -> None:
    """Prints a line for each file."""
    for count, side in [(16, 1024), (2000, 16)]:
        arrays = {
            f"layer.{i}": np.random.default_rng(i).random((side, side), np.float32)
            for i in range(count)
        }
        for extension in [".safetensors", ".npz", ".gguf"]:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"{count}{extension}")
                save(path, arrays, True)
                synced, cached = (
                    milliseconds(partial(save, path, arrays, sync)) for sync in (True, False)
                )
                print(
                    path.name,
                    "load",
                    milliseconds(partial(read, path)),
                    "save",
                    cached,
                    "with fsync",
                    synced,
                )


if __name__ == "__main__":
    main()
