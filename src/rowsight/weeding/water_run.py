"""A run with water, which leaves one mark from each nozzle at a crawl, and a few more at speed."""

import statistics
from dataclasses import dataclass

import numpy as np

from rowsight.motion import MILLISECOND, SECOND, Pose, PoseHistory
from rowsight.weeding.schedule import Pulse

MIN_SPEED_GAIN_M_S = 0.2

_SPACING_M, _LENGTH_M = 0.25, 0.08
_FAST_MARKS = 6
_MIN_SPEED_M_S = 0.1
_NOTICE_NS, _SHORTEST_NS = 20 * MILLISECOND, 40 * MILLISECOND


@dataclass(frozen=True)
class Mark:
    """The odometry at a valve's two commands, from where and how the robot stood at the start."""

    nozzle: int
    opened: Pose
    closed: Pose


class WaterRun:
    """Give it each pose, unscaled, until it `is_done`. It has no clock, thread or file."""

    def __init__(self, nozzles: int) -> None:
        slow = [n % nozzles for n in range(max(nozzles, _FAST_MARKS))]
        self.nozzles = slow + slow[:_FAST_MARKS]
        """The nozzle of each mark."""
        self.marks: list[Mark] = []
        self._slow_count = len(slow)
        self._poses = PoseHistory(SECOND)
        self._start: Pose | None = None
        self._pulse: Pulse | None = None

    @property
    def is_done(self) -> bool:
        return len(self.marks) == len(self.nozzles)

    @property
    def least_speed_m_s(self) -> float:
        """For the next mark."""
        if len(self.marks) < self._slow_count:
            return _MIN_SPEED_M_S
        slow = statistics.median(mark.opened.forward_m_s for mark in self.marks[: self._slow_count])
        return slow + 1.5 * MIN_SPEED_GAIN_M_S

    def add(self, pose: Pose, now_ns: int) -> Pulse | None:
        """Returns a pulse that is to be carried out."""
        start = self._start = self._start or pose
        place = complex(pose.x - start.x, pose.y - start.y) * np.exp(-1j * start.yaw)
        yaw = float(np.angle(np.exp(1j * (pose.yaw - start.yaw))))
        self._poses.add(Pose(pose.stamp_ns, place.real, place.imag, yaw, pose.forward_m_s))
        if pulse := self._pulse:
            opened, closed = self._poses.at(pulse.open_ns), self._poses.at(pulse.close_ns)
            if pose.stamp_ns >= pulse.close_ns and opened and closed:
                self.marks.append(Mark(pulse.nozzle, opened, closed))
                self._pulse = None
            return None
        last_m = self.marks[-1].closed.x if self.marks else 0
        is_due = place.real - last_m >= _SPACING_M - _LENGTH_M
        if is_due and not self.is_done and pose.forward_m_s >= self.least_speed_m_s:
            open_ns = now_ns + _NOTICE_NS
            close_ns = open_ns + max(round(_LENGTH_M / pose.forward_m_s * SECOND), _SHORTEST_NS)
            self._pulse = Pulse(self.nozzles[len(self.marks)], open_ns, close_ns)
        return self._pulse
