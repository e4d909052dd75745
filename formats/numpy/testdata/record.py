"""Writes the files of this directory with the reference implementation (NumPy 2.6.0)."""

from pathlib import Path

import numpy as np

CODES = ["f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1"]


def main() -> None:
    """Saves 0 to 23 in each dtype, byte order and memory order, and some odd arrays."""
    here = Path(__file__).parent
    counting = np.arange(24).reshape(2, 3, 4)
    odd = {
        "bool": np.array([True, False]),
        "scalar": np.float32(7),
        "empty": np.zeros((2, 0), np.float32),
    }
    odd |= {
        "complex": np.ones(2, np.complex64),
        "object": np.array([{}]),
        "record": np.zeros(2, [("a'", "i4", 2)]),
    }
    np.savez(here / "stored.npz", counting=counting.astype("f4"), **odd)
    orders = {"little": ("<", "C"), "big": (">", "C"), "fortran": ("<", "F")}
    arrays = {
        f"{c}/{name}": counting.astype(end + c, order)
        for c in CODES
        for name, (end, order) in orders.items()
    }
    np.savez_compressed(here / "compressed.npz", zeros=np.zeros(100_000, np.float32), **arrays)
    np.save(here / "plain.npy", counting.astype("f4"))
    with (here / "version3.npy").open("wb") as file:
        np.lib.format.write_array(file, counting.astype(">i2", "F"), version=(3, 0))


if __name__ == "__main__":
    main()
