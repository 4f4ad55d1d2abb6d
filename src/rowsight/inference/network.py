"""What a runtime is given to run, and how its answers are judged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rowsight.errors import RowsightError
from rowsight.inference.precision import Shape

AS_EXPORTED = "as exported"

_TOLERATED_LEVELS = {"float32": 0.5, "float16": 1.0, "int8": 8.0, AS_EXPORTED: 8.0}


@dataclass(frozen=True)
class Network:
    name: str
    precision: str
    graph_for: Callable[[Shape], bytes]
    reference_for: Callable[[Shape], bytes]
    """The graph as it was stored."""
    probe: np.ndarray
    """An input on which to compare runtimes."""
    least_side_px: int
    """Of an input. Its multiples fit the network too."""

    def judge(self, levels: float, fault: str) -> None:
        """Refuse a difference that is more than this precision's rounding."""
        if not levels <= _TOLERATED_LEVELS[self.precision]:
            raise RowsightError(
                f"{self.name}: {fault} by {levels:.1f} levels; "
                "the file is damaged or the runtime is faulty"
            )


def difference(answer: np.ndarray, expected: np.ndarray) -> float:
    """The mean, in levels of 255."""
    if answer.shape != expected.shape:
        return np.inf
    if expected.dtype == np.uint8:
        return float(np.abs(answer.astype(int) - expected).mean())
    # An export may rank its boxes, and those that tie come in any order.
    own, wanted = (np.sort(values.astype(float), axis=None) for values in (answer, expected))
    return float(255 * np.abs(own - wanted).sum() / np.abs(wanted).sum())
