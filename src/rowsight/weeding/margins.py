"""How far a tool stays from crops: the grower's margin, or more where its aim is less sure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rowsight.motion import Pose
from rowsight.weeding.config import WeedingConfig


class Margin(NamedTuple):
    around_m: float
    along_m: float
    """Kept before and after that, in the direction of travel."""


class Margins:
    """The margins of the boom, or of the point tool, behind one view of the ground."""

    def __init__(
        self, config: WeedingConfig, view: np.ndarray, lens_m: Sequence[float], *, point: bool
    ) -> None:
        """`view` holds points on the view's edge, in `base_link`."""
        boom, tolerances = config.boom, config.tolerances
        if point and (tool := config.point_tool):
            x_mm, sides_mm, least_mm = tool.reach_x_mm[0], tool.reach_y_mm, tool.crop_margin_mm
            self._lag_s = tool.lag_ms / 1000
        else:
            half = boom.spray_width_mm / 2
            x_mm, least_mm = boom.x_mm, boom.crop_margin_mm
            sides_mm = min(boom.nozzles_y_mm) - half, max(boom.nozzles_y_mm) + half
            self._lag_s = max(boom.open_lag_ms, boom.close_lag_ms) / 1000
        self._least_m, self._tolerances = least_mm / 1000, tolerances
        self._rounding_m = config.map.cell_mm / 2000  # a plant reaches past its cells' centres
        self._side_m = max(map(abs, sides_mm)) / 1000
        self._carry_m = float(np.abs(view[:, 0] - x_mm / 1000).max())
        self._slip_m = self._carry_m * tolerances.slip_percent / 100

        # What is higher than the ground plane is mapped too far from the point under the lens.
        lens_x, lens_y, height = lens_m
        lean = tolerances.height_mm / max(1000 * height - tolerances.height_mm, 1)
        known_m = config.calibration.error_m
        self._along_m = known_m + lean * float(np.abs(view[:, 0] - lens_x).max()) + self._slip_m
        self._across_m = known_m + lean * max(abs(side / 1000 - lens_y) for side in sides_mm)

    def at(self, pose: Pose, pose_age_s: float) -> Margin:
        """For a plan that is made from a pose of this age."""
        turn, timing_s = abs(pose.turn_rad_s), self._tolerances.timing_ms / 1000
        turned = min(turn * self._carry_m / max(abs(pose.forward_m_s), 1e-3), 1)
        swing_m_s = abs(pose.left_m_s) + turn * self._carry_m
        across_m = self._across_m + self._slip_m * turned + swing_m_s * timing_s
        around_m = max(self._least_m, across_m)

        along_m = max(self._along_m - math.sqrt(around_m**2 - across_m**2), 0)
        along_m += (abs(pose.forward_m_s) + turn * self._side_m) * timing_s
        along_m += self._tolerances.acceleration_m_s2 * (pose_age_s + self._lag_s) ** 2 / 2
        return Margin(around_m + self._rounding_m, along_m)
