"""Timing several systems in turns, so that a busy moment costs them all alike."""

import itertools
import statistics
import time
from collections.abc import Iterator, Mapping
from typing import TypeVar

Key = TypeVar("Key")


def take_turns(timers: Mapping[Key, Iterator[float]], rounds: int, calls: int) -> dict[Key, float]:
    """The median of each timer."""
    times: dict[Key, list[float]] = {key: [] for key in timers}
    for _, key in itertools.product(range(rounds), timers):
        time.sleep(0.2)  # until the last system's threads have stopped spinning
        times[key] += itertools.islice(timers[key], calls)
    return {key: statistics.median(values) for key, values in times.items()}
