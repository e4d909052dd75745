"""Rotary position embeddings."""

from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Operand, Source


def _inputs(dtype: str, shape: tuple[int, ...], cos: tuple[int, ...], sin: tuple[int, ...]) -> list[Operand]:
    source = Source("rope", dtype, *shape)
    return [source.uniform(dtype, *each) for each in (shape, cos, sin)]


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for form in ("split", "interleaved"):
        attrs = {"interleaved": form == "interleaved"}
        for dtype in FLOATS:
            yield Case("rope", f"{form}-heads", _inputs(dtype, (2, 2, 3, 4), (3, 2), (3, 2)), attrs)
            yield Case("rope", f"{form}-broadcast", _inputs(dtype, (2, 3, 6), (2, 1, 3), (3, 1)), attrs)
            yield Case("rope", f"{form}-long", _inputs(dtype, (70,), (35,), (35,)), attrs)
        for pairs in (1, 7, 8, 9, 15, 16, 17):
            yield Case("rope", f"{form}-{pairs}", _inputs("f32", (2, 2 * pairs), (pairs,), (pairs,)), attrs)
        yield Case("rope", f"{form}-empty", _inputs("f32", (0, 4), (2,), (2,)), attrs)
    yield Case("rope", "odd", _inputs("f32", (2, 3), (1,), (1,)), error=True)
    yield Case("rope", "whole-axis", _inputs("f32", (2, 4), (4,), (4,)), error=True)
