"""Whether the machine is armed. Any doubt disarms it, and only an operator arms it again."""

import statistics
from collections import deque

from rowsight.motion import MILLISECOND, SECOND, Now
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.schedule import State

PATIENCE_NS = 10 * SECOND  # how long an armed machine waits for its inputs to start

_LEAST_TIMEOUT_NS = 100 * MILLISECOND
_MAX_LATENCY_NS = 250 * MILLISECOND
_CLOCK_STEP_NS = 150 * MILLISECOND  # a simulated clock moves in steps that are smaller than this
_SAMPLES = 15


def suitable_timeout_ns(period_ns: int, latency_ns: int) -> int:
    """Three periods, at least 100 ms, and enough for a slow link."""
    late_ns = min(latency_ns, _MAX_LATENCY_NS) + 3 * period_ns // 2
    return max(_LEAST_TIMEOUT_NS, 3 * period_ns, late_ns)


class Watchdog:
    """Watches one input. Unless its timeout is stated, that follows the measured rate."""

    def __init__(self, name: str, stated_ms: float | None, longest_ns: int = 0) -> None:
        self.name, self._longest_ns, self._is_stated = name, longest_ns, bool(stated_ms)
        self.timeout_ns = round(stated_ms * MILLISECOND) if stated_ms else _LEAST_TIMEOUT_NS
        self.period_ns = 0
        self._periods: deque[int] = deque(maxlen=_SAMPLES)
        self._latencies: deque[int] = deque(maxlen=_SAMPLES)
        self.forget()

    def forget(self) -> None:
        self.stamp_ns = self._arrived_ns = 0
        self._fresh_ns: int | None = None

    def feed(self, stamp_ns: int, now: Now) -> None:
        self._latencies.append(now.ros_ns - stamp_ns)
        if 0 < self.stamp_ns < stamp_ns:
            self._periods.append(stamp_ns - self.stamp_ns)
            self.period_ns = statistics.median_low(self._periods)
            if not self._is_stated:
                latency_ns = statistics.median_low(self._latencies)
                suitable_ns = suitable_timeout_ns(self.period_ns, latency_ns)
                self.timeout_ns = min(suitable_ns, self._longest_ns)
        self.stamp_ns, self._arrived_ns = stamp_ns, now.steady_ns
        if self.is_fresh(now) and (self._is_stated or self._periods):
            self._fresh_ns = now.steady_ns

    def is_fresh(self, now: Now) -> bool:
        """By its stamp, which may not lie in the future either, and by its arrival."""
        age_ns = max(abs(now.ros_ns - self.stamp_ns), now.steady_ns - self._arrived_ns)
        return bool(self.stamp_ns) and age_ns <= self.timeout_ns

    def lapses(self, now: Now) -> bool:
        """True once, when fresh messages had been coming and none has for the timeout."""
        if self._fresh_ns is None or now.steady_ns - self._fresh_ns <= self.timeout_ns:
            return False
        self._fresh_ns = None
        return True


class Interlock:
    """`fault` says why it disarmed itself, until it is armed again.

    An armed machine is `engaged` from the moment that all its inputs are fresh. Until then no tool
    has moved, so a start-up that stutters is no fault.
    """

    def __init__(self, config: WeedingConfig) -> None:
        self.odometry = Watchdog("pose", config.odometry.timeout_ms, SECOND)
        self.camera = Watchdog("frame", config.camera.timeout_ms, 10 * SECOND)
        self.gnss = Watchdog("GNSS fix", config.gnss.timeout_ms if config.gnss else None)
        self._needed: dict[State, Watchdog] = {
            "no_odometry": self.odometry,
            "no_frames": self.camera,
        }
        if config.gnss and config.gnss.no_spray_zones:
            self._needed["no_gnss"] = self.gnss
        self._heartbeat_ns = round(config.boom.command_lifetime_ms * MILLISECOND)
        self._ready_ns, self.engaged = 0, False
        self.now: Now | None = None
        self.armed, self.stop_is_pressed, self.fault = False, False, ""

    def set_armed(self, armed: bool, fault: str = "") -> None:
        self.armed, self.fault = armed, fault
        self.set_emergency_stop(self.stop_is_pressed)

    def set_emergency_stop(self, pressed: bool) -> None:
        self.stop_is_pressed = pressed
        if pressed:
            self.armed, self.fault = False, "the emergency stop was pressed"

    def trip(self, fault: str) -> None:
        """The first fault is kept, since the others tend to follow from it."""
        if self.armed:
            self.armed, self.fault = False, fault

    def time_jump(self, now: Now) -> str:
        """What is wrong with the ROS clock since the last step, if anything."""
        if not (last := self.now):
            return ""
        if now.ros_ns < last.ros_ns:
            return "time jumped back"
        gained_ns = now.ros_ns - last.ros_ns - (now.steady_ns - last.steady_ns)
        return "time jumped ahead" if gained_ns > _CLOCK_STEP_NS else ""

    def advance(self, now: Now) -> None:
        """Call before taking an event, so that a late message cannot hide the gap before it."""
        last, self.now = self.now or now, now
        lapsed = [watchdog for watchdog in self._needed.values() if watchdog.lapses(now)]
        if self.engaged and (gap_ns := now.steady_ns - last.steady_ns) > self._heartbeat_ns:
            self.trip(f"the controller stalled for {gap_ns // MILLISECOND} ms")
        if self.engaged and lapsed:
            self.trip(f"no fresh {lapsed[0].name} for {lapsed[0].timeout_ns // MILLISECOND} ms")
        if not self.armed or not (state := self.hindrance(now)):
            self._ready_ns = now.steady_ns
        elif now.steady_ns - self._ready_ns > PATIENCE_NS:
            self.trip(f"no fresh {self._needed[state].name} for {PATIENCE_NS // SECOND} s")

    def settle(self, now: Now) -> State | None:
        """Call after taking an event. Returns the `hindrance`."""
        hindrance = self.hindrance(now)
        self.engaged = self.armed and (self.engaged or not hindrance)
        return hindrance

    def hindrance(self, now: Now) -> State | None:
        """The state that keeps the tools idle, if there is one."""
        if not self.armed:
            return "disarmed"
        return next((state for state, dog in self._needed.items() if not dog.is_fresh(now)), None)

    def expiry_ns(self, now: Now) -> int:
        """A schedule outlives neither the heartbeat nor the inputs that it was planned from."""
        inputs = () if self.hindrance(now) else self._needed.values()
        return min([now.ros_ns + self._heartbeat_ns, *(w.stamp_ns + w.timeout_ns for w in inputs)])

    def forget(self) -> None:
        for watchdog in (self.odometry, self.camera, self.gnss):
            watchdog.forget()
