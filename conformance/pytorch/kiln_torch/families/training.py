"""The gradients of activations and of linear, and the CTC loss."""

import math
from collections.abc import Iterator

import numpy as np

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS, HALVES
from kiln_torch.operands import Operand, Source, tensor

_SLOPES: list[tuple[str, str, dict[str, object]]] = [
    *((f"{op}_backward", "", {}) for op in ("relu", "gelu", "sigmoid", "logsigmoid")),
    ("gelu_backward", "tanh-", {"approximate": "tanh"}),
]


def _activations(dtype: str) -> Iterator[Case]:
    for op, label, attrs in _SLOPES:
        source = Source(op, dtype)
        x = source.uniform(dtype, 3, 11, low=-5, high=5)
        yield Case(op, f"{label}random", [source.uniform(dtype, 3, 11), x], attrs)
        # At the infinities PyTorch's NaN for gelu is an accident of its formula, so they are left open.
        edges = [0.0, -0.0, math.nan, 1e-3, -0.75, 9, -13, 30, -30, 90, -90, 800, -800]
        edges += [] if op == "gelu_backward" else [math.inf, -math.inf]
        yield Case(op, f"{label}special", [tensor(dtype, [-1.5] * len(edges)), tensor(dtype, edges)], attrs)
        x = tensor(dtype, [[-2, -2], [1, 1]])
        yield Case(op, f"{label}special-grad", [tensor(dtype, [math.inf, math.nan]), x], attrs)


def _linear(dtype: str) -> Iterator[Case]:
    source = Source("linear_backward", dtype)
    for *batch, outputs, inputs in [(3, 5), (4, 3, 5), (2, 3, 4, 5), (0, 3, 2), (2, 0, 3), (2, 3, 0), (5, 1, 1)]:
        grad, x = source.uniform(dtype, *batch, outputs), source.uniform(dtype, *batch, inputs)
        operands = [grad, x, source.uniform(dtype, outputs, inputs), source.uniform(dtype, outputs)]
        yield Case("linear_backward", size(*batch, outputs, inputs), operands)
    yield Case("linear_backward", "no-bias", [source.uniform(dtype, *shape) for shape in [(2, 3), (2, 4), (3, 4)]])
    if dtype not in HALVES:
        # Each axis holds whole periods or one more, so that the results repeat too.
        shapes = [(531, 70), (531, 77), (70, 77), (70,)]
        yield Case("linear_backward", "large", [source.whole(dtype, *shape, period=7) for shape in shapes])


def _log_probs(source: Source, dtype: str, *shape: int) -> Operand:
    logits = source.uniform("f64", *shape, low=-3, high=3).values
    return tensor(dtype, np.round(logits - np.log(np.exp(logits).sum(-1, keepdims=True)), 2))


def _ctc(
    label: str, log_probs: Operand, integers: list[Operand], blank: int = 0, *, error: bool = False
) -> Iterator[Case]:
    grad = Source(label).uniform(log_probs.dtype, integers[0].values.shape[0])
    yield Case("ctc_loss", label, [log_probs, *integers], {"blank": blank}, error)
    yield Case("ctc_loss_backward", label, [grad, log_probs, *integers], {"blank": blank}, error)


def _targets(labels: list[list[int]], frames: list[int], lengths: list[int], dtype: str = "i64") -> list[Operand]:
    return [tensor(dtype, values) for values in (labels, frames, lengths)]


def _alignments(dtype: str) -> Iterator[Case]:
    source = Source("ctc_loss", dtype)
    x = _log_probs(source, dtype, 6, 3, 4)
    yield from _ctc("ragged", x, _targets([[1, 2, 1], [3, 3, -100], [2, 0, 0]], [6, 5, 2], [3, 2, 1]))
    yield from _ctc("last-blank", x, _targets([[0, 0, 0], [1, 2, 0], [3, 3, 3]], [5, 3, 4], [3, 3, 0], "u8"), blank=3)
    yield from _ctc("impossible", x, _targets([[1, 1, 1], [1, 2, 3], [1, 2, 3]], [4, 2, 6], [3, 3, 3], "i32"))
    if dtype not in HALVES:
        labels = source.whole("i64", 1, 21, low=1, high=3)
        yield from _ctc("long", _log_probs(source, dtype, 70, 1, 3), [labels, tensor("i64", [70]), tensor("i64", [21])])


def _bad_alignments() -> Iterator[Case]:
    x = _log_probs(Source("ctc_loss"), "f32", 2, 1, 3)
    yield from _ctc("no-frames", x, _targets([[1]], [0], [0]))
    yield from _ctc("no-frames-for-label", x, _targets([[1]], [0], [1]))
    for label, integers in {
        "too-many-frames": _targets([[1]], [3], [1]),
        "negative-frames": _targets([[1]], [-1], [1]),
        "too-many-labels": _targets([[1]], [2], [2]),
        "label-out-of-range": _targets([[3]], [2], [1]),
        "negative-label": _targets([[-1]], [2], [1]),
        "blank-label": _targets([[0]], [2], [1]),
        "wrong-lengths": _targets([[1]], [2, 2], [1]),
        "float-targets": _targets([[1]], [2], [1], "f32"),
    }.items():
        yield from _ctc(label, x, integers, error=True)
    yield from _ctc("wrong-blank", x, _targets([[1]], [2], [1]), blank=3, error=True)


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        yield from _activations(dtype)
        yield from _linear(dtype)
        yield from _alignments(dtype)
    yield from _bad_alignments()
    wrong = [Source().whole("f32", *shape) for shape in [(2, 4), (2, 4), (3, 4)]]
    yield Case("linear_backward", "wrong-grad", wrong, error=True)
