"""A tray to train on."""

from dataclasses import dataclass

import numpy as np

from rowsight.simulation.trays.bare_tray import MARGIN
from rowsight.simulation.trays.sowing import Sowing
from rowsight.trays.grades import EMPTY, HEALTHY, PLANT, WEAK, Layout
from rowsight.trays.grid import Grid, scaling

_SURELY_BIG_ENOUGH = 0.7  # of the usual leaf area; a grower may call any smaller seedling weak


@dataclass(frozen=True)
class Example:
    rgb: np.ndarray
    """Rectified, with `MARGIN` cells around the grid."""
    labels: np.ndarray
    sowing: Sowing | None = None
    """The whole truth, if it is simulated."""

    @property
    def labels_by_looks(self) -> np.ndarray:
        """A simulated tray's labels leave weakness by size to the grower's setting."""
        if self.sowing is None:
            return self.labels
        small = self.sowing.leaf_area < _SURELY_BIG_ENOUGH * self.sowing.usual_leaf_area
        cases = [self.labels == EMPTY, self.sowing.lodged, small]
        return np.select(cases, [EMPTY, WEAK, PLANT], HEALTHY)

    @property
    def grid(self) -> Grid:
        px = len(self.rgb) / (len(self.labels) + 2 * MARGIN)
        return Grid(Layout(*self.labels.shape), scaling(px, MARGIN * px))
