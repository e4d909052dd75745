"""Serves one Python library to the benchmark harness: a JSON request a line in, a JSON answer a line out."""

import argparse
import gc
import importlib
import json
import os
import sys
import time
import traceback
from typing import Any

from row import DTYPE_NAMES, Call, LacksError, Operand

type Message = dict[str, Any]


class Server:
    """Holds a peer and the row that it has loaded."""

    def __init__(self, name: str) -> None:
        # Only the chosen library is imported, so that the others add nothing to its peak memory.
        self._peer = importlib.import_module(f"{name}_peer")
        self._call: Call | None = None

    def answer(self, request: Message) -> Message:
        """Carries out one request."""
        match request["do"]:
            case "hello":
                version, notes = self._peer.describe()
                return {"version": version, "notes": notes}
            case "load":
                return self._load(request)
            case "time":
                if self._call is None:
                    return {"error": "no row is loaded"}
                return {"ns": self._call.time(request["calls"])}
            case unknown:
                return {"error": f"unknown request {unknown!r}"}

    def _load(self, request: Message) -> Message:
        self._call = None
        gc.collect(1)
        attrs = {name: value for name, value in (request.get("attrs") or {}).items() if value is not None}
        inputs = [spelt and Operand(**spelt) for spelt in request["inputs"]]
        answer: Message = {}
        if request["op"] == "model":
            if attrs["name"] != "minilm":
                raise LacksError(f"no model {attrs['name']}")
            load = self._peer.minilm_loader()
            start = time.perf_counter_ns()
            call = load(attrs["dir"], inputs[0])
            answer["load_ns"] = time.perf_counter_ns() - start
        else:
            call = self._peer.prepare(request["op"], attrs, inputs)
        results = call.results()
        for i, result in enumerate(results):
            result.tofile(f"{request['results']}{i}")
        self._call = call
        return answer | {"results": [{"dtype": DTYPE_NAMES[r.dtype], "shape": r.shape} for r in results]}


def main() -> None:
    """Answers requests until the input ends."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["pytorch", "numpy", "onnxruntime"])
    name = parser.parse_args().peer
    # Whatever a library prints must stay out of the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    server = Server(name)
    gc.disable()  # As in timeit: no collection lands inside a timing.
    for line in filter(str.strip, sys.stdin):
        try:
            answer = server.answer(json.loads(line))
        except (LacksError, NotImplementedError) as lack:  # PyTorch raises the second for a dtype that it lacks.
            answer = {"lacks": str(lack)}
        except Exception as error:
            answer = {"error": "".join(traceback.format_exception_only(error)).strip()}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
