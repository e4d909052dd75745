"""log_softmax, on the inputs of softmax."""

import dataclasses
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.families import activation


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for case in activation.cases():
        if case.op == "softmax":
            yield dataclasses.replace(case, op="log_softmax")
