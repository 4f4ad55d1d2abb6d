"""A node's health, on `/diagnostics` and in its log."""

from collections.abc import Mapping, Sequence

from rclpy.node import Node

from rowsight import messages
from rowsight_ros.topics import DIAGNOSTICS, Publishers, now

PERIOD_S = 0.5

OK, WARN, ERROR = 0, 1, 2


class Diagnostics:
    def __init__(self, node: Node, publishers: Publishers) -> None:
        self._node, self._publishers, self._logged = node, publishers, ""

    def report(self, faults: Sequence[str], values: Mapping[str, object], *, stopped: bool) -> None:
        """`stopped` says that a fault keeps the node from working. `values` holds the `state`."""
        text = "; ".join(filter(None, faults))
        status = {
            "level": ERROR if stopped else WARN if text else OK,
            "name": self._node.get_fully_qualified_name(),
            "hardware_id": "rowsight",
            "message": (text := text or str(values["state"])),
            "values": [{"key": key, "value": str(value)} for key, value in values.items()],
        }
        header = messages.header(now(self._node).ros_ns, "")
        array = messages.build(DIAGNOSTICS.type_name, header=header, status=[status])
        self._publishers.publish("diagnostics", array)
        if text != self._logged:
            self._logged = text
            self._node.get_logger().info(text)
