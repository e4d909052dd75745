"""A case before its results are known."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kiln_torch.operands import Operand
from kiln_torch.reference import compute


@dataclass(frozen=True)
class Case:
    """A call to record. Its name is the operation, the first input's dtype and the label."""

    op: str
    label: str
    inputs: Sequence[Operand | None]
    attrs: Mapping[str, object] = field(default_factory=dict)
    # The call must fail.
    error: bool = False
    # For ill-conditioned inputs. Without it, the operation's documented bound applies.
    atol: float | None = None
    # The results, where PyTorch does not have the operation.
    want: Sequence[Operand] | None = None

    def record(self) -> str:
        """Computes the results, and returns the line of a case file."""
        first = next(operand for operand in self.inputs if operand is not None)
        fields = {"name": json.dumps(f"{self.op}/{first.dtype}/{self.label}"), "op": json.dumps(self.op)}
        if self.attrs:
            fields["attrs"] = json.dumps(self.attrs, separators=(",", ":"))
        fields["inputs"] = _spell_list(self.inputs)
        if self.error:
            fields["error"] = "true"
        else:
            fields["want"] = _spell_list(self.want or compute(self.op, self.attrs, self.inputs))
        if self.atol is not None:
            fields |= {"rtol": "0", "atol": json.dumps(self.atol)}
        return "{" + ",".join(f'"{key}":{text}' for key, text in fields.items()) + "}"


def _spell_list(operands: Sequence[Operand | None]) -> str:
    return "[" + ",".join("null" if operand is None else operand.to_json() for operand in operands) + "]"


def size(*shape: int) -> str:
    """Spells sizes for a label, as in 6x16."""
    return "x".join(map(str, shape)) or "scalar"
