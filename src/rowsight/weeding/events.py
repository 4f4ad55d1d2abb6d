"""What the controller is told."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rowsight.motion import MILLISECOND, Pose, grid_transform, transform_points

TICK_NS = 25 * MILLISECOND


@dataclass(frozen=True)
class Observation:
    """One frame, seen from above on a grid in `base_link`: columns run along x and rows along y."""

    stamp_ns: int
    x_m: float
    y_m: float
    """The centre of the first cell."""
    cell_m: float
    layers: np.ndarray
    """HxWx3 uint8, where 255 is all: in view, covered by plants, and cover times weed score."""
    lens_m: Sequence[float] = (0, 0, 1)
    """Where the lens is in `base_link`, its height taken from the ground."""

    @property
    def base_from_cells(self) -> np.ndarray:
        return grid_transform(self.x_m, self.y_m, self.cell_m)

    @property
    def corners(self) -> np.ndarray:
        """The grid's four corners in `base_link`."""
        cells = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self.layers.shape[1::-1]
        return transform_points(self.base_from_cells, cells)


@dataclass(frozen=True)
class Arm:
    armed: bool


@dataclass(frozen=True)
class Stop:
    """Disarms, for a cause outside the controller."""

    cause: str


@dataclass(frozen=True)
class EmergencyStop:
    """Pressing it disarms, and nothing arms until it is released."""

    pressed: bool


@dataclass(frozen=True)
class Fix:
    """The GNSS antenna's place in WGS 84, and its standard deviation."""

    stamp_ns: int
    latitude: float
    longitude: float
    sigma_m: float


@dataclass(frozen=True)
class Forget:
    """Disarms and clears the map, as another model takes over."""


@dataclass(frozen=True)
class Tick:
    """Time passes. Drivers send these so that no more than `TICK_NS` lies between two steps."""


Event = Observation | Pose | Fix | Arm | Stop | EmergencyStop | Forget | Tick
