"""llama.cpp, through the C functions that llama-cpp-python exposes. It has models only."""

import ctypes
from collections.abc import Callable

import llama_cpp
import numpy as np

from protocol import THREADS, Array, Attrs, Call, LacksError, Models, Operand

llama_cpp.llama_backend_init()


def hello() -> Attrs:
    """The version and build."""
    features = llama_cpp.llama_print_system_info().decode().removeprefix("CPU : ").replace(" = 1 |", "").strip()
    return {"version": llama_cpp.__version__, "notes": f"llama-cpp-python; {features}"}


def prepare(op: str, attrs: Attrs, inputs: list[Operand | None]) -> Call:
    """Refuses every operation."""
    raise LacksError(f"no {op}")


def _language_model(attrs: Attrs) -> Callable[[Array], Call]:
    """With llama.cpp's defaults: a mapped file, repacked weights, an f16 cache and flash attention."""
    llama_cpp._logger.set_verbose(False)

    def load(ids: Array) -> Call:
        model = llama_cpp.llama_model_load_from_file(attrs["file"].encode(), llama_cpp.llama_model_default_params())
        if not model:
            raise ValueError(f"llama.cpp cannot load {attrs['file']}")
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = settings.n_batch = len(ids)
        settings.n_threads = settings.n_threads_batch = THREADS
        context = llama_cpp.llama_init_from_model(model, settings)
        if not context:
            raise ValueError(f"llama.cpp cannot make a context of {len(ids)} tokens")
        vocabulary = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
        prompt = max(len(ids) - attrs["steps"], 1)
        parts = [ids[:prompt], *ids[prompt:, None]]
        pointer = ctypes.POINTER(llama_cpp.llama_token)
        batches = [llama_cpp.llama_batch_get_one(part.ctypes.data_as(pointer), len(part)) for part in parts]

        def feed(_owner_of_the_batches: Array) -> Array:
            llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), False)
            for batch in batches:
                if status := llama_cpp.llama_decode(context, batch):
                    raise ValueError(f"llama_decode returned {status}")
            return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context, -1), (1, vocabulary))

        return Call(feed, (ids,), lambda logits: [logits])

    return load


MODELS: Models = {"smollm2": _language_model}
