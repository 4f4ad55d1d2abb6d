"""The demo's operator: arms a weeding node and listens to what it publishes."""

import time
from typing import Any

from rclpy.node import Node
from std_srvs.srv import SetBool

from rowsight.camera.decoding import ImageDecoder
from rowsight.messages import nanoseconds
from rowsight.motion import MILLISECOND
from rowsight.percentiles import Latencies
from rowsight.reports.samples import Samples
from rowsight_ros.live_weeding import OUTPUTS
from rowsight_ros.topics import message_class


class Listener(Node):
    """Shares the weeding node's namespace. `status` and `bridge` hold the latest diagnostics."""

    def __init__(self, namespace: str) -> None:
        super().__init__("listener", namespace=namespace)
        self.latencies = Latencies("from a frame's publication to the arrival of its commands")
        self.samples = Samples()
        self.status: dict[str, str] = {}
        self.bridge: dict[str, str] = {}
        self.state, self._frame_ns = "", 0
        self._decoder = ImageDecoder(colour=True)
        for name, (topic, type_name, qos) in OUTPUTS.items():
            if name == "valves":  # for the bridge alone
                continue
            callback = getattr(self, f"_on_{name}", lambda message: None)
            self.create_subscription(
                message_class(type_name), topic.replace("~", "weeding"), callback, qos
            )
        self.arming = self.create_client(SetBool, "weeding/arm")

    def listen(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def arm(self) -> None:
        """The next schedule's state shows whether it did."""
        answer = self.arming.call_async(SetBool.Request(data=True))
        self.executor.spin_until_future_complete(answer, timeout_sec=1)

    def _on_commands(self, schedule: Any) -> None:
        self.state, frame_ns = schedule.state, nanoseconds(schedule.frame_stamp)
        if frame_ns > self._frame_ns:
            self._frame_ns = frame_ns
            self.latencies.add((time.time_ns() - frame_ns) / MILLISECOND)

    def _on_overlay(self, image: Any) -> None:
        self.samples.offer(lambda: self._decoder.decode(image))

    def _on_diagnostics(self, array: Any) -> None:
        [status] = array.status
        own = self.bridge if status.name.endswith("/valves") else self.status
        own.update((entry.key, entry.value) for entry in status.values)
