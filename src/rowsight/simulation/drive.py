"""How a simulated robot really moves, in the ground's own frame, whose rows run along x."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from rowsight.motion import SECOND, Pose

Route = Literal["straight", "stops", "mixed"]

_WEAVE_LENGTH_M = 2.0
_ACCELERATION_M_S2, _TOP_REVERSE_M_S = 1.0, 0.5
_BED_M, _STRAIGHT_M, _TURN_M = 0.8192, 1.5, 2.5  # over to the next bed of a drawn field, and back


class Track(NamedTuple):
    """Arrays over time."""

    position: np.ndarray
    """x + iy."""
    yaw: np.ndarray
    forward_m_s: np.ndarray
    turn_rad_s: np.ndarray


@dataclass(frozen=True)
class Drive:
    """`stops` adds stops and reversing to the `straight` route, and `mixed` adds turns to those."""

    seconds: float = 10
    speed_m_s: float = 0.4
    heading_deg: float = 0
    rate_hz: float = 31
    seed: int = 0
    start_ns: int = 1_800_000_000 * SECOND
    route: Route = "straight"
    weave_m: float = 0.01
    """How far the robot strays from the row that it follows."""
    odometry_hz: float = 50
    noisy: bool = False
    """Whether odometry, GNSS and the valves' lags have their everyday noise."""
    slip_percent: float = 0
    height_error_mm: float = 0
    stamp_jitter_ms: float = 0

    def track(self, stamps_ns: np.ndarray) -> Track:
        x, speed = self._progress((stamps_ns - self.start_ns) / SECOND)
        wave = math.tau / _WEAVE_LENGTH_M
        y, slope = self.weave_m * np.sin(wave * x), self.weave_m * wave * np.cos(wave * x)
        bend = -(wave**2) * y
        if self.route == "mixed":
            leg, along = np.divmod(x, _STRAIGHT_M + _TURN_M)
            angle = math.tau * np.maximum(along - _STRAIGHT_M, 0) / _TURN_M
            over = _BED_M * (1 - 2 * (leg % 2))
            y = y + _BED_M * (leg % 2) + over * (angle - np.sin(angle)) / math.tau
            slope = slope + over / _TURN_M * (1 - np.cos(angle))
            bend = bend + over * math.tau / _TURN_M**2 * np.sin(angle)
        stretch = 1 + slope**2
        return Track(x + 1j * y, np.arctan(slope), speed * np.sqrt(stretch), speed * bend / stretch)

    def pose_in_field(self, stamp_ns: int) -> Pose:
        position, yaw, forward, turn = self.track(np.array(stamp_ns))
        x, y = float(position.real), float(position.imag)
        return Pose(stamp_ns, x, y, float(yaw), float(forward), 0, float(turn))

    def seconds_to(self, x_m: float) -> float:
        """How long it takes to get this far along the rows."""
        times = np.linspace(0, 3 * x_m / self.speed_m_s + 10, 100_000)
        return float(times[np.argmax(self._progress(times)[0] >= x_m)])

    def stamps(self, period_ns: int) -> range:
        return range(self.start_ns, self.start_ns + round(self.seconds * SECOND), period_ns)

    @property
    def frame_stamps(self) -> range:
        return self.stamps(math.ceil(SECOND / self.rate_hz))

    @property
    def odometry_stamps(self) -> range:
        return self.stamps(math.ceil(SECOND / self.odometry_hz))

    def _progress(self, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance and the speed along the rows."""
        if self.route == "straight" or not self.speed_m_s:
            return self.speed_m_s * seconds, np.full_like(seconds, self.speed_m_s)
        times, speeds, distances = self._cycle
        laps, within = np.divmod(seconds, times[-1])
        knot = np.searchsorted(times[:-1], within, "right") - 1
        speed = np.interp(within, times, speeds)
        since = (speeds[knot] + speed) / 2 * (within - times[knot])
        return laps * distances[-1] + distances[knot] + since, speed

    @cached_property
    def _cycle(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cruise, stop, go on, reverse, go on: the time, speed and distance at each change."""
        top = self.speed_m_s
        held = [(top, 2.5), (0, 0.5), (top, 2), (-min(top, _TOP_REVERSE_M_S), 1), (top, 6)]
        speeds = np.repeat([speed for speed, _ in held], 2)
        durations = np.abs(np.diff(speeds)) / _ACCELERATION_M_S2
        durations[::2] = [seconds for _, seconds in held]
        lengths = (speeds[:-1] + speeds[1:]) / 2 * durations
        return np.r_[0, durations.cumsum()], speeds, np.r_[0, lengths.cumsum()]
