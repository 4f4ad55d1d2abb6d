"""What the controller tells the tools, and what valves that obey it do."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

State = Literal["working", "disarmed", "no_odometry", "no_frames", "no_gnss", "too_slow"]


class Pulse(NamedTuple):
    """When to switch a valve, in ROS time. The lags are already taken off."""

    nozzle: int
    open_ns: int
    close_ns: int


class Strike(NamedTuple):
    """When to trigger the point tool, and where in `base_link` the weed is when it lands."""

    plant_id: int
    fire_ns: int
    x_m: float
    y_m: float


@dataclass(frozen=True)
class Schedule:
    """Replaces the one before it. A valve is open during its pulses, and never after expiry."""

    number: int
    stamp_ns: int
    expires_ns: int
    state: State
    frame_stamp_ns: int
    """The newest frame on the map, or 0."""
    pulses: tuple[Pulse, ...]
    strikes: tuple[Strike, ...] = ()


class Valves:
    """Follows schedules as ideal valves would, to tell which pulses really took place."""

    def __init__(self) -> None:
        self._schedule: Schedule | None = None
        self.opened_ns: dict[int, int] = {}
        """When each valve that is open now was opened."""
        self.closed_ns: dict[int, int] = {}
        """When each valve last closed."""

    def advance(self, now_ns: int) -> list[Pulse]:
        """Run the current schedule up to now, and return the pulses that ended."""
        if (schedule := self._schedule) is None:
            return []
        ended = []
        for nozzle, open_ns, close_ns in schedule.pulses:
            if open_ns <= min(now_ns, schedule.expires_ns - 1):
                self.opened_ns.setdefault(nozzle, max(open_ns, schedule.stamp_ns))
                if (end_ns := min(close_ns, schedule.expires_ns)) <= now_ns:
                    ended.append(self._close(nozzle, end_ns))
        self._schedule = None
        return ended

    def obey(self, schedule: Schedule) -> list[Pulse]:
        """Switch to a schedule, and return the pulses that ended up to its stamp or by it."""
        ended = self.advance(schedule.stamp_ns)
        self._schedule = schedule
        going_on = {p.nozzle for p in schedule.pulses if p.open_ns <= schedule.stamp_ns}
        return ended + [
            self._close(nozzle, schedule.stamp_ns)
            for nozzle in sorted(self.opened_ns.keys() - going_on)
        ]

    def close_all(self, now_ns: int) -> list[Pulse]:
        return self.obey(Schedule(0, now_ns, now_ns, "disarmed", 0, ()))

    def _close(self, nozzle: int, close_ns: int) -> Pulse:
        self.closed_ns[nozzle] = close_ns
        return Pulse(nozzle, self.opened_ns.pop(nozzle), close_ns)
