"""What a simulated machine's commands really do: valves with lags, on the robot's true path."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from rowsight.classes import CROP, WEED
from rowsight.motion import MILLISECOND, SECOND, Pose, spread
from rowsight.simulation import edges
from rowsight.simulation.canvas import CELL_M, Canvas, Sheet
from rowsight.simulation.drive import Track
from rowsight.simulation.robot import SimulatedRobot
from rowsight.simulation.tally import Tally
from rowsight.weeding.boom import Boom, runs
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.controller import Step
from rowsight.weeding.margins import Margins
from rowsight.weeding.schedule import Pulse, Strike, Valves

_STRETCH_M, _OVERLAP_M = 0.5, 0.05  # the ground is worked through in stretches
_KEPT_M = 3.0  # further than the robot ever reverses
_LAG_SIGMA_NS = MILLISECOND / 2


class Truth:
    """Give it each step of the controller, in order, and then ask for the `scores`."""

    def __init__(self, config: WeedingConfig, robot: SimulatedRobot) -> None:
        self._config, self._drive, self._ground = config, robot.drive, robot.ground
        self._boom, outline = Boom(config.boom, CELL_M), robot.cameras["rgb"].projection.outline
        self._view = outline @ [1, 1j]
        self._margins = Margins(
            config, outline, config.camera.stated_mount.position.tolist(), point=False
        )
        self._canvas, self._tally = Canvas(), Tally(robot.ground)
        self._edges = edges.Edges(config.boom, self._boom, robot.drive)
        self._valves, self._rng = Valves(), np.random.default_rng(robot.drive.seed)
        self._wet: list[Pulse] = []
        """Times at which spray lands."""
        self._done_ns, self._pass = robot.drive.start_ns, 0
        self._ns_per_m = SECOND / max(robot.drive.speed_m_s, config.boom.min_speed_m_s)
        self._overlap_ns = round(
            _OVERLAP_M * self._ns_per_m + config.boom.min_pulse_ms * MILLISECOND
        )

    def follow(self, step: Step) -> None:
        self._land(self._valves.obey(step.schedule))
        for strike in step.strikes:
            self._strike(strike)
        end_ns = self._done_ns + round(_STRETCH_M * self._ns_per_m)
        if step.schedule.stamp_ns > end_ns + self._overlap_ns:
            self._work_until(end_ns)

    def scores(self) -> dict[str, Any]:
        """The fields that a simulation adds to its summary."""
        end_ns = self._drive.odometry_stamps[-1]
        self._land(self._valves.close_all(end_ns))
        self._work_until(end_ns, is_last=True)
        self._score_before(math.inf)
        errors = self._edges.errors_mm
        exactness = {"edge_error_mm": errors.summary(), "edges": errors.count}
        return self._tally.shares() | {"simulated": self._tally.counts() | exactness}

    def _land(self, pulses: list[Pulse]) -> None:
        lags = self._boom.open_lag_ns, self._boom.close_lag_ns
        for nozzle, open_ns, close_ns in pulses:
            late = self._rng.normal(lags, _LAG_SIGMA_NS * self._drive.noisy).astype(int).tolist()
            self._wet.append(Pulse(nozzle, open_ns + late[0], close_ns + late[1]))

    def _strike(self, strike: Strike) -> None:
        tool = self._config.point_tool
        assert tool
        pose = self._drive.pose_in_field(strike.fire_ns + round(tool.lag_ms * MILLISECOND))
        ring = tool.radius_mm / 1000 * np.exp(1j * np.linspace(0, math.tau, 24))
        spot = pose.to_odom(complex(strike.x_m, strike.y_m) + ring)
        with self._canvas.around(spot, CELL_M) as sheet:
            sheet.fill(sheet.struck, [spot])

    def _work_until(self, end_ns: int, *, is_last: bool = False) -> None:
        start_ns, self._done_ns = self._done_ns, end_ns
        first_ns = max(start_ns - self._overlap_ns, self._drive.start_ns)
        last_ns = end_ns if is_last else end_ns + self._overlap_ns
        times = np.arange(first_ns, last_ns + 1, round(CELL_M * self._ns_per_m))
        track = self._drive.track(times)
        if not track.forward_m_s.any():
            return
        self._look(start_ns, last_ns)
        rolling = track.forward_m_s >= self._config.boom.min_speed_m_s
        restarts_ns = times[1:][rolling[1:] & ~rolling[:-1]]
        restarts_ns = restarts_ns[(restarts_ns > start_ns) & (restarts_ns <= end_ns)]
        still_open = [
            Pulse(nozzle, opened_ns + self._boom.open_lag_ns, last_ns + 1)
            for nozzle, opened_ns in self._valves.opened_ns.items()
        ]
        pulses = self._wet + still_open

        centres = track.position[:, None] + np.exp(1j * track.yaw)[:, None] * self._boom.nozzles
        poses = map(self._drive.pose_in_field, times[::25].tolist())
        margins = np.array([self._margins.at(pose, 1 / self._drive.odometry_hz) for pose in poses])
        border_m = (
            self._boom.width_m + self._boom.length_m + margins.sum(1).max() + 2 * edges.RANGE_M
        )
        with self._canvas.around(centres, border_m) as sheet:
            labels = self._ground.raster("labels", sheet.low_m, sheet.wet.shape, CELL_M)
            for nozzle in range(len(self._boom.nozzles)):
                for first, last in runs(track.forward_m_s > 0):
                    sheet.fill(sheet.swept, [self._outline(nozzle, track, first, last)])
            around, along = (np.interp(times, times[::25], margin) for margin in margins.T)
            room_m = self._clearance(sheet, labels, track, centres, along) - around[:, None]
            room_m[~rolling] = 0
            sheet.fill(sheet.reachable, self._reachable(room_m > 0, track, times))
            for from_ns, to_ns in pairwise([start_ns, *restarts_ns.tolist(), end_ns]):
                self._pass = (self._pass + (from_ns != start_ns)) % 255
                roomy = room_m > edges.GRAZING_M
                self._measure_edges(sheet, labels, pulses, range(from_ns, to_ns), times, roomy)
                self._spray(sheet, pulses, from_ns, to_ns)
        self._wet = [pulse for pulse in self._wet if pulse.close_ns > end_ns - self._overlap_ns]
        self._score_before(centres.real.min() - _KEPT_M)

    def _look(self, start_ns: int, end_ns: int) -> None:
        stamps = self._drive.frame_stamps
        first, last = (-((stamps.start - ns) // stamps.step) for ns in (start_ns, end_ns))
        if taken := stamps[first:last]:
            position, yaw, *_ = self._drive.track(np.array(taken))
            views = position[:, None] + np.exp(1j * yaw)[:, None] * self._view
            with self._canvas.around(views, CELL_M) as sheet:
                sheet.fill(sheet.seen, views)

    def _clearance(
        self,
        sheet: Sheet,
        labels: np.ndarray,
        track: Track,
        centres: np.ndarray,
        along_m: np.ndarray,
    ) -> np.ndarray:
        """For each time and nozzle: how far its footprint is from crops and unseen ground."""
        open_ground = sheet.seen & (labels != CROP)
        clearance = cv2.distanceTransform(open_ground, cv2.DIST_L2, cv2.DIST_MASK_5) * CELL_M
        lengths = (self._boom.length_m + 2 * along_m)[:, None, None]
        lines = lengths * np.linspace(-0.5, 0.5, 5)[:, None]
        offsets = (lines + 1j * spread(self._boom.width_m, 0.004)).reshape(len(lines), 1, -1)
        footprints = centres[..., None] + np.exp(1j * track.yaw)[:, None, None] * offsets
        return sheet.sample(clearance, footprints).min(axis=-1)

    def _reachable(self, free: np.ndarray, track: Track, times: np.ndarray) -> Iterator[np.ndarray]:
        boom = self._boom
        shortest_ns = (
            self._config.boom.min_pulse_ms * MILLISECOND + boom.close_lag_ns - boom.open_lag_ns
        )
        for nozzle, flags in enumerate(free.T):
            for first, last in runs(flags):
                if times[last] - times[first] >= shortest_ns:
                    yield self._outline(nozzle, track, first, last)

    def _spray(self, sheet: Sheet, pulses: list[Pulse], start_ns: int, end_ns: int) -> None:
        landed = np.zeros_like(sheet.wet)
        for nozzle, open_ns, close_ns in pulses:
            if (first_ns := max(open_ns, start_ns)) < (last_ns := min(close_ns, end_ns)):
                count = math.ceil((last_ns - first_ns) / self._ns_per_m / CELL_M) + 1
                times = first_ns + np.linspace(0, last_ns - first_ns, count).astype(np.int64)
                sheet.fill(landed, [self._outline(nozzle, self._drive.track(times), 0, count - 1)])
        sheet.wet_twice |= landed & self._wet_earlier(sheet)
        sheet.wet[landed > 0] = self._pass + 1

    def _wet_earlier(self, sheet: Sheet) -> np.ndarray:
        return (sheet.wet > 0) & (sheet.wet != self._pass + 1)

    def _outline(self, nozzle: int, track: Track, first: int, last: int) -> np.ndarray:
        """Of what a nozzle covers between two indices of a track that runs forwards."""
        boom, indices = self._boom, np.r_[first:last:20, last]
        position, heading = track.position[indices], np.exp(1j * track.yaw[indices])
        middle = position + heading * boom.nozzles[nozzle]
        # Less half a cell, which filling a polygon adds.
        ends = np.array([-1, 1]) * (boom.length_m - CELL_M) / 2 * heading[[0, -1]]
        middle = np.r_[middle[0] + ends[0], middle, middle[-1] + ends[1]]
        side = 0.5j * (boom.width_m - CELL_M) * np.r_[heading[0], heading, heading[-1]]
        return np.r_[middle + side, (middle - side)[::-1]]

    def _measure_edges(
        self,
        sheet: Sheet,
        labels: np.ndarray,
        pulses: list[Pulse],
        period: range,
        times: np.ndarray,
        roomy: np.ndarray,
    ) -> None:
        earlier = self._wet_earlier(sheet)
        near = spread(2 * edges.RANGE_M + self._boom.length_m, CELL_M)

        def is_unhindered(nozzle: int, pose: Pose) -> bool:
            reach_ns = edges.RANGE_M / max(pose.forward_m_s, 1e-6) * SECOND
            lane = pose.to_odom(self._boom.nozzles[nozzle] + near)
            is_roomy = roomy[np.abs(times - pose.stamp_ns) <= reach_ns, nozzle].all()
            return bool(is_roomy and not sheet.sample(earlier, lane).any())

        self._edges.measure(
            pulses, period, lambda at: sheet.sample(labels, at) == WEED, is_unhindered
        )

    def _score_before(self, x_m: float) -> None:
        for sheet in self._canvas.release(x_m):
            self._tally.add(sheet)
        self._tally.close(x_m - 1)
