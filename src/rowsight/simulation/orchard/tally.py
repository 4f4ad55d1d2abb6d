"""Scoring a count against a simulated row's truth."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from rowsight.orchard.boxes import overlaps
from rowsight.orchard.tracker import Observation, Step
from rowsight.simulation.orchard.row import Shown

_VISIBLE_SHARE, _VISIBLE_FRAMES = 0.5, 3
_SAME_OVERLAP = 0.3


class CountTally:
    """An apple is visible if half of it shows in three frames. A count is of the apple that
    most of its boxes lie on."""

    def __init__(self) -> None:
        self._frames_visible: Counter[int] = Counter()
        self._votes: dict[int, Counter[int]] = defaultdict(Counter)
        self._diameter_errors: dict[int, float] = {}
        self._position_errors: dict[int, float] = {}

    def add(self, shown: Shown, seen: Observation, step: Step) -> None:
        self._frames_visible.update(shown.ids[shown.shares >= _VISIBLE_SHARE].tolist())
        counted = np.flatnonzero(step.ids)
        for n, row in zip(counted, overlaps(seen.found.boxes[counted], shown.xyxy), strict=True):
            is_apple = row.max(initial=0) >= _SAME_OVERLAP
            self._votes[step.ids[n]][shown.ids[row.argmax()] if is_apple else 0] += 1
            if is_apple and not np.isnan(seen.fruit_m[n, 3]):
                true, number = row.argmax(), step.ids[n]
                offset = seen.fruit_m[n, :3] - shown.positions_m[true]
                self._position_errors.setdefault(number, float(np.linalg.norm(offset)))
                self._diameter_errors[number] = abs(step.diameters_m[n] - shown.diameters_m[true])

    def scores(self) -> dict[str, Any]:
        visible = {apple for apple, n in self._frames_visible.items() if n >= _VISIBLE_FRAMES}
        counts = Counter(votes.most_common(1)[0][0] for votes in self._votes.values())
        false = counts.pop(0, 0)
        return {
            "visible": len(visible),
            "missed": len(visible - counts.keys()),
            "counted_twice": counts.total() - len(counts),
            "mostly_hidden_but_counted": len(counts.keys() - visible),
            "not_apples": false,
            "median_diameter_error_mm": _median_mm(self._diameter_errors),
            "median_position_error_mm": _median_mm(self._position_errors),
        }


def _median_mm(errors: dict[int, float]) -> float | None:
    return round(1000 * float(np.median(list(errors.values()))), 1) if errors else None
