"""Temperature scaling, so that a grader's confidence is the share of cells that it gets right."""

from collections.abc import Iterable

import numpy as np
import torch

from rowsight.trays.cell_models import CONTEXT_CELLS
from rowsight.trays.levels import network_input
from rowsight_training.trays.example import Example
from rowsight_training.trays.networks import CELL_PX, GraderNetwork, chance_of

_TEMPERATURES = np.geomspace(0.5, 4, 31)
_PRIOR = 2.0  # keeps a few easy cells from making the grader sure of everything


@torch.no_grad()
def calibrate(network: GraderNetwork, held_out: Iterable[Example]) -> float:
    """Divide the logits by the temperature that suits unseen trays best, and return it."""
    costs = _PRIOR * np.log(_TEMPERATURES) ** 2
    for example in held_out:
        view = torch.from_numpy(
            network_input(example.grid.rectify(example.rgb, CELL_PX, CONTEXT_CELLS))
        )
        inner = slice(CONTEXT_CELLS, -CONTEXT_CELLS)
        logits = network.logits(network.features(view))[..., inner, inner]
        labels = torch.from_numpy(example.labels_by_looks)[None]
        for n, temperature in enumerate(_TEMPERATURES):
            costs[n] -= (chance_of(labels, logits / temperature) + 1e-4).log().sum().item()
    best = float(_TEMPERATURES[costs.argmin()])
    assert network.head.bias is not None
    network.head.weight[:2] /= best
    network.head.bias[:2] /= best
    return best
