"""Where the robot is on the earth, and so where its tools must not work."""

import numpy as np

from rowsight.motion import MILLISECOND, SECOND, Pose
from rowsight.weeding.config import GnssSettings, WeedingConfig
from rowsight.weeding.events import Fix
from rowsight.weeding.georeference import Georeference, Placement


class Whereabouts:
    def __init__(self, config: WeedingConfig) -> None:
        gnss, boom, point = config.gnss or GnssSettings(), config.boom, config.point_tool
        self._zones, self._antenna = gnss.no_spray_zones, complex(gnss.x_mm, gnss.y_mm) / 1000
        self._margin_m = gnss.zone_margin_m + boom.spray_width_mm / 1000
        lag_ms = max(boom.open_lag_ms, boom.close_lag_ms, point.lag_ms if point else 0)
        self._lag_ns = round(lag_ms * MILLISECOND)
        self._georeference, self._travel_m = Georeference(), 0.0

    @property
    def placement(self) -> Placement | None:
        return self._georeference.placement

    @property
    def is_lost(self) -> bool:
        """Whether there are zones that it cannot place."""
        return bool(self._zones) and not self.placement

    @property
    def zones_are_elsewhere(self) -> bool:
        return bool(self._zones and self.placement and self._zones.are_elsewhere(self.placement))

    def add_fix(self, fix: Fix, pose: Pose) -> None:
        self._georeference.add(fix, pose.to_odom(self._antenna))

    def add_pose(self, pose: Pose, lasts_ns: int) -> None:
        """`lasts_ns` is how long a plan that is made from this pose may run."""
        self._travel_m = abs(pose.forward_m_s) * (lasts_ns + self._lag_ns) / SECOND

    def bars(self, points: np.ndarray) -> np.ndarray:
        """Which points, x + iy in odom, a tool could carry into a zone within one schedule."""
        if not (self._zones and self.placement):
            return np.zeros(len(points), bool)
        return self._zones.near(self.placement, points, self._margin_m + self._travel_m)
