"""Where the tools have been, remembered beyond the ground map, so that no patch is dosed twice."""

import numpy as np

from rowsight.weeding.ground_map import Dose, GroundMap

_CAPACITY = 50_000
_PATCH_REACH_M = 0.1


class DoseMemory:
    """The latest patches, in a ring."""

    def __init__(self) -> None:
        self._corners = np.zeros((_CAPACITY, 4, 2))
        self._centres = np.zeros((2, _CAPACITY))
        self._doses = np.zeros(_CAPACITY, np.uint8)
        self._count = 0

    def add(self, ground: GroundMap, corners: np.ndarray, dose: Dose) -> None:
        ground.mark(ground.treated, corners, dose)
        slot, self._count = self._count % _CAPACITY, self._count + 1
        self._corners[slot], self._doses[slot] = corners, dose
        self._centres[:, slot] = corners.mean(axis=0)

    def restore(self, ground: GroundMap, old_bounds: np.ndarray) -> None:
        """Mark the patches on ground that the map has just moved back over."""

        def within(bounds: np.ndarray, border_m: float, centres: np.ndarray) -> np.ndarray:
            low, high = bounds[..., None]
            return ((centres > low - border_m) & (centres < high + border_m)).all(axis=0)

        slots = np.flatnonzero(
            within(ground.bounds, _PATCH_REACH_M, self._centres[:, : self._count])
        )
        for slot in slots[~within(old_bounds, -_PATCH_REACH_M, self._centres[:, slots])]:
            for layer in (ground.treated, ground.spent):
                ground.mark(layer, self._corners[slot], int(self._doses[slot]))
