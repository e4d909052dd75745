#!/usr/bin/env python3
"""A Kiln plugin that computes with PyTorch: kiln conform --plugin conformance/pytorch/plugin.py"""

import json
import mmap
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import torch

from kiln_torch.coverage import agrees, attributes
from kiln_torch.operations import DTYPES, bind

sys.path.append(str(Path(__file__).resolve().parents[2] / "backends/plugin/pluginpb"))
messages, services = grpc.protos_and_services("backend.proto")

# The classes of the messages exist only at run time.
type Message = Any

STAGING_DESCRIPTOR = 3
CHUNK_SIZE = 1 << 20
# A function that is given more inputs than it knows raises, which declines the call.
MAX_OPTIONAL = 4
HALVES = (torch.float16, torch.bfloat16)
# Each of the host's concurrent calls holds a stream, and each stream a thread.
MAX_STREAMS = 1024


def operand(spec: Message, frame: memoryview) -> torch.Tensor | None:
    """Returns a tensor on the frame's own memory."""
    if not spec.dtype:
        return None
    if not spec.size:
        return torch.empty(tuple(spec.shape), dtype=DTYPES[spec.dtype])
    data = frame[spec.start : spec.start + spec.size]
    return torch.frombuffer(data, dtype=DTYPES[spec.dtype]).view(tuple(spec.shape))


def widened(x: torch.Tensor | None) -> torch.Tensor | None:
    """Kiln computes 16-bit floats in f32, and rounds once."""
    return x.float() if x is not None and x.dtype in HALVES else x


def compute(call: Message, frame: memoryview) -> None:
    """Writes a call's outputs, or raises NotImplementedError to decline it."""
    attrs = json.loads(call.attributes or "{}")
    inputs = [operand(spec, frame) for spec in call.inputs]
    if not agrees(call.op, attrs, inputs):
        raise NotImplementedError("PyTorch does this differently")
    with torch.inference_mode():
        results = bind(call.op, attrs)(*map(widened, inputs))
        for spec, result in zip(call.outputs, results if isinstance(results, tuple) else [results], strict=True):
            output = operand(spec, frame)
            if output is None or output.shape != result.shape:
                raise NotImplementedError(f"PyTorch's result has the shape {list(result.shape)}")
            output.copy_(result)


class Backend:
    """The service of backend.proto. It keeps no weights, so it needs no Forget."""

    staging = memoryview(b"")
    Forget = services.BackendServicer().Forget

    def Describe(self, request: Message, _context: object) -> object:
        if request.staging_size:
            self.staging = memoryview(mmap.mmap(STAGING_DESCRIPTOR, request.staging_size))
        return messages.Description(
            name="pytorch",
            description=f"PyTorch {torch.__version__}",
            stores=DTYPES,
            computes=DTYPES,
            operations={
                op: messages.Support(dtypes=DTYPES, optional_inputs=MAX_OPTIONAL, attributes=names, mixed=True)
                for op, names in attributes().items()
            },
            maps_staging=bool(request.staging_size),
        )

    def Serve(self, requests: Iterator[Message], _context: object) -> Iterator[object]:
        for request in requests:
            call = request.call
            shared = call.HasField("frame_start")
            frame = self.staging[call.frame_start :] if shared else receive(call, requests)
            result = messages.Result(id=call.id, status=messages.STATUS_OK)
            try:
                compute(call, frame)
            except Exception as error:
                # The host's own backend then gives the result, or the error in Kiln's words.
                result.status, result.message = messages.STATUS_DECLINED, str(error)
            if not shared and result.status == messages.STATUS_OK:
                for start in range(call.input_size, call.frame_size, CHUNK_SIZE):
                    yield messages.Reply(chunk=bytes(frame[start : start + CHUNK_SIZE]))
            yield messages.Reply(result=result)


def receive(call: Message, requests: Iterator[Message]) -> memoryview:
    """Reads the inputs of a frame that is not shared."""
    frame, filled = memoryview(bytearray(call.frame_size)), 0
    while filled < call.input_size:
        chunk = next(requests).chunk
        frame[filled : filled + len(chunk)] = chunk
        filled += len(chunk)
    return frame


def main() -> None:
    if os.environ.get("KILN_PLUGIN") != "backend":
        sys.exit(__doc__)
    socket = Path(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "socket")
    server = grpc.server(ThreadPoolExecutor(MAX_STREAMS))
    services.add_BackendServicer_to_server(Backend(), server)
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|1|unix|{socket}|grpc|", flush=True)
    sys.stdin.buffer.read()  # It ends when the host does.
    os._exit(0)  # A call may still be running.


if __name__ == "__main__":
    main()
