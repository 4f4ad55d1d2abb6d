"""Plays a recording's input topics and its clock to a machine's nodes, in real time."""

import argparse
import itertools
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.utilities import remove_ros_args
from std_srvs.srv import SetBool

from rowsight import messages
from rowsight.cli import options, reporting_errors
from rowsight.config_file import MachineConfig
from rowsight.motion import MILLISECOND, SECOND
from rowsight.recordings.bags import absolute_topic
from rowsight.recordings.bonirob import open_recording
from rowsight.streams import Graph
from rowsight.workflows.jobs import inputs_of, load_config
from rowsight_ros import topics
from rowsight_ros.executor import standalone
from rowsight_ros.machine import nodes_of

_CLOCK = topics.Topic("/clock", "rosgraph_msgs/msg/Clock", QoSProfile(depth=1))
_TICK_NS = 5 * MILLISECOND
_SUBSCRIBING_S = 1.5  # the nodes look for publishers five times a second
_FINISHING_S = 1.0  # for the last frame to arrive, and be worked on
_MOST_LAG_S = 0.02  # what it catches up on
_DEPTH = 10


class Player:
    """A bag's commands are never played. Where reading lags, the clock waits for it."""

    def __init__(self, node: Node, until: ExitStack, config: MachineConfig, *, arm: bool) -> None:
        self._node, self._inputs = node, inputs_of(config)
        self._name, self._is_up = nodes_of(config).perception, False
        self._arming = node.create_client(SetBool, f"{self._name}/arm") if arm else None
        self._clock = topics.Publishers(node, {"clock": _CLOCK})
        self._publishers: dict[str, Any] = {}
        topics.subscribe(node, until, topics.DIAGNOSTICS, self._on_diagnostics)

    def play(self, recording: Graph) -> int:
        """Returns how many messages it played."""
        received = recording.read(self._inputs)
        first = list(itertools.islice(received, 1))  # after which its topics are known
        self._spin_until(lambda: self._is_up)
        for role, wanted in self._inputs.items():
            kind = recording.types.get(absolute_topic(wanted.topic), wanted.types[0])
            self._publisher(role, kind)
        self._show(now_ns := first[0].arrival_ns if first else 0)
        self._spin_for(_SUBSCRIBING_S)

        count, due = 0, time.monotonic()
        for role, arrival_ns, message in itertools.chain(first, received):
            ticks = range(now_ns + _TICK_NS, arrival_ns, _TICK_NS)
            for tick_ns in itertools.chain(ticks, [arrival_ns]):
                due = max(due + max(tick_ns - now_ns, 0) / SECOND, time.monotonic() - _MOST_LAG_S)
                self._spin_for(due - time.monotonic())
                self._show(now_ns := tick_ns)
            count += 1
            publisher = self._publisher(role, message.__msgtype__)
            publisher.publish(messages.serialize(messages.as_ros_2(message)))
        self._spin_for(_FINISHING_S)
        return count

    def _show(self, now_ns: int) -> None:
        self._clock.publish("clock", messages.build(_CLOCK.type_name, clock=messages.time(now_ns)))

    def _publisher(self, role: str, type_name: str) -> Any:
        """The triggers that a tray node took are triggers again."""
        topic = self._inputs["trigger" if role == "taken" else role].topic
        if topic not in self._publishers:
            kind = topics.message_class(type_name)
            self._publishers[topic] = self._node.create_publisher(kind, topic, _DEPTH)
        return self._publishers[topic]

    def _on_diagnostics(self, array: Any) -> None:
        for status in (status for status in array.status if status.name == f"/{self._name}"):
            self._is_up, values = True, {entry.key: entry.value for entry in status.values}
            if self._arming and values["state"] == "disarmed" and values["frames"] != "0":
                self._arming.call_async(SetBool.Request(data=True))

    def _spin_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self._spin_until(lambda: time.monotonic() >= end)

    def _spin_until(self, is_done: Callable[[], bool]) -> None:
        self._node.executor.spin_once(timeout_sec=0)
        while not is_done():
            time.sleep(0.001)
            self._node.executor.spin_once(timeout_sec=0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    options.add_config(parser)
    parser.add_argument("--arm", action="store_true", help="arm, and again after each fault")
    args = parser.parse_args(remove_ros_args(sys.argv)[1:])

    def play() -> None:
        config, recording = load_config(args.config), open_recording(args.bag.expanduser())
        with standalone("player") as node, ExitStack() as listening:
            count = Player(node, listening, config, arm=args.arm).play(recording)
        print(*recording.warnings, f"Played {count} messages of {recording.name}", sep="\n")

    return reporting_errors(play)


if __name__ == "__main__":
    sys.exit(main())
