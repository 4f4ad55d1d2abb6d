"""Topics, publishers and timers, described by name."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from importlib import import_module
from typing import Any, NamedTuple

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from rowsight.messages import build, serialize
from rowsight.motion import Now


class Topic(NamedTuple):
    name: str
    type_name: str
    qos: QoSProfile


# Best effort, so that neither end ever waits for the other, or gets an old message again.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)

VALVE_COMMANDS = Topic("valves/commands", "rowsight_msgs/msg/ValveCommand", _NEWEST)
VALVE_STATUS = Topic("valves/status", "rowsight_msgs/msg/ValveStatus", _NEWEST)
DIAGNOSTICS = Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", QoSProfile(depth=10))


def message_class(type_name: str) -> Any:
    """The class of a type such as `sensor_msgs/msg/Image`."""
    package, kind, name = type_name.split("/")
    return getattr(import_module(f"{package}.{kind}"), name)


def now(node: Node) -> Now:
    return Now(node.get_clock().now().nanoseconds, time.monotonic_ns())


class Publishers:
    """Plain ones, as an inactive lifecycle publisher would drop the last "close all"."""

    def __init__(self, node: Node, topics: Mapping[str, Topic]) -> None:
        self._publishers = {
            key: node.create_publisher(message_class(type_name), name, qos)
            for key, (name, type_name, qos) in topics.items()
        }
        for topic in topics.values():  # the first of each type takes tens of milliseconds
            serialize(build(topic.type_name))

    def publish(self, key: str, message: Any) -> None:
        """Takes a message of `rowsight.messages`."""
        self._publishers[key].publish(serialize(message))

    def is_heard(self, key: str) -> bool:
        return bool(self._publishers[key].get_subscription_count())


def subscribe(node: Node, until: ExitStack, topic: Topic, callback: Callable[[Any], None]) -> None:
    made = node.create_subscription(message_class(topic.type_name), topic.name, callback, topic.qos)
    until.callback(node.destroy_subscription, made)


def every(node: Node, until: ExitStack, seconds: float, callback: Callable[[], None]) -> Any:
    """A timer that runs on when simulated time stops."""
    timer = node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
    until.callback(node.destroy_timer, timer)
    return timer
