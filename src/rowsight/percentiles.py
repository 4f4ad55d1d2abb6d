"""Percentiles of any number of positive values, in constant memory."""

import math
from collections import Counter
from typing import Any

import numpy as np

_BINS_PER_E = 200  # each bin is 0.5 % wide


class Percentiles:
    def __init__(self) -> None:
        self._bins: Counter[int] = Counter()

    @property
    def count(self) -> int:
        return self._bins.total()

    def add(self, value: float) -> None:
        self._bins[round(_BINS_PER_E * math.log(max(value, 1e-3)))] += 1

    def summary(self) -> dict[str, Any] | None:
        if not self._bins:
            return None
        values, counts = self._values_and_counts()
        ranks = np.searchsorted(counts.cumsum(), np.multiply([0.5, 0.99, 1], counts.sum()))
        return dict(zip(("median", "p99", "max"), values[ranks].round(2).tolist(), strict=True))

    def histogram(self, bars: int) -> tuple[list[int], float]:
        """Counts in equal bars from zero, and where they end: the last holds everything larger."""
        values, counts = self._values_and_counts()
        end = math.ceil(1.25 * values[np.searchsorted(counts.cumsum(), 0.99 * counts.sum())])
        heights = np.histogram(values.clip(0, end), bars, (0, end), weights=counts)[0]
        return heights.tolist(), end

    def _values_and_counts(self) -> tuple[np.ndarray, np.ndarray]:
        bins, counts = np.array(sorted(self._bins.items())).T
        return np.exp(bins / _BINS_PER_E), counts


class Latencies(Percentiles):
    """In milliseconds."""

    def __init__(self, measured: str) -> None:
        """`measured` says from what to what, in words."""
        super().__init__()
        self._measured = measured

    def summary(self) -> dict[str, Any] | None:
        return (figures := super().summary()) and figures | {"measured": self._measured}
