"""Serves a library to the benchmark, one JSON request a line: `serve.py NAME` runs peer_NAME.py."""

import argparse
import gc
import importlib
import itertools
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from protocol import DTYPES, Attrs, Call, LacksError, Operand


def _read(spec: Attrs) -> Operand:
    """Reads storage onto a cache line's boundary, where PyTorch's and ONNX Runtime's own allocators put it."""
    if spec["dtype"] not in DTYPES:
        raise LacksError(f"no dtype {spec['dtype']}")
    dtype, size = DTYPES[spec["dtype"]], os.path.getsize(spec["file"])
    memory = np.empty(size + 64, np.uint8)
    storage = memory[-memory.ctypes.data % 64 :][:size]
    storage[:] = np.fromfile(spec["file"], np.uint8)
    strides = [stride * dtype.itemsize for stride in spec["strides"]]
    view = np.ndarray(spec["shape"], dtype, storage, spec["offset"] * dtype.itemsize, strides)
    return Operand(spec["dtype"], view, spec.get("constant", False))


class Server:
    """Holds the loaded row of one library."""

    def __init__(self, library: str) -> None:
        self._peer = importlib.import_module(f"peer_{library}")
        self._call: Call | None = None

    def answer(self, request: Attrs) -> Attrs:
        """Does one request."""
        match request["do"]:
            case "hello":
                return dict(self._peer.hello())
            case "load":
                return self._load(request)
            case "time":
                self._time(request.get("warm_up", 0))
                return {"ns": self._time(request["calls"])}
        raise ValueError(f"unknown request {request['do']!r}")

    def _load(self, request: Attrs) -> Attrs:
        self._call = None
        gc.collect()
        inputs = [spec and _read(spec) for spec in request["inputs"]]
        attrs = request.get("attrs") or {}
        answer: dict[str, Any] = {"results": []}
        if request["op"] == "model":
            if attrs["name"] not in self._peer.MODELS:
                raise LacksError(f"no model {attrs['name']}")
            load = self._peer.MODELS[attrs["name"]](attrs)
            start = time.perf_counter_ns()
            call = load(inputs[0].values)
            answer["load_ns"] = time.perf_counter_ns() - start
        else:
            call = self._peer.prepare(request["op"], attrs, inputs)
        for i, result in enumerate(call.export(call.function(*call.arguments))):
            Path(f"{request['results']}{i}").write_bytes(result.tobytes())
            dtype = next(name for name, dtype in DTYPES.items() if dtype == result.dtype)
            answer["results"].append({"dtype": dtype, "shape": result.shape})
        self._call = call
        return answer

    def _time(self, calls: int) -> int:
        if self._call is None:
            raise ValueError("no row is loaded")
        function, arguments = self._call.function, self._call.arguments
        start = time.perf_counter_ns()
        for _ in itertools.repeat(None, calls):
            function(*arguments)
        return time.perf_counter_ns() - start


def main() -> None:
    """Answers requests until the input ends."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    library = parser.parse_args().library
    sys.path.append(str(Path(__file__).resolve().parents[3] / "conformance" / "pytorch"))
    # Whatever a library prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server(library)
    gc.disable()
    gc.freeze()
    for line in sys.stdin:
        try:
            answer = server.answer(json.loads(line))
        except (LacksError, NotImplementedError) as why:
            answer = {"lacks": str(why)}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
