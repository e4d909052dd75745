"""Records how NumPy prints some arrays: python record_printing.py > printing.json"""

import json

import numpy as np

rng = np.random.default_rng(1)
arrays: list[np.ndarray] = [
    np.arange(6, dtype="float32").reshape(2, 3),
    np.arange(-12, 12, dtype="int8").reshape(2, 3, 4),
    np.arange(40, dtype="uint16") * 100,
    np.arange(1001, dtype="int16"),
    (np.arange(7 * 12 * 13) % 200).astype("uint8").reshape(7, 12, 13),
    np.array([2**64 - 1, 0], dtype="uint64"),
    np.array([[True, False], [True, True]]),
    np.array([True, True]),
    np.array([1.5, -0.25, 100, np.nan, np.inf, -np.inf, -0.0], dtype="float32"),
    np.array([np.nan, 1]),
    np.array([1e-5, 1, 2.5]),
    np.array([1e-200, -3.25e10]),
    np.array([1e6, 2e6], dtype="float32"),
    np.array([0.1, 0.333, 20], dtype="float16"),
    np.array([1000, 65504], dtype="float16"),
    np.array([1 / 3, 2 / 3, 0.1 + 0.2]),
    np.zeros((2, 0), dtype="float32"),
    np.zeros(3, dtype="float32"),
    np.array(2, dtype="float32"),
    np.array(0.1, dtype="float32"),
    np.array(1.5e-7),
    np.array(-7, dtype="int64"),
    rng.uniform(0.1, 9, (2, 2, 9)).astype("float32"),
    rng.normal(size=(2, 8)),
    (rng.normal(size=12) * 1e-6).astype("float32"),
]
rows = [
    json.dumps(
        {
            "dtype": a.dtype.name,
            "shape": a.shape,
            "hex": a.tobytes().hex(),
            "text": str(a).lower(),
        }
    )
    for a in arrays
]
print("[\n" + ",\n".join(rows) + "\n]")
