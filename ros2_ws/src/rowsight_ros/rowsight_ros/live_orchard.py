"""The orchard pipeline on live topics, from activation to deactivation."""

import threading
import time
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from rowsight import messages
from rowsight.errors import RowsightError, described
from rowsight.orchard import outputs
from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.intake import Frame, Intake
from rowsight.orchard.perception import OrchardPerception, Sighting
from rowsight.orchard.tracker import Step, Tracker
from rowsight.reports import box_picture
from rowsight.workflows.capture import shots
from rowsight_ros import diagnostics, topics
from rowsight_ros.live_capture import LiveCapture
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.subscriptions import subscribe_to_all
from rowsight_ros.topics import Publishers, Topic
from rowsight_ros.workers import NewestOnly

_KEPT = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OUTPUTS = {
    "detections": Topic("~/detections", outputs.DETECTIONS_TYPE, QoSProfile(depth=5)),
    "fruit": Topic("~/fruit", outputs.FRUIT_TYPE, QoSProfile(depth=5)),
    "count": Topic("~/count", outputs.COUNT_TYPE, _KEPT),
    "overlay": Topic("~/overlay", "sensor_msgs/msg/Image", qos_profile_sensor_data),
    "diagnostics": topics.DIAGNOSTICS,
}
_SILENCE_S = 3.0


class LiveOrchard:
    """Messages are paired on the executor. A worker takes the newest frame from there on."""

    is_armed = False

    def __init__(
        self,
        node: PerceptionNode,
        publishers: Publishers,
        config: OrchardConfig,
        perception: OrchardPerception,
    ) -> None:
        self._node, self._publishers, self._perception = node, publishers, perception
        self._intake, self._tracker = Intake(config.camera), Tracker(config.counting)
        self._lock, self._diagnostics = threading.Lock(), diagnostics.Diagnostics(node, publishers)
        self._topic, self._fault = config.camera.rgb.topic, ""
        self._bad_frames = self._lost_frames = 0
        self._capture = LiveCapture(node)
        self._worker = NewestOnly(self._work)
        node.running.callback(self._worker.stop)
        self._camera = subscribe_to_all(node, node.running, self._intake.inputs, self._receive)[
            "rgb"
        ]
        topics.every(node, node.running, diagnostics.PERIOD_S, self._diagnose)
        self._publish_count()

    def swap(self, perception: OrchardPerception) -> None:
        """The count goes on."""
        if perception.detector.classes != self._perception.detector.classes:
            raise RowsightError("this model has other classes than the count; restart the node")
        self._perception = perception

    def reset(self) -> str:
        with self._lock:
            text = f"the count was {self._tracker.counts.total()}"
            self._tracker.reset()
            self._publish_count()
        self._node.get_logger().info(text)
        return text

    def _receive(self, role: str, message: Any) -> None:
        if frame := self._intake.receive(role, message):
            self._worker.offer(frame)

    def _work(self, frame: Frame) -> None:
        try:
            sighting = self._perception.observe(frame)
            with self._lock:
                before, step = (
                    self._tracker.counts.total(),
                    self._tracker.step(sighting.observation),
                )
                self._publish_count()
            if step.restarted:
                text = f"the time jumped back or the image's size changed; the count was {before}"
                self._node.get_logger().warning(text)
            self._publish(sighting, step, frame.rgb.header.frame_id)
            shot = partial(shots.of_orchard, sighting)
            self._capture.offer(sighting.observation.stamp_ns, shot, self._worker.overtaken)
        except Exception as error:  # the worker must live on, and the operator be told
            self._bad_frames += 1
            self._fault = f"{self._topic}: {described(error)}"
            return
        self._lost_frames += step.is_lost
        self._fault = "frames do not overlap, so the count is unsure" * step.is_lost
        self._fault = self._fault or sighting.depth_fault

    def _publish(self, sighting: Sighting, step: Step, frame_id: str) -> None:
        seen, classes = sighting.observation, self._perception.detector.classes
        for key, message_of in (("detections", outputs.detections), ("fruit", outputs.fruit)):
            if self._publishers.is_heard(key):
                self._publishers.publish(key, message_of(seen, step, classes, frame_id))
        if self._publishers.is_heard("overlay"):
            shown = outputs.reported(seen, step)
            picture = box_picture.draw_tracks(
                sighting.rgb, seen.found.boxes[shown], step.ids[shown]
            )
            self._publishers.publish("overlay", messages.image(picture, seen.stamp_ns, frame_id))

    def _publish_count(self) -> None:
        count = messages.build(outputs.COUNT_TYPE, data=self._tracker.counts.total())
        self._publishers.publish("count", count)

    def _diagnose(self) -> None:
        detector, is_silent = (
            self._perception.detector,
            self._camera.heard_at < time.monotonic() - _SILENCE_S,
        )
        with self._lock:
            counts = {f"count {detector.classes[n]}": c for n, c in self._tracker.counts.items()}
        values = {
            "state": "counting",
            "model": detector.name,
            "runtime": detector.runtime,
            "frames": self._intake.received["rgb"],
            "overtaken": self._worker.overtaken,
            "bad frames": self._bad_frames,
            "lost frames": self._lost_frames,
        }
        silence = self._camera.fault or f"{self._topic}: no frames" * is_silent
        faults = [silence, self._fault, self._intake.fault, self._capture.fault]
        self._diagnostics.report(
            faults, values | counts | self._capture.values, stopped=bool(silence)
        )
