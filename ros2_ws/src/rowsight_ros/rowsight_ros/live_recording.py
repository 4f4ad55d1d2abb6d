"""A few seconds of the running graph, read like a bag, for `rowsight doctor --live`."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from rowsight.streams import Input, Received
from rowsight_ros.executor import standalone
from rowsight_ros.subscriptions import subscribe_to_all
from rowsight_ros.topics import now

_DISCOVERY_S = 3


class LiveRecording:
    name = "the live graph"
    frames: int | None = None

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.warnings: list[str] = []
        self.types: dict[str, str] = {}
        self.qos: dict[str, str] = {}

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        with standalone("doctor") as node, ExitStack() as listening:
            heard: deque[Received] = deque()

            def receive(role: str, message: Any) -> None:
                heard.append(Received(role, now(node).ros_ns, message))

            subscriptions = subscribe_to_all(node, listening, inputs, receive)
            end = time.monotonic() + _DISCOVERY_S + self._seconds
            try:
                while time.monotonic() < end:
                    node.executor.spin_once(timeout_sec=0.05)
                    while heard:
                        yield heard.popleft()
            finally:
                self.types = {name: kinds[0] for name, kinds in node.get_topic_names_and_types()}
                self.qos = {inputs[role].topic: made.qos for role, made in subscriptions.items()}
