"""Where training uses bfloat16."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import nn


def has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def depthwise_in_float(network: nn.Module) -> Iterator[None]:
    """On a CPU, the bfloat16 gradients of these layers take up to ten times as long."""
    layers = [
        layer
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.weight.is_cpu
    ]
    for layer in layers:
        vars(layer)["forward"] = partial(_in_float, layer)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


def _in_float(layer: nn.Conv2d, features: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", enabled=False):
        return type(layer).forward(layer, features.float()).to(features.dtype)
