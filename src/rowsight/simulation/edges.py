"""How exactly simulated spray begins and ends at the true edges of weeds."""

from collections.abc import Callable, Sequence

import numpy as np

from rowsight.motion import MILLISECOND, SECOND, Pose, spread
from rowsight.percentiles import Percentiles
from rowsight.simulation.canvas import CELL_M
from rowsight.simulation.drive import Drive
from rowsight.weeding.boom import Boom
from rowsight.weeding.schedule import Pulse
from rowsight.weeding.tool_settings import BoomSettings

RANGE_M = 0.012
"""The largest error that can be measured."""
GRAZING_M = 0.002
"""A leaf this near the side of a lane may count as in it or not."""


class Edges:
    """`errors_mm` holds each edge's distance from its place, `overspray_mm` beyond the weed.

    Edges that something else set are left out: a crop's margin, a stop, the shortest pulse,
    another pulse or an earlier pass.
    """

    def __init__(self, settings: BoomSettings, boom: Boom, drive: Drive) -> None:
        self._settings, self._boom, self._drive = settings, boom, drive
        self._along = spread(2 * RANGE_M, CELL_M / 2)[:, None]
        self._lanes = [1j * spread(boom.width_m + 2 * m, CELL_M) for m in (GRAZING_M, -GRAZING_M)]
        self.errors_mm = Percentiles()

    def measure(
        self,
        pulses: Sequence[Pulse],
        period: range,
        is_weed: Callable[[np.ndarray], np.ndarray],
        is_unhindered: Callable[[int, Pose], bool],
    ) -> None:
        """Of pulses whose times are those of landing, the edges that fall within a period."""
        lag_gain_ns = self._boom.close_lag_ns - self._boom.open_lag_ns
        shortest_ns = (self._settings.min_pulse_ms + 2) * MILLISECOND + lag_gain_ns
        for pulse in pulses:
            nozzle, open_ns, close_ns = pulse
            others = [ns for p in pulses if p.nozzle == nozzle and p is not pulse for ns in p[1:]]
            edges = [(open_ns, 1), (close_ns, -1)][: 1 + (close_ns - open_ns >= shortest_ns)]
            for edge_ns, inwards in edges:
                if edge_ns not in period:
                    continue
                pose = self._drive.pose_in_field(edge_ns)
                gaps_m = np.abs(np.subtract(others, edge_ns)) / SECOND * pose.forward_m_s
                if (gaps_m > 2 * RANGE_M).all() and is_unhindered(nozzle, pose):
                    self.errors_mm.add(1000 * self._error_m(nozzle, pose, inwards, is_weed))

    def _error_m(
        self, nozzle: int, pose: Pose, inwards: int, is_weed: Callable[[np.ndarray], np.ndarray]
    ) -> float:
        along = self._along
        line = self._boom.nozzles[nozzle] + inwards * (self._settings.overspray_mm / 1000 + along)
        nearest, furthest = (
            along[is_weed(pose.to_odom(line + lane)).any(axis=1)].min(initial=RANGE_M)
            for lane in self._lanes
        )
        return max(nearest, -furthest, 0)
