"""Products, normalisation, attention and loss."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from kiln_torch.operations.table import Function, Table, by_autograd, finish, plain, present


def _linear(activation: str = "none") -> Function:
    def run(x: Tensor, weight: Tensor, bias: Tensor | None = None, residual: Tensor | None = None) -> Tensor:
        if weight.dtype != x.dtype:
            weight = weight.to(x.dtype)
        return finish(functional.linear(x, weight, _like(bias, x)), residual, activation)

    return run


def _like(weight: Tensor | None, x: Tensor) -> Tensor | None:
    """Widens a 16-bit weight under f32 activations."""
    return weight if weight is None or weight.dtype == x.dtype else weight.to(x.dtype)


def _linear_backward(grad: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> tuple[Tensor, ...]:
    count = math.prod(x.shape[:-1])
    rows = grad.reshape(count, weight.shape[0])
    return present((grad @ weight, rows.T @ x.reshape(count, x.shape[-1]), None if bias is None else rows.sum(0)))


def _layer_norm(axes: int = 1, eps: float = 1e-5) -> Function:
    return lambda x, weight=None, bias=None: torch.layer_norm(x, x.shape[-axes:], _like(weight, x), _like(bias, x), eps)


def _layer_norm_backward(axes: int = 1, eps: float = 1e-5) -> Function:
    def run(grad: Tensor, x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None) -> tuple[Tensor, ...]:
        shape, wanted = x.shape[-axes:], [True, weight is not None, bias is not None]
        _, mean, rstd = torch.native_layer_norm(x, shape, None, None, eps)
        return present(torch.ops.aten.native_layer_norm_backward(grad, x, shape, mean, rstd, weight, bias, wanted))

    return run


def _rms_norm(axes: int = 1, eps: float | None = None) -> Function:
    return lambda x, weight=None: torch.rms_norm(x, x.shape[-axes:], _like(weight, x), eps)


def _batch_norm(eps: float = 1e-5) -> Function:
    return lambda x, mean, var, weight=None, bias=None: torch.batch_norm(
        x, _like(weight, x), _like(bias, x), _like(mean, x), _like(var, x), False, 0.0, eps, False
    )


def _group_norm(groups: int, eps: float = 1e-5) -> Function:
    return lambda x, weight=None, bias=None: torch.group_norm(x, groups, _like(weight, x), _like(bias, x), eps)


def _attention(scale: float | None = None, softcap: float = 0, causal: str = "none") -> Function:
    def run(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, bias: Tensor | None = None) -> Tensor:
        queries, keys = q.shape[2], k.shape[2]
        from_top_left = causal == "top_left" or (causal == "bottom_right" and queries == keys)
        is_causal = from_top_left and mask is None and bias is None and not softcap
        hides_none = causal == "none" or (causal == "bottom_right" and queries == 1)
        if not hides_none and not is_causal:
            seen = torch.ones(queries, keys, dtype=torch.bool).tril(keys - queries if causal == "bottom_right" else 0)
            mask = seen if mask is None else mask & seen
        if softcap:
            # PyTorch has no cap, so the capped scores go in as a bias beside scores of zero.
            scores = q @ k.repeat_interleave(q.shape[1] // k.shape[1], 1).mT
            scores *= 1 / math.sqrt(q.shape[3]) if scale is None else scale
            scores = softcap * torch.tanh(scores / softcap)
            q, bias = torch.zeros_like(q), scores if bias is None else scores + bias
        if bias is not None:
            mask = bias if mask is None else torch.where(mask, bias, -math.inf)
        if mask is not None:
            mask = mask.expand(*q.shape[:3], keys)
        return functional.scaled_dot_product_attention(
            q, k, v, mask, is_causal=is_causal, scale=scale, enable_gqa=q.shape[1] != k.shape[1]
        )

    return run


def _rope(interleaved: bool = False) -> Function:
    def run(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        a, b = (x[..., 0::2], x[..., 1::2]) if interleaved else x.tensor_split(2, -1)
        turned = (torch.addcmul(a * cos, b, sin, value=-1), torch.addcmul(b * cos, a, sin))
        return torch.stack(turned, -1).flatten(-2) if interleaved else torch.cat(turned, -1)

    return run


def _ctc_loss(blank: int = 0) -> Function:
    return lambda log_probs, targets, input_lengths, target_lengths: functional.ctc_loss(
        log_probs, targets.long(), input_lengths.long(), target_lengths.long(), blank, "none"
    )


OPERATIONS: Table = {
    "matmul": plain(torch.matmul),
    "linear": _linear,
    "linear_backward": plain(_linear_backward),
    "layer_norm": _layer_norm,
    "layer_norm_backward": _layer_norm_backward,
    "rms_norm": _rms_norm,
    "batch_norm": _batch_norm,
    "group_norm": _group_norm,
    "attention": _attention,
    "rope": _rope,
    "ctc_loss": _ctc_loss,
    "ctc_loss_backward": by_autograd(_ctc_loss),
}
