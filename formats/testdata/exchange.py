"""Checks that Kiln and Python's safetensors, NumPy and gguf read each other's files.

Usage: exchange.py PATH_TO_KILN
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

Arrays = dict[str, np.ndarray]
EXTENSIONS = [".safetensors", ".json", ".gguf", ".npz"]


def kiln(*arguments: str | Path) -> None:
    """Runs the command."""
    subprocess.run([sys.argv[1], *arguments], check=True, stdout=subprocess.DEVNULL)


def write(path: Path, arrays: Arrays) -> None:
    """Saves with the library that the extension names."""
    if path.suffix == ".safetensors":
        save_file(arrays, path, {"note": "é"})
    elif path.suffix == ".json":
        shards = {name: f"part{i}.safetensors" for i, name in enumerate(arrays)}
        for name, shard in shards.items():
            save_file({name: arrays[name]}, path.with_name(shard))
        path.write_text(json.dumps({"weight_map": shards}))
    elif path.suffix == ".npz":
        np.savez_compressed(path, **arrays)
    else:
        writer = gguf.GGUFWriter(path, "test")
        for name, array in arrays.items():
            writer.add_tensor(name, array)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def read(path: Path) -> Arrays:
    """Loads with the library that the extension names."""
    if path.suffix == ".safetensors":
        return dict(load_file(path))
    if path.suffix == ".json":
        shards = json.loads(path.read_text())["weight_map"]
        return {name: load_file(path.with_name(shard))[name] for name, shard in shards.items()}
    if path.suffix == ".npz":
        return dict(np.load(path))
    return {tensor.name: np.array(tensor.data) for tensor in gguf.GGUFReader(path).tensors}


def sample(codes: str) -> Arrays:
    """Returns random bits in each dtype, and arrays of odd shapes."""
    random = np.random.default_rng(1)
    arrays = {
        f"é.{c}": np.frombuffer(random.bytes(15 * int(c[1])), c).reshape(3, 5)
        for c in codes.split()
    }
    return arrays | {
        "scalar": np.array(7, "f4"),
        "empty": np.zeros((2, 0), "f4"),
        "vector": np.arange(3.0),
    }


def check_conversions(folder: Path) -> None:
    """Converts between every two formats."""
    for pair in itertools.product(EXTENSIONS, repeat=2):
        arrays = sample("f8 f4 f2 i8 i4 i2 i1")
        if ".gguf" not in pair:
            arrays |= sample("u8 u4 u2 u1") | {"flags": np.array([True, False])}
        theirs, ours = folder / f"theirs{pair[0]}", folder / f"ours{pair[1]}"
        write(theirs, arrays)
        kiln("convert", theirs, ours, *(["--shard-size", "100"] if ours.suffix == ".json" else []))
        got, want = (
            {k: (a.dtype, a.shape, a.tobytes()) for k, a in x.items()} for x in (read(ours), arrays)
        )
        assert got == want, pair
        if pair == (".safetensors", ".safetensors"):
            assert safe_open(ours, "numpy").metadata() == {"note": "é"}


def check_arrays(folder: Path) -> None:
    """Rewrites a .npy in each byte order and memory order."""
    for dtype, order in itertools.product(["<f8", ">f4", ">i2", "u1"], "CF"):
        array = np.arange(60).reshape(3, 4, 5).astype(dtype, order)
        np.save(folder / "theirs.npy", array)
        kiln("convert", folder / "theirs.npy", folder / "ours.npy")
        got = np.load(folder / "ours.npy")
        np.testing.assert_array_equal(got, array.astype(array.dtype.newbyteorder("=")), strict=True)


def check_quantized(folder: Path) -> None:
    """Compares Kiln's blocks, and the values that it reads from them, with gguf's."""
    weight = np.random.default_rng(2).standard_normal((7, 96), np.float32)
    np.save(folder / "w.npy", weight)
    for scheme in ["q8_0", "q4_0"]:
        kind = gguf.GGMLQuantizationType[scheme.upper()]
        blocks = gguf.quantize(weight, kind)
        for name in ["q.safetensors", "q.gguf"]:
            kiln("quantize", "--scheme", scheme, folder / "w.npy", folder / name)
            assert read(folder / name)["w"].tobytes() == blocks.tobytes(), (scheme, name)
        assert gguf.GGUFReader(folder / "q.gguf").tensors[0].tensor_type == kind
        kiln("convert", folder / "q.gguf", folder / "q.npz")
        np.testing.assert_array_equal(
            read(folder / "q.npz")["w"], gguf.dequantize(blocks, kind), strict=True
        )


if __name__ == "__main__":
    for check in (check_conversions, check_arrays, check_quantized):
        with tempfile.TemporaryDirectory() as temporary:
            check(Path(temporary))
        print("passed:", check.__name__)
