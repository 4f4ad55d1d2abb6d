"""The weeding node's view of the valve bridge."""

import time
from typing import Any

from rowsight.messages import stamp_ns
from rowsight.motion import MILLISECOND
from rowsight_ros import topics
from rowsight_ros.lifecycle import MachineNode


class BridgeWatch:
    """`ticket` is the bridge's at the time of arming."""

    def __init__(self, node: MachineNode) -> None:
        self._node, self.ticket = node, 0
        self._timeout_ns = round(node.config.boom.command_lifetime_ms * MILLISECOND)
        self._status: Any = None
        self._heard_ns = 0
        topics.subscribe(node, node.running, topics.VALVE_STATUS, self._on_status)

    @property
    def fault(self) -> str:
        """What is wrong with the bridge now."""
        if time.monotonic_ns() - self._heard_ns > self._timeout_ns:
            return "the valve bridge is silent"
        if not self._status.dry_run and self._node.get_parameter("use_sim_time").value:
            return "use_sim_time is set, and the valve bridge drives real valves"
        return self._status.fault

    @property
    def trip(self) -> str:
        """Why the bridge no longer follows this arming."""
        if not (fault := self.fault) and self._status.ticket != self.ticket:
            return f"the valve bridge stopped following, as {self._status.last_trip}"
        return fault

    def take_ticket(self) -> None:
        self.ticket = self._status.ticket

    def _on_status(self, status: Any) -> None:
        now = topics.now(self._node)
        if abs(now.ros_ns - stamp_ns(status)) <= self._timeout_ns:  # else it is a recording
            self._status, self._heard_ns = status, now.steady_ns
