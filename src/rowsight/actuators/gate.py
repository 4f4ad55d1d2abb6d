"""The valve bridge's watchdog: which schedules may reach the valves."""

import secrets

from rowsight.actuators.valve_driver import SLACK_NS
from rowsight.motion import MILLISECOND, Now
from rowsight.weeding.schedule import Pulse, Schedule

_CLOCK_STEP_NS = 20 * MILLISECOND
_TRANSIT_NS = 2 * MILLISECOND  # so that a valve is shut by the expiry, not just after it


class Gate:
    """Passes only schedules that bear its `ticket`, a random number that any doubt replaces.

    The weeding node takes the ticket when an operator arms it. So a recorded command never
    passes, and after a fault or a restart nothing does until the next arming.
    """

    def __init__(self, nozzles: int, timeout_ns: int, *, real_time: bool) -> None:
        """Unless `real_time`, the ROS clock is simulated, and may run at any pace."""
        self._nozzles, self._timeout_ns, self._real_time = nozzles, timeout_ns, real_time
        self.pulses: list[Pulse] = []
        """What the valves are to do, on the monotonic clock."""
        self._heard: Now | None = None
        self._number = 0
        self._withdraw("it has just started")

    @property
    def is_open(self) -> bool:
        return self._heard is not None

    def offer(self, ticket: int, schedule: Schedule, now: Now) -> None:
        self.check(now, "")
        if abs(now.ros_ns - schedule.stamp_ns) > self._timeout_ns:
            return
        if not ticket and self.is_open:
            self._withdraw("the weeding node disarmed")
        if ticket != self.ticket or schedule.number <= self._number:
            return
        if any(pulse.nozzle >= self._nozzles for pulse in schedule.pulses):
            self._withdraw("the weeding node has more nozzles in its config")
            return
        self._heard, self._number = now, schedule.number
        expires_ns = min(schedule.expires_ns, min(schedule.stamp_ns, now.ros_ns) + self._timeout_ns)
        last_ns, shift_ns = expires_ns - SLACK_NS - _TRANSIT_NS, now.steady_ns - now.ros_ns
        self.pulses = [
            Pulse(nozzle, open_ns + shift_ns, min(close_ns, last_ns) + shift_ns)
            for nozzle, open_ns, close_ns in schedule.pulses
            if open_ns < last_ns
        ]

    def check(self, now: Now, link_fault: str) -> None:
        if not (heard := self._heard):
            return
        silence_ns = now.steady_ns - heard.steady_ns
        if link_fault:
            self._withdraw(link_fault)
        elif silence_ns > self._timeout_ns:
            self._withdraw(f"no heartbeat for {self._timeout_ns // MILLISECOND} ms")
        elif self._real_time and abs(now.ros_ns - heard.ros_ns - silence_ns) > _CLOCK_STEP_NS:
            self._withdraw("time jumped")

    def _withdraw(self, cause: str) -> None:
        self.ticket, self.last_trip = secrets.randbits(63) + 1, cause
        self.pulses, self._heard, self._number = [], None, 0
