"""Planning pulses: where each nozzle will pass weeds, and where it must stay dry."""

import math
import re
from collections.abc import Iterator

import cv2
import numpy as np

from rowsight.motion import MILLISECOND, SECOND, Pose, as_xy, spread
from rowsight.weeding.ground_map import Cell, GroundMap
from rowsight.weeding.margins import Margin
from rowsight.weeding.schedule import Pulse, Valves
from rowsight.weeding.tool_settings import BoomSettings

_MAX_STEPS = 4000

Span = tuple[int, int]
"""A start and an end in nanoseconds."""


class Boom:
    def __init__(self, settings: BoomSettings, cell_m: float) -> None:
        self._cell_m = cell_m
        self.x_m, self.length_m = settings.x_mm / 1000, settings.spray_length_mm / 1000
        self.width_m = settings.spray_width_mm / 1000
        self.nozzles = self.x_m + 1j * np.array(settings.nozzles_y_mm) / 1000
        """Positions in `base_link` as x + iy, like every point in this class."""
        self.open_lag_ns = round(settings.open_lag_ms * MILLISECOND)
        self.close_lag_ns = round(settings.close_lag_ms * MILLISECOND)
        self.lifetime_ns = round(settings.command_lifetime_ms * MILLISECOND)
        self._min_pulse_ns = round(settings.min_pulse_ms * MILLISECOND)
        self._overspray_m = settings.overspray_mm / 1000

        self._across = 1j * spread(self.width_m, cell_m)
        self._lane = 1j * spread(max(self.width_m - cell_m, 0), cell_m)
        # The part of a lane that no neighbour wets, less what drawing it on the map adds.
        spacing_m = np.diff(np.sort(self.nozzles.imag)).min(initial=self.width_m)
        own_m = max(2 * spacing_m - self.width_m - 3 * cell_m, 0)
        self._own = (spread(self.length_m, cell_m)[:, None] + 1j * spread(own_m, cell_m)).ravel()

    def plan(
        self, ground: GroundMap, pose: Pose, now_ns: int, valves: Valves, margin: Margin
    ) -> list[Pulse]:
        """The pulses of the near future, if the robot keeps the velocity that `pose` has."""
        velocities = complex(pose.forward_m_s, pose.left_m_s) + 1j * pose.turn_rad_s * self.nozzles
        top_speed = np.abs(velocities).max() + abs(pose.turn_rad_s) * self.width_m
        overspray_ns = round(self._overspray_m / pose.forward_m_s * SECOND)
        step_ns = round(self._cell_m / top_speed * SECOND)
        around_ns = overspray_ns + 2 * self._min_pulse_ns + 2 * step_ns
        lags = (self.open_lag_ns, self.close_lag_ns)
        first_ns = now_ns + min(lags) - around_ns
        last_ns = now_ns + max(lags) + self.lifetime_ns + around_ns
        if not step_ns or (last_ns - first_ns) // step_ns > _MAX_STEPS:
            return []
        times = np.arange(first_ns, last_ns + step_ns, step_ns)

        position, yaw = pose.path((times - pose.stamp_ns) / SECOND)
        heading = np.exp(1j * yaw)[:, None]
        centres = position[:, None] + heading * self.nozzles
        margin_m, length_m = margin.around_m, self.length_m + 2 * margin.along_m
        window = ground.window(as_xy(centres), math.hypot(self.width_m, length_m) / 2 + margin_m)
        if not (targets := ground.targets[window]).any():
            return []
        corner = [window[1].start, window[0].start]
        cells = (ground.to_cells(as_xy(centres)) - corner).astype(np.float32).view(np.complex64)
        turn = (heading / self._cell_m).astype(np.complex64)[..., None]

        weeds = _sample(targets, cells, turn, self._lane).max(axis=-1) > 0
        wanted = np.flatnonzero(weeds.any(axis=0) & (velocities.real > 0))
        if not wanted.size:
            return []
        sprayable = (ground.state[window] <= int(Cell.WEED)).view(np.uint8)
        clearance = cv2.distanceTransform(sprayable, cv2.DIST_L2, cv2.DIST_MASK_5)
        # Lines across the footprint, so close that nothing fits between them with its margin.
        footprint = (spread(length_m, max(margin_m, self._cell_m))[:, None] + self._across).ravel()
        room = _sample(clearance, cells[:, wanted], turn, footprint, cv2.INTER_LINEAR)
        safe = room.min(axis=-1) > margin_m / self._cell_m
        if (spent := ground.spent[window]).any():
            safe &= _sample(spent, cells[:, wanted], turn, self._own).max(axis=-1) == 0

        pulses, overhang = [], round(self.length_m / 2 / self._cell_m)
        for column, nozzle in enumerate(wanted.tolist()):
            spans = _wet_spans(times, weeds[:, nozzle], safe[:, column], overhang)
            pulses += self._pulses(nozzle, spans, overspray_ns, step_ns, now_ns, valves)
        return [pulse for pulse in pulses if pulse.open_ns < now_ns + self.lifetime_ns]

    def _pulses(
        self,
        nozzle: int,
        spans: Iterator[tuple[Span, Span]],
        overspray_ns: int,
        step_ns: int,
        now_ns: int,
        valves: Valves,
    ) -> list[Pulse]:
        """Turn the times of wetting into valve times that this valve can still keep."""
        rest = self._min_pulse_ns
        opened = valves.opened_ns.get(nozzle)
        closed = now_ns if opened is not None else valves.closed_ns.get(nozzle, now_ns - SECOND)
        pulses: list[Pulse] = []
        for (weed_start, weed_end), (safe_start, safe_end) in spans:
            latest = safe_end - self.close_lag_ns
            opening = max(weed_start - overspray_ns, safe_start) - self.open_lag_ns
            closing = min(weed_end + overspray_ns - self.close_lag_ns, latest)

            # An open valve stays open if closing would last less than its rest, and that is safe.
            wet_until = closed + self.close_lag_ns
            if opened is not None and not pulses:
                wet_until = max(wet_until, opened + self.open_lag_ns + step_ns)
            if opening < closed + rest and safe_start <= wet_until:
                if pulses:
                    opened = pulses.pop().open_ns
                if opened is not None:
                    closing = min(max(closing, opened + rest), latest)
                    if closing > now_ns:
                        pulses.append(Pulse(nozzle, opened, closed := closing))
                    continue

            earliest = max(safe_start - self.open_lag_ns, closed + rest, now_ns)
            opening = max(min(opening, latest - rest), earliest)
            closing = max(closing, opening + rest)
            still_dry = weed_end > wet_until
            if closing <= latest and still_dry and opening + self.open_lag_ns <= weed_end:
                pulses.append(Pulse(nozzle, opening, closed := closing))
        return pulses

    def patch(self, nozzle: int, start: Pose, end: Pose) -> np.ndarray:
        """The corners, in odom, of what a nozzle wets from one pose to another close to it."""
        sides = self.nozzles[nozzle] + 0.5j * self.width_m * np.array([1, -1])
        rear, front = sides - self.length_m / 2, sides[::-1] + self.length_m / 2
        return as_xy(np.concatenate([start.to_odom(rear), end.to_odom(front)]))


def _sample(
    layer: np.ndarray,
    cells: np.ndarray,
    turn: np.ndarray,
    offsets: np.ndarray,
    interpolation: int = cv2.INTER_NEAREST,
) -> np.ndarray:
    """A layer at offsets around each nozzle at each time; 0 off the layer."""
    points = cells + turn * offsets.astype(np.complex64)
    rows = points.reshape(len(points), -1, 1).view(np.float32)
    parts = np.array_split(rows, rows.shape[1] // 32_000 + 1, axis=1)  # OpenCV's size limit
    samples = [cv2.remap(layer, part, None, interpolation) for part in parts]
    return np.hstack(samples).reshape(points.shape)


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each run of true values; quicker than numpy on so few."""
    return [(run.start(), run.end() - 1) for run in re.finditer(b"\x01+", flags.tobytes())]


def _wet_spans(
    times: np.ndarray, weeds: np.ndarray, safe: np.ndarray, overhang: int
) -> Iterator[tuple[Span, Span]]:
    """In order: each time that a nozzle is over weed and may spray, and the safe time around it.

    The ends of the footprint reach weeds that are `overhang` steps outside the safe time.
    """
    stamps = times.tolist()
    for start, end in runs(safe):
        low = max(start - overhang, 0)
        for run in runs(weeds[low : end + overhang + 1]):
            first, last = (stamps[min(max(low + index, start), end)] for index in run)
            yield (first, last), (stamps[start], stamps[end])
